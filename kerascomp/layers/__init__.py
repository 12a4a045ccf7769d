"""Keras layers that work in any model with plain `compile` and `fit`.

Import this package before loading a `.keras` file that holds any of them.
"""

from kerascomp.layers import composers
from kerascomp.layers.composers import *  # noqa: F403
from kerascomp.layers.pooling import TextPooling
from kerascomp.layers.retrofitter import Retrofitter
from kerascomp.layers.rows import Rows
from kerascomp.layers.splitter import Splitter
from kerascomp.layers.tokenizer import Tokenizer
from kerascomp.layers.tower import Tower
from kerascomp.layers.triplets import ContrastiveLoss, TripletLoss, TripletNetwork
from kerascomp.layers.word_embedding import WordEmbedding
from kerascomp.layers.word_vectors import WordVectors

__all__ = [
    "ContrastiveLoss",
    "Retrofitter",
    "Rows",
    "Splitter",
    "TextPooling",
    "Tokenizer",
    "Tower",
    "TripletLoss",
    "TripletNetwork",
    "WordEmbedding",
    "WordVectors",
]
__all__ += composers.__all__
