"""Distilling: a table of word vectors whose sums imitate a sentence transformer."""
