"""All that needs Streamlit: controls, link state, the charts' mount, and shared caches."""
