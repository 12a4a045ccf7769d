"""What the tokeniser needs to know of each character, as one table."""

from collections.abc import Mapping
from functools import cache

import keras
import numpy as np
import tensorflow as tf

from kerascomp.layers.core.shapes import column
from kerascomp.layers.core.weights import add_fixed
from kerascomp.layers.text.stream import END, SpanHashes
from kerascomp.model.text_rules import CLASSIFIED_CODE_POINTS, OTHER, SPACE, kind_of, tokens_of
from kerascomp.vectors.folding import typography
from kerascomp.vectors.hashing import hash_words

_PAGE = 128  # code points find their rows through pages of this size, most of which are alike
_PAGES = END // _PAGE + 1


class Characters(keras.layers.Layer):
    """Maps code points [n] to their rows in a table. Characters that behave alike share a row.

    A row holds the character's kind, the hash and length of what it is folded to, and whether it is
    irregular: typeset, or folded to something that is cut into other tokens than itself.

    Args:
        rows: The table's rows.
        pages: The number of distinct pages.
    """

    def __init__(self, rows: int, pages: int) -> None:
        super().__init__()
        self.arguments = {"rows": rows, "pages": pages}
        self.page_shifts = add_fixed(self, "page_shifts", _PAGES, dtype="int32")
        self.pages = add_fixed(self, "pages", pages * _PAGE, dtype="int32")
        self.kinds = add_fixed(self, "kinds", rows, dtype="int32")
        self.irregular = add_fixed(self, "irregular", rows, dtype="int32")
        self.sizes = add_fixed(self, "sizes", rows, 2, dtype="int32")  # as written, and folded
        self.shifts = add_fixed(self, "shifts", rows, 2, dtype="int64")  # either hash less the code point
        self.built = True

    @classmethod
    def of(cls, folding: Mapping[int, str]) -> Characters:
        """Make the table for a model's rule of folding characters."""
        kinds = _all_kinds()
        # Rows up to 127 are those of unchanged characters, by their kind.
        numbers, rows = kinds.copy(), [(kind, False, 1, 1, 0, 0) for kind in range(128)]
        keys = {code: folding.get(code, chr(code)) for code in (*folding, *typography())}
        keys |= dict.fromkeys(np.flatnonzero(kinds == ord(SPACE)).tolist(), " ")
        for (code, key), hashed in zip(keys.items(), hash_words(list(keys.values())).tolist(), strict=True):
            irregular = code in typography() or len(tokens_of(key * 2)) != len(tokens_of(chr(code) * 2))
            numbers[code] = len(rows)
            rows.append((kinds[code], irregular, 1, len(key), 0, hashed - code))

        pages: dict[bytes, int] = {}
        places = [pages.setdefault(page.tobytes(), len(pages)) for page in numbers.reshape(-1, _PAGE)]
        layer = cls(len(rows), len(pages))
        layer.page_shifts.assign((places - np.arange(_PAGES)) * _PAGE)
        layer.pages.assign(np.frombuffer(b"".join(pages), np.int32))
        table = np.array(rows, np.int64)
        layer.kinds.assign(table[:, 0])
        layer.irregular.assign(table[:, 1])
        layer.sizes.assign(table[:, 2:4])
        layer.shifts.assign(table[:, 4:])
        return layer

    def call(self, codes: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.pages.value, codes + tf.gather(self.page_shifts.value, codes // _PAGE))

    def kinds_of(self, rows: tf.Tensor) -> tf.Tensor:
        """Return each character's kind, as the code point of the character that stands for that kind."""
        return tf.gather(self.kinds.value, rows)

    def any_irregular(self, rows: tf.Tensor) -> tf.Tensor:
        return tf.reduce_max(tf.gather(self.irregular.value, rows)) > 0

    def hashes(self, codes: tf.Tensor, rows: tf.Tensor) -> SpanHashes:
        """Return the hashes of a stream's stretches, as written and once folded."""
        hashes = column(tf.cast(codes, tf.int64)) + tf.gather(self.shifts.value, rows)
        return SpanHashes.of(hashes, tf.gather(self.sizes.value, rows))


@cache
def _all_kinds() -> np.ndarray:
    kinds = np.full(_PAGES * _PAGE, ord(OTHER), np.int32)
    kinds[:CLASSIFIED_CODE_POINTS] = [ord(kind_of(code)) for code in range(CLASSIFIED_CODE_POINTS)]
    return kinds


@cache
def cleaning() -> dict[int, str]:
    """Return the table that undoes typesetting and makes all white space a blank."""
    spaces = np.flatnonzero(_all_kinds() == ord(SPACE)).tolist()
    return typography() | dict.fromkeys(spaces, " ")
