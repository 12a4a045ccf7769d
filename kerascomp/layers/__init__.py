"""Keras layers that work in any model with plain `compile` and `fit`."""
