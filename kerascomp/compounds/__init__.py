"""Compound lists, and mining them from a table. No TensorFlow."""
