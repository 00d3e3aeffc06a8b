"""Limits that apply to options and to stored results alike."""

MAX_RUN_COUNT = 100  # of one comparison
