"""Adapters for fitting frameworks. Import each submodule explicitly: `frameworks.minuit` needs iminuit."""
