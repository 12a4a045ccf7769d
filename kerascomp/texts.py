"""Vectors for queries and titles, through the same two layers as the SavedModel's `texts` signature."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from kerascomp.layers.pooling import TextPooling
from kerascomp.layers.tokenizer import Tokenizer
from kerascomp.model import Model

_BATCH = 1024  # texts at a time, which bounds the memory for their words' vectors


def embed_texts(model: Model, embed: Callable[[list[str]], np.ndarray], texts: Sequence[str]) -> np.ndarray:
    """float32 [texts, dimension]: unit vectors, and zeros for a text with no word that has a vector."""
    tokenizer, pooling = Tokenizer(), TextPooling()
    vectors = np.empty((len(texts), model.table.dimension), np.float32)
    for start in range(0, len(texts), _BATCH):
        batch = slice(start, start + _BATCH)
        tokens = tokenizer(tf.constant([text.encode(errors="replace") for text in texts[batch]]))
        words = [word.decode() for word in tokens.values.numpy()]
        found = model.vocabulary.find(words)
        rows = np.where(found >= 0, model.table.rows[found], -1)
        vectors[batch] = pooling(embed(words), tokens.with_values(rows))
    return vectors
