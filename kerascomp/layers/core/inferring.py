"""Running trained parts as they answer queries, also inside a model that is being trained."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras


@contextmanager
def inferring(layer: keras.layers.Layer) -> Iterator[None]:
    """Within this block of a layer's `call`, inner layers such as the composer's dropout are not training.

    Keras shares `training` among all layers of a call, so passing False would also reach the user's next.
    """
    context = layer._get_call_context()
    before, context.training = getattr(context, "training", None), False
    try:
        yield
    finally:
        context.training = before
