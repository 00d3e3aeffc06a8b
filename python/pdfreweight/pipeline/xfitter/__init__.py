"""xFitter steering files and output directories as a `RunConfig`."""
