"""A layer's weights as named arrays, which is how a model folder holds them."""

from collections.abc import Iterator, Mapping

import keras
import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.layers.core.rows import Rows
from kerascomp.vectors.quantised import Quantised


def add_fixed(layer: keras.layers.Layer, name: str, *shape: int, dtype: str | None = None) -> keras.Variable:
    """Give a layer a weight of zeros that is never trained."""
    return layer.add_weight(name=name, shape=shape, dtype=dtype, initializer="zeros", trainable=False)


def _layers(layer: keras.layers.Layer, prefix: str = "") -> Iterator[tuple[str, keras.layers.Layer]]:
    """Yield the layer and those within it, each with the prefix of its weights' names."""
    yield prefix, layer
    # Attribute names are stable, whereas Keras numbers its own names in the order of creation.
    for name, value in vars(layer).items():
        if isinstance(value, keras.layers.Layer):
            yield from _layers(value, f"{prefix}{name}.")
        elif isinstance(value, list) and not name.startswith("_"):
            for index, item in enumerate(value):
                if isinstance(item, keras.layers.Layer):
                    yield from _layers(item, f"{prefix}{name}.{index}.")


def _own_weights(layer: keras.layers.Layer) -> list[keras.Variable]:
    return [value for value in vars(layer).values() if isinstance(value, keras.Variable)]


def get_arrays(layer: keras.layers.Layer) -> dict[str, np.ndarray]:
    """Return the weights of a built layer and of the layers within it, by name."""
    return {prefix + own.name: own.numpy() for prefix, part in _layers(layer) for own in _own_weights(part)}


def set_arrays(layer: keras.layers.Layer, arrays: Mapping[str, np.ndarray]) -> None:
    """Assign the weights that `get_arrays` gave. `Rows` become quantised where the arrays are."""
    for prefix, part in _layers(layer):
        if isinstance(part, Rows) and (quantised := Quantised.stored(arrays, prefix)):
            part.fill(quantised)
            continue
        for weight in _own_weights(part):
            name = prefix + weight.name
            if name not in arrays or arrays[name].shape != tuple(weight.shape):
                raise KerascompError(
                    f"the model is damaged: its weight {name} is missing or has the wrong shape"
                )
            if isinstance(part, Rows):
                part.fill(arrays[name])
            else:
                weight.assign(np.asarray(arrays[name]))
