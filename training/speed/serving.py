"""Calls a SavedModel through a session, as TF Serving does."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from kerascomp.exporters.tflite_caller import OUTPUTS


@cache
def open_savedmodel(path: Path, name: str = "serving_default") -> Callable[[list[str]], np.ndarray]:
    """Return a function from strings to the vectors that the signature `name` gives them."""
    import tensorflow as tf
    from tensorflow.python.util import deprecation

    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default(), deprecation.silence():
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(path)).signature_def[name]
    (strings,) = signature.inputs.values()
    return session.make_callable(
        signature.outputs["vectors" if "vectors" in signature.outputs else OUTPUTS].name, [strings.name]
    )
