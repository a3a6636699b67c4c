"""Start-up, shared caches and background jobs."""
