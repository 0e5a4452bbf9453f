"""The saved notebooks are data for the tests, and have no outputs for nbval to compare."""

collect_ignore = ["saved"]
