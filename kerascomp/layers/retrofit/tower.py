"""The learned map of a retrofitter."""

from typing import Any

import keras
from keras import ops

from kerascomp.layers.core.directions import unit
from kerascomp.layers.core.weights import add_fixed


@keras.saving.register_keras_serializable(package="kerascomp")
class Tower(keras.layers.Layer):
    """The function T of Shah et al. 2020: a feed-forward network from vectors [..., d] to vectors [..., d].

        z = √d · unit(unit(x) − centre)
        T(x) = network(z)              or, with `residual`,  z + z · W + network(z)

    so it ignores a vector's length. `centre` is a fixed weight that starts at zero.

    Args:
        dimension: The vectors' length d.
        hidden: The width of each hidden layer.
        depth: The number of hidden layers.
        activation: The name of their activation function.
        residual: Whether the network adds to its input. Such a tower starts as z.
        dropout: The share of hidden units that training drops.
        l2: The factor of Σ W² over the kernels, which is added to the model's loss.

    Example:
        >>> Tower(4, hidden=8)(ops.array([[3.0, 0, 0, 0]])).numpy().round(3).tolist()
        [[2.0, 0.0, 0.0, 0.0]]
    """

    def __init__(
        self,
        dimension: int,
        hidden: int = 768,
        depth: int = 1,
        activation: str = "relu",
        residual: bool = True,
        dropout: float = 0.0,
        l2: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)  # half precision underflows in `unit`
        self.dimension, self.hidden, self.depth, self.activation = dimension, hidden, depth, activation
        self.residual, self.dropout, self.l2 = residual, dropout, l2
        self.centre = add_fixed(self, "centre", dimension)
        widths = [dimension] + [hidden] * depth
        self.stack = [self._dense(width, hidden, activation=activation) for width in widths[:-1]]
        start = "zeros" if residual else "glorot_uniform"
        self.last = self._dense(widths[-1], dimension, kernel_initializer=start)
        self.linear = self._dense(dimension, dimension, kernel_initializer=start) if residual else None
        self.drop = keras.layers.Dropout(dropout, dtype="float32") if dropout else None
        self.supports_masking, self.built = True, True

    def _dense(self, inputs: int, outputs: int, **options: Any) -> keras.layers.Dense:
        penalty = keras.regularizers.L2(self.l2) if self.l2 else None
        layer = keras.layers.Dense(outputs, kernel_regularizer=penalty, dtype="float32", **options)
        layer.build((None, inputs))
        return layer

    def call(self, vectors: Any, training: bool = False) -> Any:
        # One flat matrix product is faster than a stack of small ones.
        inputs = unit(unit(ops.reshape(vectors, (-1, self.dimension))) - self.centre) * self.dimension**0.5
        hidden = inputs
        for layer in self.stack:
            hidden = self.drop(layer(hidden), training=training) if self.drop else layer(hidden)
        outputs = self.last(hidden)
        if self.linear:
            outputs += inputs + self.linear(inputs)
        return ops.reshape(outputs, ops.shape(vectors))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        names = ("dimension", "hidden", "depth", "activation", "residual", "dropout", "l2")
        return super().get_config() | {name: getattr(self, name) for name in names}
