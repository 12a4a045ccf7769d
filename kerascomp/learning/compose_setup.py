"""Everything about a composer that is counted, and not trained: its indexes, scaling and lengths."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf

from kerascomp.compounds.examples import Examples
from kerascomp.compounds.mining import Mined
from kerascomp.compounds.stock import MAX_LENGTH
from kerascomp.layers import composers
from kerascomp.layers.grams import gram_hashes
from kerascomp.layers.host_rows import HostRows
from kerascomp.layers.letters import HashIndex
from kerascomp.layers.scaling import length_features
from kerascomp.layers.speller import ODDS_STEP, ODDS_ZERO, UNSEEN_ODDS, deletions
from kerascomp.layers.splitter import Splitter
from kerascomp.layers.unknown import SPELLED_ROW, UnknownWords
from kerascomp.learning.compose_methods import METHODS, SpellingSettings, WordSettings
from kerascomp.memory import check_memory
from kerascomp.vectors.hashing import code_points
from kerascomp.vectors.table import Table, unit

_TYPO_WORDS = 30_000
_COPIES = 4  # of the weights: themselves, the optimiser's state, the best epoch's and the saved ones


def build_layer(
    method: str, settings: Any, table: Table, keys: list[str], mined: Mined, examples: Examples
) -> UnknownWords:
    """An `UnknownWords` whose composer alone is still to be trained."""
    splitter = Splitter.of(mined)
    capitals = np.array([table.words[word][:1].isupper() for word in table.first_words()])
    indexes = dict(zip(("modifiers", "heads"), _part_indexes(method, settings, table, examples), strict=True))
    sizes = {name: index.count for name, index in indexes.items()}
    config: dict[str, Any] = {"method": method, "forms": splitter.index.size}
    config |= {"words": len(keys), "limit": len(keys), "rows": len(table.vectors)}
    if isinstance(settings, SpellingSettings):
        gram_sizes = settings.gram_sizes(len(examples))
        own = capitals[table.rows[examples.whole]]
        config |= {"gram_sizes": gram_sizes, "capitalised": bool(own.mean() > 0.5)}
        wholes = [keys[word] for word in examples.whole]
        indexes["grams"] = _gram_index(wholes, own, gram_sizes, settings.grams)
        indexes["trigrams"], indexes["typos"] = _trigram_index(keys), _typo_index(keys)
        sizes["grams"] = indexes["grams"].count

    row_size = 4 * table.dimension ** (1 + METHODS[method].word_matrices)
    check_memory(_COPIES * row_size * sum(sizes.values()), f"the weights of {method}", _advice(settings))
    options = {name: getattr(settings, name) for name in getattr(composers, METHODS[method].layer).OPTIONS}
    config["composer"] = {"dimension": table.dimension, "paper": settings.paper} | options | sizes
    layer = UnknownWords(
        config | {name: index.size for name, index in indexes.items()}, HostRows(table.vectors)
    )

    layer.splitter.set_weights(splitter.get_weights())
    for name, index in indexes.items():
        layer.indexes()[name].set_weights(index.get_weights())
    layer.rows_of.assign(table.rows)
    layer.capitals.assign(capitals.astype(np.int8))
    _fit_scaling(layer, table, settings.paper, METHODS[method].centred)
    if isinstance(layer.composer, composers.Hybrid):
        layer.composer.origin.assign(layer.scaling.mean / layer.scaling.spread)
    return layer


def _advice(settings: Any) -> str:
    names = [name for name in ("max_words", "grams") if hasattr(settings, name)]
    return "lower " + " or ".join(f"--set {name}=N" for name in names)


def over_words(function: Callable[..., Any], keys: list[str], *others: np.ndarray) -> Iterator[Any]:
    """A layer's results on folded words, a batch at a time."""
    for start in range(0, len(keys), 8192):
        batch = slice(start, start + 8192)
        yield function(
            code_points([key[:MAX_LENGTH] for key in keys[batch]]), *(array[batch] for array in others)
        )


def _part_indexes(method: str, settings: Any, table: Table, examples: Examples) -> list[HashIndex]:
    """Which rows get weights of their own, as modifiers and as heads."""
    if not isinstance(settings, WordSettings):
        return [HashIndex.of(np.empty(0, np.int64))] * 2
    compounds = examples[~examples.is_simple]
    modifiers, heads = table.rows[compounds.modifier], table.rows[compounds.head]
    heads = np.r_[heads, np.full(examples.is_simple.sum(), SPELLED_ROW)]
    if method == "lexfunc":
        heads = heads[:0]
    elif method == "fulllex":
        modifiers = heads = np.r_[modifiers, heads]
    return [_commonest(used, settings.min_uses, settings.max_words) for used in (modifiers, heads)]


