"""Vectors for missing words, and better neighbours for all of them."""
