"""Builds a catalogue's two keyword indexes: of each text's words, and of each item's letters."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from kerascomp.search.corpus import Corpus, grouping, rows_of
from kerascomp.search.postings import Postings, idf
from kerascomp.search.terms import WordTerms, letter_grams, pair_factors
from kerascomp.vectors.hashing import hash_words

_BLOCKS = 16  # the letters' counts are the largest array of all, so they are never held at once


def word_postings(corpus: Corpus, terms: WordTerms, starts: np.ndarray) -> Postings:
    """Index the texts by their stems, parts, codes and pairs of neighbouring words.

    A term's rarity is counted in items, so an item's many names do not make its own word look common.
    """
    words, texts = len(corpus.words), len(corpus.lengths)
    owners = np.repeat(np.arange(texts, dtype=np.int32), corpus.lengths)
    firsts = np.flatnonzero(owners[:-1] == owners[1:])
    hashes, shifts = pair_factors(terms.keys)
    left, right = corpus.tokens[firsts], corpus.tokens[firsts + 1]
    pairs = hashes[left] + shifts[left] * terms.stems[right]
    kinds = [terms.stems, terms.part_stems, hash_words(corpus.codes), pairs]
    distinct, numbers = np.unique(np.concatenate(kinds), return_inverse=True)
    of_stems, of_parts, of_codes, of_pairs = np.split(numbers, np.cumsum(list(map(len, kinds[:-1]))))
    width, part_counts = len(distinct), np.array([len(parts) for parts in terms.parts], int)
    by_word = rows_of(np.ones(words), of_stems, np.ones(words, int), width)
    by_word += rows_of(np.array(terms.part_weights), of_parts, part_counts, width)
    counts = corpus.counts @ by_word + rows_of(np.ones(len(of_codes)), of_codes, corpus.code_counts, width)
    lengths = counts.sum(1)
    counts += rows_of(np.ones(len(pairs)), of_pairs, np.maximum(corpus.lengths - 1, 0), width)
    holders = np.bincount((grouping(starts) @ counts).indices, minlength=width)
    postings = Postings.build(distinct, [counts.T.tocsr()], lengths, counts.nnz)
    return replace(postings, idf=idf(holders, len(starts) - 1))


def letter_postings(corpus: Corpus, terms: WordTerms, starts: np.ndarray) -> Postings:
    """Index the items by the letter n-grams of all their names."""
    hashes, sizes = letter_grams(terms.keys)
    distinct, numbers = np.unique(hashes, return_inverse=True)
    by_word = rows_of(np.ones(len(numbers), np.float32), numbers, sizes, len(distinct))
    words = grouping(starts) @ corpus.counts
    words_of_grams, items_of_words = by_word.T.tocsr(), words.T.tocsr()
    edges = np.linspace(0, len(distinct), _BLOCKS + 1).astype(int)
    blocks = (words_of_grams[start:end] @ items_of_words for start, end in pairwise(edges))
    return Postings.build(distinct, blocks, words @ sizes, int(sizes[words.indices].sum()))
