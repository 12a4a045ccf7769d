"""Turns a word's parts and letters into a composer's inputs."""

from typing import Any

import keras
import tensorflow as tf

from kerascomp.layers.composers.base import Composer, Parts
from kerascomp.layers.composers.spelling import PADDING, UNSEEN
from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.core.letters import lengths
from kerascomp.layers.core.weights import add_fixed
from kerascomp.layers.unknown.grams import gram_hashes
from kerascomp.layers.unknown.scaling import Scaling, length_features

SPELLED_ROW = -2  # stands for the head of a spelled word in the index of masks


class Featuriser(keras.layers.Layer):
    """Makes a composer's inputs and scales its output. Training uses it alone; `UnknownWords` extends it.

    Args:
        settings: The sizes in a composer step's config: `dimension`, the table's `words` and `rows`, and the
            `modifiers` and `heads` that have weights of their own. A method that reads letters also has
            `grams`, `gram_sizes`, and whether compounds are `capitalised`.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self.settings = settings
        self.scaling = Scaling(settings["dimension"])
        self.modifier_ids, self.head_ids = HashIndex(settings["modifiers"]), HashIndex(settings["heads"])
        self.spells = "grams" in settings
        if self.spells:
            self.gram_ids = HashIndex(settings["grams"])
        self.rows_of = add_fixed(self, "rows_of", settings["words"], dtype="int32")
        self.capitals = add_fixed(self, "capitals", settings["rows"], dtype="int8")
        self.built = True

    def to_rows(self, words: tf.Tensor) -> tf.Tensor:
        """Return the table rows of words, given by their indices, and -1 for -1."""
        return tf.where(words >= 0, tf.gather(self.rows_of.value, tf.maximum(words, 0)), -1)

    def part_ids(self, modifier_rows: tf.Tensor, head_rows: tf.Tensor, spelled: tf.Tensor) -> Parts:
        """Return which weights belong to these parts. All `spelled` words share one head mask."""
        return {
            "modifier_id": self.modifier_ids(tf.cast(modifier_rows, tf.int64)),
            "head_id": self.head_ids(tf.cast(tf.where(spelled, SPELLED_ROW, head_rows), tf.int64)),
        }

    def grams(self, keys: tf.Tensor, capital: tf.Tensor | None) -> tf.Tensor:
        """Return the ids of folded words' n-grams, as `Composer` takes them."""
        hashes = gram_hashes(keys, self.settings["gram_sizes"], capital)
        ids = self.gram_ids(hashes)
        return tf.where(ids >= 0, ids, tf.where(hashes != 0, UNSEEN, PADDING))

    def join(
        self,
        composer: Composer,
        modifier: tf.Tensor,
        head: tf.Tensor,
        modifier_rows: tf.Tensor,
        head_rows: tf.Tensor,
        keys: tf.Tensor,
        spelled: tf.Tensor,
    ) -> tf.Tensor:
        """Compose two parts, and return vectors [n, d] in the table's space.

        Args:
            composer: Gives the direction.
            modifier: The modifiers' vectors [n, d], with zeros for none.
            head: The heads' vectors.
            modifier_rows: The modifiers' table rows [n], or -1.
            head_rows: The heads' table rows.
            keys: The whole words, as folded code points.
            spelled: bool [n]: the head is only a word of like spelling.
        """
        parts = {"modifier": self.scaling(modifier), "head": self.scaling(head)}
        parts |= self.part_ids(modifier_rows, head_rows, spelled)
        # The query's own case is ignored, since search queries have none. Where compounds are mostly
        # capitalised, a word takes its head's case; elsewhere a capital would mean a name.
        if self.spells and self.settings["capitalised"]:
            is_known = (head_rows >= 0) & (head_rows < self.settings["rows"])  # later rows were appended
            of_head = tf.gather(self.capitals.value, head_rows * tf.cast(is_known, tf.int32))
            capital = (tf.cast(of_head, tf.int32) > 0) | ~is_known
            parts |= {"grams": self.grams(keys, capital), "capital": tf.cast(capital, tf.float32)}
        elif self.spells:
            parts |= {"grams": self.grams(keys, None), "capital": tf.zeros_like(head_rows, tf.float32)}
        length = self.scaling.typical_length(length_features(modifier, head, lengths(keys)))
        return self.scaling.direction(composer(parts)) * length