def _commonest(items: np.ndarray, min_count: int, most: int) -> HashIndex:
    distinct, counts = np.unique(items, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return HashIndex.of(distinct[order[counts[order] >= min_count]].astype(np.int64))


def _all_grams(keys: list[str], capitals: np.ndarray, sizes: list[int]) -> np.ndarray:
    batches = over_words(lambda codes, capital: gram_hashes(codes, sizes, capital).numpy(), keys, capitals)
    return np.concatenate([hashes[hashes != 0] for hashes in batches])


def _gram_index(keys: list[str], capitals: np.ndarray, sizes: list[int], most: int) -> HashIndex:
    return _commonest(_all_grams(keys, capitals, sizes), 1, most)


def _trigram_index(keys: list[str]) -> HashIndex:
    """log(P(third letter | first two) / P(a random letter)) for each trigram of the table's plain words."""
    plain = list(dict.fromkeys(key for key in keys[:200_000] if key.replace("\u0308", "").isalpha())) or [""]
    batches = list(over_words(lambda codes: [gram_hashes(codes, [n]).numpy() for n in (3, 2)], plain))
    pairs = [(three[three != 0], two[:, : three.shape[1]][three != 0]) for three, two in batches]
    trigrams, contexts = (np.concatenate(column) for column in zip(*pairs, strict=True))
    distinct, first, counts = np.unique(trigrams, return_index=True, return_counts=True)
    _, which, context_counts = np.unique(contexts, return_inverse=True, return_counts=True)

    letters = np.unique(code_points(["".join(plain[:20_000])]), return_counts=True)[1]
    alphabet = max((letters > letters.sum() / 2000).sum(), 2)
    odds = np.log(alphabet * counts / (context_counts[which[first]] + alphabet / 2))
    return HashIndex.of(
        distinct, np.rint(np.maximum(odds, UNSEEN_ODDS) / ODDS_STEP + ODDS_ZERO).astype(np.int32)
    )


def _typo_index(keys: list[str]) -> HashIndex:
    hashes, words = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    frequent = np.fromiter(islice((word for word, key in enumerate(keys) if len(key) >= 5), _TYPO_WORDS), int)
    for shorter, batch in over_words(
        lambda codes, ids: (deletions(codes).numpy(), ids), [keys[i] for i in frequent], frequent
    ):
        hashes.append(shorter[shorter != 0])
        words.append(batch[np.nonzero(shorter)[0]])
    distinct, first = np.unique(np.concatenate(hashes), return_index=True)
    return HashIndex.of(distinct, np.concatenate(words)[first])


def _fit_scaling(layer: UnknownWords, table: Table, paper: bool, centred: bool) -> None:
    if paper:  # to the L2 norm, first across features and then across samples
        columns = np.sqrt(np.einsum("ij,ij->j", table.vectors, table.vectors, dtype=np.float64))
        layer.scaling.features.assign(np.where(columns > 0, columns, 1))
    elif centred:
        sample = unit(table.vectors[:: len(table.vectors) // 20_000 + 1])
        layer.scaling.mean.assign(sample.mean(axis=0))
        # Values of about ±1/2 leave tanh room to reach its targets.
        layer.scaling.spread.assign(2 * (sample - sample.mean(axis=0)).std() or 1)


def fit_lengths(layer: UnknownWords, table: Table, keys: list[str], examples: Examples) -> None:
    """Regress the logarithm of a word's length on its parts', so that composed vectors blend in."""
    sample = examples[:: len(examples) // 20_000 + 1]
    whole, modifier, head = (
        layer.vectors_of(layer.to_rows(words)) for words in (sample.whole, sample.modifier, sample.head)
    )
    features = length_features(
        modifier, head, tf.constant([len(keys[word]) for word in sample.whole])
    ).numpy()
    targets = np.log(np.linalg.norm(whole, axis=1, keepdims=True))
    # A slight pull towards "always the mean length" keeps a handful of examples from extrapolating.
    pull = np.diag([1e-6] + [1.0] * (features.shape[1] - 1))
    features = features.astype(np.float64)
    layer.scaling.length.assign(np.linalg.solve(features.T @ features + pull, features.T @ targets))
