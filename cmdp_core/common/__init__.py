"""What every layer uses: errors, parameters, limits, caching and the kernel decorator."""
