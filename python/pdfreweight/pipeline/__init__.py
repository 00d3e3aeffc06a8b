"""`RunConfig`, its translation from cards and other programs' input, and its execution."""
