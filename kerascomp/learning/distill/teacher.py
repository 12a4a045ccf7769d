"""The teacher: a sentence transformer, or any object with `encode(list_of_strings)`."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from kerascomp.errors import KerascompError, needs
from kerascomp.io import hub
from kerascomp.io.inputs import record_inputs

# A teacher is recognised by its vectors for these, since an object has no name. Models store those vectors.
# The first two show whether it heeds letter case.
PROBES = (
    "hand",
    "Hand",
    "A dog runs across the wet grass.",
    "invoice 2041 is overdue",
    "Wo ist der Bahnhof?",
)

_ROUNDING = 0.15  # the distance by which quantising a teacher may move a vector; a cosine of .99
_NOISE = 0.03  # the distance by which a text's vector may vary with its place in a batch
_TEXTS_A_CALL = 1024
_BATCH = 64  # larger batches are no faster on a processor


class Teacher:
    """Encodes texts, and checks every answer.

    Args:
        source: A sentence-transformers folder or hub name, or an object with `encode(list_of_strings)`.

    Attributes:
        name: For people. That of a folder has no path, since a model is often passed on.
        probes: Its vectors for `PROBES`.
        dimension: The size of its vectors.
    """

    def __init__(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            given = os.fspath(source)
            self.name = Path(given).absolute().name if os.path.isdir(given) else given
            self._encode = load_transformer(given)
        elif callable(getattr(source, "encode", None)):
            self.name, self._encode = type(source).__name__, source.encode
        else:
            raise KerascompError(
                "a teacher is a sentence-transformers folder or hub name, or an object with"
                f" encode(list_of_strings), not a {type(source).__name__}"
            )
        self.probes = self._checked(list(PROBES))
        self.dimension = self.probes.shape[1]

    def is_like(self, probes: np.ndarray) -> bool:
        """Whether this is the teacher that gave these vectors for `PROBES`."""
        if probes.shape != self.probes.shape:
            return False
        return bool(np.linalg.norm(probes - self.probes, axis=1).max() < _ROUNDING)

    def encode_words(self, words: Sequence[str]) -> np.ndarray:
        """Encode words alone. A teacher that heeds case sees both forms, since a noun may need a capital."""
        if np.linalg.norm(self.probes[0] - self.probes[1]) > _NOISE:
            words = [" ".join(dict.fromkeys([word, word.capitalize()])) for word in words]
        return self.encode(words, "words")

    def encode(self, texts: Sequence[str], title: str) -> np.ndarray:
        """Return float32 [texts, dimension], with rows of length 1. `title` labels the progress bar."""
        vectors = np.empty((len(texts), self.dimension), np.float32)
        # Texts of a like length share a call, so that little of the work is padding.
        lengths = np.array([len(text) for text in texts], int)
        order = np.argsort(-lengths, kind="stable")
        with tqdm(
            total=int(lengths.sum()), desc=title, unit=" letters", unit_scale=True, disable=None
        ) as bar:
            for start in range(0, len(texts), _TEXTS_A_CALL):
                chosen = order[start : start + _TEXTS_A_CALL]
                vectors[chosen] = self._checked([texts[place] for place in chosen], self.dimension)
                bar.update(lengths[chosen].sum())
        return vectors

    def _checked(self, texts: list[str], dimension: int | None = None) -> np.ndarray:
        answer = self._encode(texts)
        try:
            vectors = np.asarray(answer, np.float64)
        except TypeError, ValueError:
            raise KerascompError(f"the teacher {self.name} did not return an array of numbers") from None
        if vectors.ndim != 2 or vectors.shape != (len(texts), dimension or vectors.shape[1] or 1):
            raise KerascompError(
                f"the teacher {self.name} returned the shape {vectors.shape} for {len(texts)} texts;"
                " it must give each text one vector, always of the same size"
            )
        if not (finite := np.isfinite(vectors).all(axis=1)).all():
            raise KerascompError(
                f"the teacher {self.name} returned NaN or infinity for {texts[finite.argmin()]!r:.60}"
            )
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def load_transformer(name: str) -> Callable[[list[str]], np.ndarray]:
    """Return the function that encodes texts with a sentence transformer. No code that it brings is run."""
    with needs("a teacher by name", "pip install '.[teacher]'"):
        import torch
        from sentence_transformers import SentenceTransformer

    if os.path.isdir(name):
        record_inputs(name)
        location, revision = name, ""
    else:
        location, _, revision = name.removeprefix(hub.PREFIX).partition("@")
    try:
        model = SentenceTransformer(location, revision=revision or None, trust_remote_code=False)
    except Exception as error:  # the hub, transformers and torch have no common base for their errors
        cause = " ".join(str(error).split())[:200]
        if "trust_remote_code" in str(error):
            cause = "it brings code of its own, which kerascomp never runs"
        raise KerascompError(f"{name}: cannot load it as a sentence transformer: {cause}") from error
    if model.device.type == "cpu":
        # bfloat16 is three times as fast where the processor has it, and changes a cosine by 0.0001.
        model.to(torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32)
    return partial(_encode_by_length, model)


def _encode_by_length(model: Any, texts: list[str]) -> np.ndarray:
    """Batch texts by their tokens. The library goes by letters, which leaves a third of the work padding."""
    encode = model.encode if model.default_prompt_name else model.encode_document
    mask = model.preprocess(texts).get("attention_mask")  # a model that does not pad has none
    order = np.arange(len(texts)) if mask is None else np.argsort(mask.sum(1).numpy(), kind="stable")
    vectors = [
        encode([texts[place] for place in batch], batch_size=_BATCH, show_progress_bar=False)
        for batch in batched(order, _BATCH, strict=False)
    ]
    return np.concatenate(vectors)[np.argsort(order)]
