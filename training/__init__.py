"""Runnable recipes: `python -m training.NAME --help`."""
