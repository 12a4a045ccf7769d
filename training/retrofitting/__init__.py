"""The two tables of Shah et al. 2020, for every system."""
