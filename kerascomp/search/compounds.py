"""Looks words up for search, where a compound also stands for its parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kerascomp.model.schema import KNOWN
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder, TextWords
from kerascomp.vectors.hashing import find_sorted, hash_words

PART_SHARE = 0.4  # of each part's vector, that joins its compound's
_MIN_LETTERS = 6
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class KnownSplits:
    """The parts of a catalogue's known words, stored so that most queries need not run the splitter."""

    hashes: np.ndarray  # of the words, ascending
    parts: np.ndarray  # int32 [words, MAX_PARTS]

    @classmethod
    def of(cls, words: Sequence[str], found: TextWords) -> KnownSplits:
        """Keep what `look_up_with_parts` has `found`."""
        known = _splittable(words, found)
        hashes, first = np.unique(hash_words([words[place] for place in known.tolist()]), return_index=True)
        return cls(hashes, found.parts[known[first]])


def look_up_with_parts(
    words: Sequence[str],
    encoder: TextEncoder,
    inference: Inference,
    splits: KnownSplits | None = None,
    *,
    remember: bool = True,
) -> TextWords:
    """Return what `encoder.look_up` does, but split known compounds too, and add their parts' vectors.

    A compound has two `parts` or more. A corrected typo has one: the word that was meant.
    """
    found, table = encoder.look_up(words, remember=remember), inference.model.table
    if not inference.model.composer:
        return found
    known = _splittable(words, found)
    if splits and known.size:
        places = find_sorted(splits.hashes, hash_words([words[place] for place in known.tolist()]))
        found.parts[known[places >= 0]] = splits.parts[places[places >= 0]]
        known = known[places < 0]
    if known.size:
        found.parts[known] = inference.split([words[place] for place in known.tolist()])
    compounds = np.flatnonzero(found.parts[:, 1] >= 0)
    if compounds.size:
        owners, columns = np.nonzero(found.parts[compounds] >= 0)
        parts = encoder.look_up(
            [table.words[index] for index in found.parts[compounds[owners], columns].tolist()]
        )
        firsts = np.flatnonzero(columns == 0)
        found.vectors[compounds] += PART_SHARE * np.add.reduceat(
            parts.vectors * parts.weights[:, None], firsts
        )
    return found


def look_up_many(
    words: Sequence[str], encoder: TextEncoder, inference: Inference
) -> tuple[TextWords, np.ndarray]:
    """Return `look_up_with_parts` with `vectors` only for the words that have one, and those words' places.

    A large catalogue may have a million model numbers, whose zeros would take a gigabyte.
    """
    vectors, rest = np.empty((len(words), inference.model.table.dimension), np.float32), []
    present: list[int] = []
    for start in range(0, len(words) + 1, _BLOCK):
        found = look_up_with_parts(words[start : start + _BLOCK], encoder, inference)
        places = np.flatnonzero(found.vectors.any(1))
        vectors[len(present) : len(present) + len(places)] = found.vectors[places]
        present += (start + places).tolist()
        rest.append(found[1:])
    columns = map(np.concatenate, zip(*rest, strict=True))
    return TextWords(vectors[: len(present)], *columns), np.array(present, int)


def _splittable(words: Sequence[str], found: TextWords) -> np.ndarray:
    is_long = np.array([len(word) >= _MIN_LETTERS and word.isalpha() for word in words], bool)
    return np.flatnonzero(is_long & (found.sources == KNOWN))
