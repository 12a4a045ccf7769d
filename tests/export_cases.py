"""Words and comparisons that the tests of every export share."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from kerascomp.embedder import Embedder
from kerascomp.model.pooling import key_hashes, pooling_of, with_map

EXAMPLES = Path(__file__).parents[1] / "export"

WORDS = [
    *["Sofa", "sofa", "Couch", "Personenauto", "personenauto", "Größe", "groesse", "GRÖSSE"],
    *["Ölpreis", "ölpreis", "ÖLPREIS", "O\u0308lpreis", "Akkuheckenschere", "akkuheckenschere"],
    *["Arbeitszimmer", "Sonnenblume", "Schulbus", "Bücherregal", "Schreibtisch", "E-Mail-Adresse"],
    *["Schifffahrt", "Donaudampfschifffahrtsgesellschaftskapitän", "Addidas", "Duschkopfhalterung"],
    *["Garten Tisch", "garten_tisch", "Waschmaschiene", "RTX3080", "xqzvkwjrt", "<script>", "=1+1"],
    *["", " ", "q", "😀", "Sofa\n", "Sofa\0", "So\0fa", "Sofa"],
    *["a" * 10_000, "Haus" * 13, "Haus" * 250, "Haus" * 250 + "e", "ᾂ" * 1000],
]

TEXTS = [
    *["Rotes Sofa (2,5 m) mit Gartensofa-Kissen", "Koch (m/w/d), Lehrer*innen und Maurer/-innen", "RTX3080"],
    *[
        "Sofa- und Gartentisch",
        "Wasch\xadmaschine ｆüｒ das Haus, das Haus",
        "北京 Sofa",
        " ".join(WORDS),
        *WORDS,
    ],
]

# Runs a script as on a device, where neither of these is installed.
_WITHOUT_TENSORFLOW = """
import runpy, sys
sys.modules.update(tensorflow=None, keras=None, kerascomp=None)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def with_factors(step, keys, factors, other=1.0):
    """The pooling step with a factor for the weight of each of these folded words, and one for all others."""
    hashes, first = np.unique(key_hashes(keys), return_index=True)
    arrays = step.arrays | {"hashes": hashes, "factors": np.asarray(factors, np.float32)[first]}
    return replace(step, config=step.config | {"other_factor": float(other)}, arrays=arrays)


def indexed(embedder):
    """The embedder with what an index learns: weights for some words, and a map."""
    random = np.random.default_rng(0)
    step = with_factors(pooling_of(embedder.model), ["sofa", "gartensofa"], np.array([0.3, 2]), other=0.8)
    step = with_map(step, np.eye(embedder.dimension) + random.normal(0, 0.02, (embedder.dimension,) * 2))
    return Embedder(replace(embedder.model, pooling=step))


def assert_close(actual, expected):
    """Within 1e-5 of each vector's length, so a zero vector must be exactly zero."""
    assert np.shape(actual) == np.shape(expected)
    errors = np.linalg.norm(np.asarray(actual) - expected, axis=-1)
    assert (errors <= 1e-5 * np.linalg.norm(expected, axis=-1)).all(), errors


def assert_close_in_int8(actual, expected):
    lengths, found = np.linalg.norm(expected, axis=1), expected.any(axis=1)
    assert not actual[~found].any()
    assert ((actual * expected).sum(axis=1) >= 0.999 * lengths * np.linalg.norm(actual, axis=1)).all()
    np.testing.assert_allclose(np.linalg.norm(actual, axis=1), lengths, rtol=0.02)


def run_without_tensorflow(*arguments):
    command = [sys.executable, "-c", _WITHOUT_TENSORFLOW, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def printed_vectors(lines):
    """The sources and vectors in lines of `word source value...`."""
    rows = [line.split() for line in lines]
    return [row[1] for row in rows], np.array([row[2:] for row in rows], np.float32)
