"""Scores, significance tests and the report. No TensorFlow."""
