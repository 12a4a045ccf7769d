"""The optimiser that the benchmark of training speed imports from here."""

from kerascomp.layers.optimizers import SparseAdagrad

__all__ = ["SparseAdagrad"]
