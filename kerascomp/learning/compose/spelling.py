"""Builds the `Speller`, which is counted from a table's letters."""

from collections import defaultdict

import numpy as np

from kerascomp.layers.core.hash_index import HashIndex
from kerascomp.layers.unknown.grams import gram_hashes
from kerascomp.layers.unknown.speller import ANY_STEM, ODDS_STEP, ODDS_ZERO, UNSEEN_ODDS, Speller
from kerascomp.layers.unknown.splitter import Splitter
from kerascomp.learning.compose.preparation import map_batches
from kerascomp.learning.compose.slips import ACCENT
from kerascomp.model.stems import Ending
from kerascomp.vectors.hashing import code_points, hash_words

_UNUSUAL_SHARE = 0.004  # the least share of stems that any ending is taken to have
_SEVERAL_KINDS, _OTHER_KIND = 3, 0.25  # an ending that so many kinds of stem take is this likely on any other
_COUNTED_WORDS = 200_000  # whose trigrams are counted; later words are ever more often noise
_LETTER_SHARE = 1 / 2000  # a rarer character is no letter of the table's alphabet


def build_speller(keys: list[str], endings: dict[Ending, float]) -> Speller:
    """Return the speller for a table's folded words, and the endings that were mined from them."""
    # Of endings that differ only in their stems' case, the commoner comes first and counts.
    ordered = sorted(endings, key=endings.__getitem__, reverse=True)
    by_letters = defaultdict(list)
    for ending, share in endings.items():
        by_letters[ending.letters].append(share)
    kinds = len({ending[:3] for ending in endings})
    general = {
        letters: sum(shares) / kinds
        for letters, shares in by_letters.items()
        if len(shares) >= _SEVERAL_KINDS
    }
    special = hash_words([ending.context + ending.letters for ending in ordered])
    hashes = np.r_[special, hash_words(list(general)) + ANY_STEM]
    shares = [*map(endings.__getitem__, ordered), *(_OTHER_KIND * share for share in general.values())]
    costs = np.rint(-np.log(np.clip(shares, _UNUSUAL_SHARE, 1)) / ODDS_STEP)
    return Speller(_trigram_index(keys), _index(hashes, costs))


def nearest_spellings(speller: Speller, splitter: Splitter, keys: list[str], words: np.ndarray) -> np.ndarray:
    """Return the head that each of these simple words would get if the table lacked it, or -1."""
    # Words of a like length share a batch, so that little of the work is padding.
    order = np.argsort([len(keys[word]) for word in words.tolist()], kind="stable")
    batches = map_batches(
        lambda codes: speller.nearest(codes, splitter, len(keys))[0], [keys[word] for word in words[order]]
    )
    nearest = np.empty(len(words), np.int64)
    nearest[order] = np.concatenate([nearest[:0], *batches])
    itself = [keys[word] == keys[other] for word, other in zip(words.tolist(), nearest.tolist(), strict=True)]
    return np.where(itself, -1, nearest)


def _index(hashes: np.ndarray, values: np.ndarray) -> HashIndex:
    return HashIndex(len(hashes)).fill(hashes, values.astype(np.int32))


def _trigram_index(keys: list[str]) -> HashIndex:
    """Map each trigram of the table's plain words to log(P(third letter | first two) / P(any letter))."""
    plain = list(dict.fromkeys(key for key in keys[:_COUNTED_WORDS] if ACCENT.sub("", key).isalpha())) or [""]
    batches = list(map_batches(lambda codes: [gram_hashes(codes, [n]).numpy() for n in (3, 2)], plain))
    pairs = [(three[three != 0], two[:, : three.shape[1]][three != 0]) for three, two in batches]
    trigrams, contexts = (np.concatenate(column) for column in zip(*pairs, strict=True))
    distinct, first, counts = np.unique(trigrams, return_index=True, return_counts=True)
    _, which, context_counts = np.unique(contexts, return_inverse=True, return_counts=True)

    letters = np.unique(code_points(["".join(plain)]), return_counts=True)[1]
    alphabet = max(int((letters > _LETTER_SHARE * letters.sum()).sum()), 2)
    odds = np.log(alphabet * counts / (context_counts[which[first]] + alphabet / 2))
    return _index(distinct, np.rint(np.maximum(odds, UNSEEN_ODDS) / ODDS_STEP + ODDS_ZERO))
