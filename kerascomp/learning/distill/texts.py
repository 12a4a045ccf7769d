"""The texts that a table learns from: the user's, WordNet's, and ones made up of frequent words."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np
from xxhash import xxh3_64_intdigest

from kerascomp.errors import log
from kerascomp.learning.distill.word_lists import WORDS_EACH, Frequencies

MADE_UP, WORDNET, OWN = "made-up texts", "WordNet's texts", "your texts"

MAX_PASSAGES = 200_000  # of the user's; this bounds memory and the teacher's time
# Teachers read at most some 500 tokens. Cutting texts shorter than that made long abstracts harder to find.
PASSAGE_WORDS = 400
_PASSAGE_CHARACTERS = 4000  # only a text that is no prose has more

_MADE_UP_TEXTS, _MADE_UP_WORDS = 12_000, 8  # for each language, and in each text
_FLATTENING = 0.7  # the power of their frequency by which words are drawn, so that rarer ones occur too
_GLOSSES_PER_WORD = 2.5  # all of WordNet for the default table, and less for a small one
_GLOSSES_AMONG_OTHERS = 20_000


def own_passages(texts: Iterable[str], seed: int) -> list[str]:
    """Stream the user's texts, and return their distinct passages in random order, or a sample of them."""
    kept, passages, seen = list[str](), (part for text in texts for part in passages_of(text)), 0
    while batch := list(islice(passages, MAX_PASSAGES)):
        distinct = {*kept, *batch}
        seen += len(distinct) - len(kept)
        kept = _sample(distinct, MAX_PASSAGES, seed)
    if seen > len(kept):
        log.warning(f"Your texts have more than {MAX_PASSAGES:,} passages, so a sample of that many is used.")
    return kept


def passages_of(text: str) -> Iterator[str]:
    """Cut a long text into even passages.

    Example:
        >>> [len(passage.split()) for passage in passages_of("word " * 500)]
        [250, 250]
    """
    words = text.split()
    count = math.ceil(len(words) / PASSAGE_WORDS)
    for part in range(count):
        passage = words[part * len(words) // count : (part + 1) * len(words) // count]
        yield " ".join(passage)[:_PASSAGE_CHARACTERS]


def general_texts(lists: Mapping[str, Frequencies], seed: int) -> dict[str, list[str]]:
    """Return the texts that need no user, by their kind and in random order. `lists` are the languages'."""
    made_up = {text for words in lists.values() for text in _made_up(words, seed)}
    texts = {MADE_UP: _sample(made_up, len(made_up), seed)}
    if "en" in lists:
        from kerascomp.lexicon.readers.wordnet import read_glosses  # NLTK takes seconds to import

        count = int(_GLOSSES_PER_WORD * len(lists["en"]))
        count = count if len(lists) == 1 else min(count, _GLOSSES_AMONG_OTHERS)
        texts[WORDNET] = _sample(read_glosses(), count, seed)
    return texts


def _made_up(frequencies: Frequencies, seed: int) -> list[str]:
    """Draw random runs of words. They mean nothing, but show how much the teacher weighs each word."""
    words = list(frequencies)[:WORDS_EACH]
    shares = np.array([frequencies[word] for word in words]) ** _FLATTENING
    random, shape = np.random.default_rng(seed), (min(_MADE_UP_TEXTS, len(words)), _MADE_UP_WORDS)
    forms = np.array([words, [word.capitalize() for word in words]], object)
    drawn = random.choice(len(words), shape, p=shares / shares.sum())
    return list(map(" ".join, forms[random.integers(2, size=shape), drawn]))


def _sample(texts: Iterable[str], count: int, seed: int) -> list[str]:
    """Choose and shuffle by hashes, so that the order of the user's rows makes no difference."""
    return heapq.nsmallest(count, texts, lambda text: xxh3_64_intdigest(text.encode(errors="replace"), seed))
