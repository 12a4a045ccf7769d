"""Keras layers that complete and tune word vectors, for TF Serving, Keras and TFLite."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kerascomp.errors import KerascompError

if TYPE_CHECKING:
    from kerascomp.embedder import Embedder, Lookup, load
    from kerascomp.exporters import export_keras
    from kerascomp.jobs.compose import train_composer
    from kerascomp.jobs.distill import distill
    from kerascomp.jobs.evaluate import evaluate
    from kerascomp.jobs.index import build_index
    from kerascomp.jobs.retrofit import train_retrofitter
    from kerascomp.jobs.shrink import shrink

__all__ = [
    "Embedder",
    "KerascompError",
    "Lookup",
    "build_index",
    "distill",
    "evaluate",
    "export_keras",
    "load",
    "shrink",
    "train_composer",
    "train_retrofitter",
]

_MODULES = {
    "build_index": "jobs.index",
    "distill": "jobs.distill",
    "evaluate": "jobs.evaluate",
    "export_keras": "exporters",
    "shrink": "jobs.shrink",
    "train_composer": "jobs.compose",
    "train_retrofitter": "jobs.retrofit",
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that `kerascomp --help` starts at once and only `layers` costs TensorFlow.
    if name == "layers":
        return import_module("kerascomp.layers")
    if name == "__version__":
        return import_module("importlib.metadata").version("kerascomp")
    if name in __all__:
        return getattr(import_module(f"kerascomp.{_MODULES.get(name, 'embedder')}"), name)
    raise AttributeError(f"module 'kerascomp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "layers"]
