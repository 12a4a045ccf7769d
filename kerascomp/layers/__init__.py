"""Keras layers that work in any model with plain `compile` and `fit`, and optimisers for their tables.

Import this package before loading a `.keras` file that holds any of them.
"""

from kerascomp.layers import backend, composers  # noqa: F401
from kerascomp.layers.composers import *  # noqa: F403
from kerascomp.layers.core.rows import Rows
from kerascomp.layers.optimizers import SparseAdagrad, SparseAdam
from kerascomp.layers.retrofit.retrofitter import Retrofitter
from kerascomp.layers.retrofit.tower import Tower
from kerascomp.layers.retrofit.triplets import ContrastiveLoss, TripletLoss, TripletNetwork
from kerascomp.layers.text.tokenizer import Tokenizer
from kerascomp.layers.text_embedding import TextEmbedding
from kerascomp.layers.unknown.splitter import Splitter
from kerascomp.layers.word_embedding import WordEmbedding
from kerascomp.layers.word_vectors import WordVectors

__all__ = [
    "ContrastiveLoss",
    "Retrofitter",
    "Rows",
    "SparseAdagrad",
    "SparseAdam",
    "Splitter",
    "TextEmbedding",
    "Tokenizer",
    "Tower",
    "TripletLoss",
    "TripletNetwork",
    "WordEmbedding",
    "WordVectors",
]
__all__ += composers.__all__
