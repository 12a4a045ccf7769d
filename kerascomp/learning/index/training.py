"""Trains the text tower through Keras and tf.data."""

from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from kerascomp.learning.fitting import fit, seeded
from kerascomp.learning.index.batches import Sampler
from kerascomp.learning.index.lessons import Lessons
from kerascomp.learning.index.tower import Matcher, TextTower
from kerascomp.model.pooling import key_hashes
from kerascomp.runtime.texts import TextEncoder, weigh_counts
from kerascomp.search.building import Builder, Learned
from kerascomp.search.compounds import look_up_many
from kerascomp.search.corpus import Corpus

TEMPERATURE = 0.12
LEARNING_RATE = 4e-3
PASSES = 10  # over the examples
_EPOCHS = 10  # points on the training curve
_MIN_STEPS, _MAX_STEPS = 3, 40  # in an epoch


def train(
    lessons: Lessons, builder: Builder, start: Learned, seed: int
) -> tuple[Learned, dict[str, list[float]]]:
    """Continue training from `start`, to bring queries and names near their items. Also return the losses."""
    encoder = TextEncoder(builder.inference, builder.pooling(start))
    corpus = Corpus.of(encoder, [*lessons.items.whole_texts(), *lessons.expected])
    found, present = look_up_many(corpus.words, builder.encoder, builder.inference)
    words = [corpus.words[word] for word in present.tolist()]
    shares = weigh_counts(corpus.counts[:, present], encoder.weights(words))
    sampler = Sampler(lessons, shares)
    steps = int(np.clip(PASSES * sampler.examples / sampler.size / _EPOCHS, _MIN_STEPS, _MAX_STEPS))
    rng = np.random.default_rng(seed)
    signature = {name: tf.TensorSpec([None] * a.ndim, a.dtype) for name, a in next(sampler.draw(rng)).items()}
    dataset = tf.data.Dataset.from_generator(lambda: sampler.draw(rng), output_signature=signature)
    first_map = np.eye(found.vectors.shape[1], dtype=np.float32) if start.map is None else start.map
    with seeded(seed):
        tower = TextTower(found.vectors @ first_map)
        matcher = Matcher(tower, TEMPERATURE)
        rate = keras.optimizers.schedules.PolynomialDecay(LEARNING_RATE, steps * _EPOCHS, 0)
        matcher.compile(keras.optimizers.Adam(rate), jit_compile=False)
        history = fit(
            matcher, dataset, steps=steps, epochs=_EPOCHS, title="index", validation=None, patience=0
        )
    keys = key_hashes([encoder.model.vocabulary.fold(word) for word in words]).tolist()
    factors = {
        key: start.factors.get(key, 1) * factor
        for key, factor in zip(keys, tower.factors().numpy().tolist(), strict=True)
    }
    return replace(start, factors={**start.factors, **factors}, map=first_map @ tower.map.numpy()), history
