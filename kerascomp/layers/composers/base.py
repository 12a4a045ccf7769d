"""What all composers share."""

from collections.abc import Mapping
from typing import Any, ClassVar

import keras
import tensorflow as tf

from kerascomp.layers.backend import float32_policy

Parts = dict[str, tf.Tensor]


class Composer(keras.layers.Layer):
    """Composes a compound's vector p from its modifier's, u, and its head's, v.

    Its input is a dict, of which a composer reads only what it needs:

    - `modifier` and `head`: u and v, float32 [n, dimension];
    - `modifier_id` and `head_id`: int32 [n], below `modifiers` and `heads`, or -1 for a word that has
      no weights of its own;
    - `grams`: the ids of the compound's letter n-grams, int32 [n, any], padded with -1, and -2 for an
      n-gram that has no vector;
    - `capital`: float32 [n], 1 if the compound is capitalised.

    A subclass makes its weights in `make_weights`, and gives the defaults of its own options in `OPTIONS`.

    Args:
        dimension: That of u, v and p.
        modifiers: How many modifiers have weights of their own.
        heads: How many heads do.
        paper: Whether to start from the initial weights of Dima (2015), and not close to addition.
        **kwargs: The subclass's `OPTIONS`, and the arguments of a Keras layer.

    >>> from kerascomp.layers import Addition
    >>> Addition(2)({"modifier": tf.constant([[2.0, 0]]), "head": tf.constant([[0, 4.0]])}).numpy().tolist()
    [[1.0, 2.0]]
    """

    OPTIONS: ClassVar[dict[str, Any]] = {}

    def __init__(
        self, dimension: int, *, modifiers: int = 0, heads: int = 0, paper: bool = False, **kwargs: Any
    ) -> None:
        options = {name: kwargs.pop(name, default) for name, default in self.OPTIONS.items()}
        super().__init__(**{"dtype": "float32"} | kwargs)
        self.dimension, self.modifiers, self.heads, self.paper = dimension, modifiers, heads, paper
        self.options = options
        with float32_policy():
            self.make_weights()
        self.built = True

    def __call__(self, parts: Any, *args: Any, **kwargs: Any) -> Any:
        name = type(self).__name__
        if not isinstance(parts, Mapping):
            raise ValueError(
                f'{name} takes a dict, {{"modifier": u, "head": v}}, not a {type(parts).__name__}'
            )
        for role in ("modifier", "head"):
            if role in parts and (
                len(shape := parts[role].shape) != 2 or shape[1] not in (None, self.dimension)
            ):
                raise ValueError(
                    f"{name}'s {role} must have the shape [n, {self.dimension}], not {list(shape)}"
                )
        return super().__call__(parts, *args, **kwargs)

    def make_weights(self) -> None:
        """Create the weights. The constructor calls this, since their shapes follow from its arguments."""

    def add_matrix(self, name: str) -> keras.Variable:
        """Add the matrix that takes [u; v] to p."""
        size = self.dimension
        if self.paper:  # Torch7's default
            initializer = keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")
            return self.add_weight(name=name, shape=(2 * size, size), initializer=initializer)
        matrix = self.add_weight(name=name, shape=(2 * size, size), initializer="zeros")
        matrix.assign(tf.concat([0.3 * tf.eye(size), 0.4 * tf.eye(size)], axis=0))
        return matrix

    def add_wide_layer(self, inputs: int, units: int, kept: int, activation: str | None = None) -> None:
        """Add `widen`, from `inputs` to `units`; `dropout`; and `narrow`, from `kept` units to a vector."""
        self.widen = keras.layers.Dense(units, activation=activation)
        self.dropout = keras.layers.Dropout(self.options["dropout"])
        self.narrow = keras.layers.Dense(
            self.dimension, kernel_initializer=keras.initializers.VarianceScaling(0.1)
        )
        self.widen.build((None, inputs))
        self.narrow.build((None, kept))

    def add_scalar(self, name: str, value: float) -> keras.Variable:
        """Add a number to learn, which starts at `value`."""
        return self.add_weight(name=name, shape=(), initializer=keras.initializers.Constant(value))

    def compute_output_shape(self, input_shape: dict[str, tuple]) -> tuple:
        return (None, self.dimension)

    def get_arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments after `dimension`, as a model folder keeps them."""
        return {"modifiers": self.modifiers, "heads": self.heads, "paper": self.paper} | dict(self.options)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"dimension": self.dimension} | self.get_arguments()


register = keras.saving.register_keras_serializable(package="kerascomp")
