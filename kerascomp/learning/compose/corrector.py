"""Gives a composer step its `Corrector`: the words to correct to, and those that are never corrected."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from kerascomp.learning.compose.slips import find_slips
from kerascomp.model.constants import (
    BUCKET_WIDTH,
    ENTRY_RANGE,
    FINGERPRINTS,
    FREQUENT,
    MAX_TYPO_LENGTH,
    NAT,
    ZIPF_OFFSET,
)
from kerascomp.model.hash_table import HashTable
from kerascomp.model.schema import Model, Step
from kerascomp.runtime.inference import Inference
from kerascomp.vectors.hashing import POWERS, code_points, hash_words

WORDS, TWO_EDITS = 100_000, 40_000

# See `Corrector`. One set serves every table, since frequencies, slips and letters come from the table. It
# was fitted on every third word of the English and German benchmarks, with large and small tables.
_WEIGHTS = {
    "slip": 1.09,
    "last": 0.7,
    "compound": 2.1,
    "part_cap": -8.5,
    "split": 1.1,
    "inner": -3.0,
    "ending": -6.0,
    "ending_cap": -10.0,
    "letters": 0.69,
    "length": 2.59,
    "new": -1.0,
    "oddity": 0.32,
    "floor": -26.8,
    "doubt": 0.4,
    "own_stem": 0,
    "clear": 0.7,
    "clear_many": 0.7,
    "clear_ending": -2.0,
}
_LEAN = 3.4  # how many times its own vector the nearest word's counts, for a word that was all but corrected
_PROTECTED = "corrector.protected"

# Letters of alphabets and their accents. In other scripts one character more or less is another word.
_SPELLED = re.compile(rf"(?:(?=[\0-\u1fff])[^\W\d_]|[\u0300-\u036f]){{3,{MAX_TYPO_LENGTH}}}")
_TWO_EDITS_LETTERS = 6  # that a word needs, to be found with two of them left out
# Beyond the frequent words, ever more are names, foreign words and typos, which few people mean.
_RARE_WORD_POWER, _TYPO_RARITY = 1.5, 3.0
_LOAD = 0.55  # the share of the buckets' cells that is filled
_DELETION_COST, _MAX_RARITY = 3 * NAT, 64 * NAT  # these order the cells of a bucket


def with_corrector(step: Step, keys: Sequence[str], costs: np.ndarray, words: int) -> Step:
    """Return the step with a corrector.

    Args:
        step: A composer step whose method reads letters.
        keys: The folded words of its table.
        costs: What `learn_costs` gave.
        words: How many of the most frequent words a typo may be corrected to.
    """
    nothing = HashTable.build(np.empty(0, np.int64)).arrays(_PROTECTED)
    config = step.config | {"corrector": {"protected": 0, "weights": dict(_WEIGHTS)}, "lean": _LEAN}
    step = replace(step, config=config, arrays=step.arrays | nothing | {"corrector.index.costs": costs})
    return rebuild(step, keys, words)


def rebuild(step: Step, keys: Sequence[str], words: int = WORDS, two_edits: int = TWO_EDITS) -> Step:
    """Return the step with a new index of the words to correct to. A step without a corrector stays as it is.

    Args:
        keys: The folded words of the step's table, which may have changed since training.
        words: How many of the first plain words a typo may be corrected to. Each takes about 80 bytes.
        two_edits: How many of those are also found with two letters dropped or replaced, for 200 more.
    """
    if "corrector" not in step.config:
        return step
    entries = dict(islice(spelled_words(keys).items(), min(words, ENTRY_RANGE)))
    arrays = _index_arrays(entries, two_edits)
    sizes = {"entries": len(arrays["words"])} | {name: len(arrays[name]) for name in ("letters", "buckets")}
    return replace(
        step,
        config=step.config | {"corrector": step.config["corrector"] | {"index": sizes}},
        arrays=step.arrays | {f"corrector.index.{name}": array for name, array in arrays.items()},
    )


def protect(model: Model, words: Iterable[str]) -> Model:
    """Return a model that takes none of these words for a typo. The table need not have them.

    If it takes none for one already, it is returned as it is, which spares its composer a new conversion.
    """
    if not model.composer or "corrector" not in model.composer.config:
        return model
    unknown = model.vocabulary.lacking(list(dict.fromkeys(words)))
    corrected = Inference(model).unknown(unknown).corrected
    keys = [model.vocabulary.fold(word) for word, wrong in zip(unknown, corrected, strict=True) if wrong]
    step, old = model.composer, HashTable.stored(model.composer.arrays, _PROTECTED).entries()[0]
    hashes = np.union1d(old, hash_words(keys))
    if len(hashes) == len(old):
        return model
    config = step.config | {"corrector": step.config["corrector"] | {"protected": len(hashes)}}
    arrays = step.arrays | HashTable.build(hashes).arrays(_PROTECTED)
    return replace(model, composer=replace(step, config=config, arrays=arrays))


def spelled_words(keys: Sequence[str]) -> dict[str, int]:
    """Return the keys that are plain words, each with the index of its most frequent form."""
    first: dict[str, int] = {}
    for word, key in enumerate(keys):
        first.setdefault(key, word)
    return {key: word for key, word in first.items() if _SPELLED.fullmatch(key)}


def _index_arrays(entries: dict[str, int], two_edits: int) -> dict[str, np.ndarray]:
    """Return the weights of a `TypoIndex`, but for its `costs`.

    Args:
        entries: The words to correct to, as `spelled_words` gives them.
        two_edits: How many of the first are also found with two letters dropped or replaced.
    """
    entries = entries or {"": np.iinfo(np.int32).max}  # a weight cannot be empty
    keys, words = list(entries), np.array(list(entries.values()), np.int32)
    sizes = np.array([len(key) for key in keys])
    letters = np.frombuffer("\0".join([*keys, ""]).encode("utf-16-le"), np.int16)
    rarities = np.log(words + float(ZIPF_OFFSET)) + _RARE_WORD_POWER * np.log1p(words / FREQUENT)
    typos = {slip.typed for slip in find_slips(keys)}
    rarities += _TYPO_RARITY * np.array([key in typos for key in keys])
    rarities = np.rint(NAT * rarities).astype(np.int32)

    hashes, owners, depths = (
        np.concatenate(column) for column in zip(*_deletions(keys, sizes, two_edits), strict=True)
    )
    count = int(len(hashes) / BUCKET_WIDTH / _LOAD) | 1  # odd, so that a hash's high bits count
    buckets, fingerprints = hashes % count, hashes % FINGERPRINTS
    # A bucket that overflows keeps its likeliest words.
    order = np.argsort(
        (buckets * _MAX_RARITY + rarities[owners] + _DELETION_COST * depths) * ENTRY_RANGE + owners
    )
    buckets, cells = buckets[order], (fingerprints * ENTRY_RANGE + owners)[order]
    distinct = np.r_[True, (buckets[1:] != buckets[:-1]) | (cells[1:] != cells[:-1])]
    buckets, cells = buckets[distinct], cells[distinct]
    places = np.arange(len(buckets)) - np.searchsorted(buckets, buckets)
    table, fits = np.full((count, BUCKET_WIDTH), -1, np.int32), places < BUCKET_WIDTH
    table[buckets[fits], places[fits]] = cells[fits]
    starts = np.r_[0, np.cumsum(sizes + 1)].astype(np.int32)
    return {"words": words, "rarities": rarities, "letters": letters, "starts": starts, "buckets": table}


def _deletions(keys: list[str], sizes: np.ndarray, two_edits: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield the hashes of keys with some letters left out, the keys' positions, and how many letters."""
    for size in np.unique(sizes).tolist():
        owners = np.flatnonzero(sizes == size)
        codes = code_points([keys[owner] for owner in owners])[:, :size].astype(np.int64)
        for depth in range(min(size, 2 if size >= _TWO_EDITS_LETTERS else 1) + 1):
            chosen = owners < (two_edits if depth == 2 else len(keys))
            for kept in combinations(range(size), size - depth):
                hashes = codes[chosen][:, list(kept)] @ POWERS[: size - depth]
                yield hashes, owners[chosen], np.full(len(hashes), depth)
