"""ePump input files as a `RunConfig`."""
