"""The default composer."""

import tensorflow as tf

from kerascomp.layers.composers.base import Composer, Parts, register
from kerascomp.layers.composers.masks import Masked
from kerascomp.layers.composers.spelling import UNSEEN, Spelling, pool_size
from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.weights import add_fixed

CLUES, _IS_COMPOUND = 5, 1  # their number, and the place of one


class MaskNetwork(Masked):
    """p = W x + W₃ (ReLU(W₁ y) ⊙ W₂ y), with x = [u ⊙ u′; v ⊙ v″] and y = [dropout(x); capital].

    Args:
        hidden: The units of W₁ and of W₂.
        dropout: The share of x that training drops. The other arguments are those of `Composer`.
    """

    OPTIONS = {"hidden": 512, "dropout": 0.15}

    def make_weights(self) -> None:
        super().make_weights()
        size, hidden = self.dimension, self.options["hidden"]
        self.matrix = self.add_matrix("matrix")
        self.add_wide_layer(2 * size + 1, 2 * hidden, hidden)

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        masked = tf.concat(self.masked(parts), axis=1)
        inputs = tf.concat([self.dropout(masked, training=training), parts["capital"][:, None]], axis=1)
        gates, values = tf.split(self.widen(inputs), 2, axis=1)
        return masked @ self.matrix + self.narrow(tf.nn.relu(gates) * values)


@register
class Hybrid(Composer):
    """p = g · unit(from parts) + (1 − g) · unit(from letters) + pull · (unit(u) + unit(v)), where

    - from parts is what a `MaskNetwork` gives;
    - from letters is what `Spelling` gives, with a vector for each common part among its n-grams';
    - g = sigmoid(`gate` · clues). `fit` leaves `gate` alone, since n-grams can memorise their own
      examples and would always win there: `compose` fits it on held-out words;
    - `pull` draws a compound towards its parts, since new compounds are more literal than a table's.

    Where inputs are centred, `origin` is what has been taken off, so that lengths are true ones.
    It takes the arguments of `MaskNetwork` and of `Spelling`.
    """

    OPTIONS = MaskNetwork.OPTIONS | Spelling.OPTIONS | {"pull": 0.0}

    def make_weights(self) -> None:
        sizes = {name: getattr(self, name) for name in ("dimension", "modifiers", "heads", "paper")}
        self.network = MaskNetwork(**sizes, **{name: self.options[name] for name in MaskNetwork.OPTIONS})
        self.letters = Spelling(**sizes, grams=self.options["grams"])
        self.gate = add_fixed(self, "gate", CLUES, 1)
        self.origin = add_fixed(self, "origin", self.dimension)

    def evidence(self, parts: Parts, training: bool = False) -> list[tf.Tensor]:
        """Return the two estimates at length 1, and the clues [n, CLUES] to which of them is better."""
        from_parts = unit(self.network(parts, training=training) + self.origin)
        from_letters = unit(self.letters(parts) + self.origin)
        grams = parts["grams"]
        total = pool_size(grams)[:, 0]
        # Ids go by frequency, so a high one is an n-gram that few words have taught.
        rarity = tf.reduce_sum(tf.cast(tf.maximum(grams, 0), tf.float32), axis=1)
        clues = [
            tf.ones_like(total),
            tf.cast(tf.reduce_sum(tf.abs(parts["modifier"]), axis=1) > 0, tf.float32),
            tf.reduce_sum(tf.cast(grams == UNSEEN, tf.float32), axis=1) / total,
            rarity / total / max(self.options["grams"], 1),
            tf.reduce_sum(from_parts * from_letters, axis=1),
        ]
        return [from_parts, from_letters, tf.stack(clues, axis=1)]

    @staticmethod
    def blend(from_parts: tf.Tensor, from_letters: tf.Tensor, clues: tf.Tensor, gate: tf.Tensor) -> tf.Tensor:
        """Mix what `evidence` gave, under these weights for the clues."""
        return from_letters + tf.sigmoid(clues @ gate) * (from_parts - from_letters)

    def call(self, parts: Parts, training: bool = False) -> tf.Tensor:
        from_parts, from_letters, clues = self.evidence(parts, training)
        composed = self.blend(from_parts, from_letters, clues, self.gate)
        if pull := self.options["pull"]:
            both = unit(parts["modifier"] + self.origin) + unit(parts["head"] + self.origin)
            composed += pull * clues[:, _IS_COMPOUND : _IS_COMPOUND + 1] * both
        return composed - self.origin
