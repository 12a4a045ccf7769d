"""Runs a step's graph: under LiteRT if the step has been converted, and otherwise with TensorFlow's help."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.io.greetings import without_greetings
from kerascomp.model.files import Content
from kerascomp.model.schema import Model, Step
from kerascomp.model.step_graph import Place

Signatures = Mapping[str, Callable[..., dict[str, np.ndarray]]]

_opening = threading.RLock()
_inherited_tensorflow = False


def _after_fork() -> None:
    """A child has none of the threads of its parent's TensorFlow, so it cannot use that."""
    global _inherited_tensorflow
    _inherited_tensorflow = "tensorflow" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class Engine:
    """Runs the signatures of one of a model's steps, from any number of threads and across forks."""

    def __init__(self, model: Model, step: Step) -> None:
        self.model, self.step = model, step
        self._traced: Signatures = {}
        self._idle: list[Signatures] = []  # an interpreter serves one thread at a time

    def run(self, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Return a signature's outputs, for a batch that is not empty."""
        if self._traced and not _inherited_tensorflow:
            return self._traced[signature](**inputs)
        try:
            signatures = self._idle.pop()
        except IndexError:
            signatures = self._open()
        outputs = signatures[signature](**inputs)
        if signatures is not self._traced:
            self._idle.append(signatures)
        return outputs

    def _open(self) -> Signatures:
        with _opening:
            if not self.step.current_graph and _load_layers():
                # Tracing spares an unsaved model the seconds of a conversion.
                from kerascomp.graphs.steps import traced_step

                self._traced = self._traced or traced_step(self.step)
                return self._traced
            convert_model(self.model)
            return _interpreter(self.step)


def convert_model(model: Model) -> None:
    """Convert those of a model's composer and retrofitters that have no graph, and attach it to each."""
    steps = [step for step in (model.composer, *model.retrofitters) if step and not step.current_graph]
    if not steps:
        return
    with _opening, tempfile.TemporaryDirectory(prefix="kerascomp-") as folder:
        jobs = [(step, Path(folder, f"{number}.tflite")) for number, step in enumerate(steps)]
        if _load_layers():
            from kerascomp.graphs.steps import convert_step

            places = [convert_step(*job) for job in jobs]
        else:
            places = _convert_elsewhere(jobs)
        for (step, file), found in zip(jobs, places, strict=True):
            step.attach(Content(file.read_bytes()), found)


def _load_layers() -> bool:
    """Import the Keras layers quietly, and return whether this process can run them."""
    if "kerascomp.layers" not in sys.modules and not _inherited_tensorflow:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        with suppress(KerascompError):  # they are not installed, or Keras runs on JAX
            import_module("kerascomp.layers")
    return "kerascomp.layers" in sys.modules and not _inherited_tensorflow


def _convert_elsewhere(jobs: list[tuple[Step, Path]]) -> list[dict[str, Place]]:
    """Convert in a new process, which has a TensorFlow of its own."""
    if not (find_spec("tensorflow") and find_spec("keras")):
        raise KerascompError(
            "a folder of format 1 needs TensorFlow for this; upgrade it with the full install: "
            "python -c \"import kerascomp; kerascomp.load('OLD').save('NEW')\""
        )
    paths = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    done = subprocess.run(
        [sys.executable, "-P", "-m", "kerascomp.graphs.steps"],
        input=pickle.dumps(jobs, protocol=5),
        capture_output=True,
        env=os.environ | {"KERAS_BACKEND": "tensorflow", "PYTHONPATH": paths},
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise KerascompError(f"the model's layers could not be converted for LiteRT: {cause}")
    return json.loads(done.stdout.splitlines()[-1])


def _interpreter(step: Step) -> Signatures:
    """Open a step's graph with builtin ops only. It starts no thread, which a fork would lose."""
    from ai_edge_litert.interpreter import Interpreter

    assert step.graph
    file, interpreter = step.graph.file, None
    with without_greetings():
        # LiteRT maps a file only by its path. Once that leads to another model, it gets a copy of ours.
        if path := file.current_path():
            with suppress(ValueError):
                interpreter = Interpreter(str(path), num_threads=1)
        if not (interpreter and file.current_path()):
            interpreter = Interpreter(model_content=file.in_memory, num_threads=1)
        interpreter.allocate_tensors()

    def runner(signature: str, names: list[str]) -> Callable[..., dict[str, np.ndarray]]:
        run = interpreter.get_signature_runner(signature)
        return lambda **inputs: run(**{name: inputs[name] for name in names})  # an older graph takes fewer

    return {name: runner(name, ends["inputs"]) for name, ends in interpreter.get_signature_list().items()}
