import gc
import os
import pickle
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

from kerascomp import train_composer, train_retrofitter
from kerascomp.runtime.engines import convert_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def short_collections():
    """Keras often collects garbage, which takes seconds if it must go through all that earlier tests left."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def need():
    """Skips a test that lacks something from outside the project. In CI it fails instead."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def data(need):
    """The folder of public benchmark files."""
    folder = os.environ.get("KERASCOMP_DATA")
    need(folder and Path(folder).is_dir(), "KERASCOMP_DATA, the folder of public benchmark files")
    return Path(folder)


@pytest.fixture(scope="session")
def gensim(need):
    """gensim's `models`, as an independent reader and writer of vector files."""
    need(find_spec("gensim"), "gensim, which .ci/install-gensim builds")
    return import_module("gensim.models")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Makes an embedder once for all workers. Each gets it in memory, with its graphs converted."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def make(name, train):
        file = shared / f"{name}.pickle"
        with FileLock(shared / f"{name}.lock"):
            if not file.exists():
                embedder = train()
                convert_model(embedder.model)
                file.write_bytes(pickle.dumps(embedder))
        return pickle.loads(file.read_bytes())

    return make


@pytest.fixture(scope="session")
def composed(once):
    """The German sample with the default composer."""
    return once("composed", lambda: train_composer("sample:de"))


@pytest.fixture(scope="session")
def retrofitted(once):
    """The English sample, briefly retrofitted to WordNet by the default method."""
    return once("retrofitted", lambda: train_retrofitter("sample:en", epochs=1, offset_epochs=1))


@pytest.fixture(scope="session")
def complete(composed, tmp_path_factory):
    """`composed`, retrofitted to a few synonyms, one of which the table lacks."""
    lexicon = tmp_path_factory.mktemp("lexicon") / "synonyms.txt"
    lexicon.write_text("Sofa, Couch\nHandy, Smartphone\nFahrrad, Rad\nAuto, Wagen, Personenauto\n", "utf-8")
    return train_retrofitter(composed, lexicons=lexicon)


@pytest.fixture(scope="session")
def complete_folder(complete, tmp_path_factory):
    """`complete` as a model folder. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("models") / "complete"
    complete.save(folder)
    return folder


@pytest.fixture
def command(capsys):
    """Runs `kerascomp ARGUMENTS` in this process, and returns its `status`, `out` and `err`."""

    def run(*arguments):
        from kerascomp import cli

        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


def pytest_unconfigure():
    gc.unfreeze()
