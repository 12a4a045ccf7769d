"""Writes a model for another system. Word vectors are read back and compared before an export is kept."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from kerascomp.errors import KerascompError, needs
from kerascomp.exporters.checks import Reference
from kerascomp.exporters.tables import extended_table
from kerascomp.io.greetings import without_greetings
from kerascomp.io.outputs import add_version, replacing
from kerascomp.model.schema import Model

if TYPE_CHECKING:
    import keras

_GRAPHS = ("savedmodel", "keras", "tflite")
_TABLES = ("word2vec", "word2vec-binary", "spacy")
TARGETS = (*_GRAPHS, *_TABLES, "spacy-composing", "opensearch")


def export(
    model: Model,
    reference: Reference,
    to: str,
    path: str | Path,
    *,
    int8: bool = False,
    add: Sequence[str] = (),
    vectors: bool = False,
    overwrite: bool = False,
) -> Path:
    """Do what `Embedder.export` does. `reference` is its `lookup`, which gives the vectors to expect."""
    if to not in TARGETS:
        raise KerascompError(f"cannot export to {to!r}; choose from {', '.join(TARGETS)}")
    if int8 and to not in ("savedmodel", "tflite"):
        raise KerascompError(f"--int8 is for savedmodel and tflite, not {to}")
    if add and to not in _TABLES:
        raise KerascompError(f"--add is for {', '.join(_TABLES)}, not {to}")
    if vectors and to != "opensearch":
        raise KerascompError(f"--vectors is for opensearch, not {to}")
    path = Path(path)
    if to == "keras" and path.suffix != ".keras":
        raise KerascompError(f"{path}: Keras opens only files whose name ends in .keras")

    # Each target is imported when it is needed, since most of them load TensorFlow or spaCy.
    if to in _GRAPHS:
        with without_greetings():
            import_module("tensorflow")
    if to == "savedmodel":
        from kerascomp.exporters.savedmodel import write_savedmodel

        return add_version(path, partial(write_savedmodel, model, reference, int8=int8))
    with replacing(path, overwrite=overwrite) as new:
        if to == "keras":
            from kerascomp.exporters.keras_file import write_keras

            write_keras(model, reference, new)
        elif to == "tflite":
            from kerascomp.exporters.tflite import write_tflite

            write_tflite(model, reference, new, int8=int8)
        elif to == "spacy":
            from kerascomp.exporters.spacy_pipeline import write_pipeline

            write_pipeline(model, extended_table(model, reference, add), new)
        elif to == "spacy-composing":
            from kerascomp.exporters.spacy_pipeline import write_composing_pipeline

            write_composing_pipeline(model, reference, new)
        elif to == "opensearch":
            from kerascomp.exporters.opensearch import write_opensearch

            write_opensearch(model, new, vectors=vectors)
        else:
            from kerascomp.exporters.word2vec import write_word2vec

            write_word2vec(extended_table(model, reference, add), new, binary=to == "word2vec-binary")
    return path


def export_keras(keras_model: keras.Model, to: str, path: str | Path, *, overwrite: bool = False) -> Path:
    """Write a Keras model that takes texts, check the result against Keras, and return its path.

    The signature `serving_default` takes `texts`. It gives `outputs`, or the entries of the model's dict.

    Args:
        keras_model: Its only input is a batch of strings. It is left as it is.
        to: "savedmodel", or "tflite" for a model that starts with `TextEmbedding`.
        path: The folder. A SavedModel goes into the next numbered folder within it.
        overwrite: Whether to replace an earlier TFLite folder.
    """
    if to not in ("savedmodel", "tflite"):
        raise KerascompError(f"cannot export a Keras model to {to!r}; choose savedmodel or tflite")
    with needs(f"exporting to {to}"), without_greetings():
        from kerascomp.exporters.keras_model import check_model, write_savedmodel, write_tflite
    check_model(keras_model)
    if to == "savedmodel":
        return add_version(Path(path), partial(write_savedmodel, keras_model))
    with replacing(path, overwrite=overwrite) as new:
        write_tflite(keras_model, new)
    return Path(path)
