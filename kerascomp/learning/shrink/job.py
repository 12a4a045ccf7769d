"""The steps of `shrink`: find the highest limit that fits, make that model, and measure what it has cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from kerascomp.errors import KerascompError, log
from kerascomp.learning.shrink.costs import compare
from kerascomp.learning.shrink.pruning import LOWEST_LIMIT, Pruner
from kerascomp.learning.shrink.quantiser import STAGE_RATIO, STAGES, Quantiser
from kerascomp.learning.shrink.sizes import estimated_size, megabytes, weights_size
from kerascomp.model.pooling import pooling_of
from kerascomp.model.resizing import with_listed_words
from kerascomp.model.schema import Model, Step
from kerascomp.runtime.cutting import Cutter
from kerascomp.runtime.inference import Inference
from kerascomp.search.building import compact_index, refresh_index
from kerascomp.search.items import Items

# The values that share a byte, by the budget's least bytes for each value of the full table. Smaller pieces
# decode faster than further stages do, but leave no coarse way to store a row.
_PIECES = {2: 1.2, 3: 0.4, 5: 0.0}
_INDEX_SHARE = 0.25  # of the spare bytes; a larger search index is rebuilt from its texts at first use
_ATTEMPTS, _MARGIN = 3, 10_000  # for a folder that turns out larger than its estimate


def shrink(model: Model, size: int, words: Sequence[str], folder_size: Callable[[Model], int]) -> Model:
    """Return a model whose folder takes at most `size` bytes.

    Args:
        words: Words or texts whose words must stay, besides those of the model's lists and catalogue.
        folder_size: Saves a model and returns the bytes of all its files.
    """
    model = with_listed_words(replace(model, pooling=pooling_of(model)))
    if weights_size(model) < size:
        whole = _with_record(model, model, np.arange(len(model.table.words)), size, "unchanged")
        if folder_size(whole) <= size:
            log.info(f"The model fits in {megabytes(size)} as it is")
            return whole

    pruner = Pruner(compact_index(model), _asked_words(model, words))
    smallest = estimated_size(pruner.cut(Quantiser(LOWEST_LIMIT, max(_PIECES), dry=True)))
    index_size = weights_size(model) - weights_size(compact_index(model))
    keeps_index = index_size <= _INDEX_SHARE * (size - smallest)
    room = size - index_size * keeps_index
    for _ in range(_ATTEMPTS if size >= smallest else 0):
        quantiser = _best_quantiser(pruner, room)
        kept = pruner.kept(quantiser.limit)
        log.info(f"Quantising the rows of {len(kept):,} words")
        small = pruner.cut(quantiser)
        room = estimated_size(small)
        small = refresh_index(replace(small, index=model.index) if keeps_index else small)
        small = _with_record(model, small, kept, size, "quantised")
        if (saved := folder_size(small)) <= size:
            return small
        room, smallest = room - (saved - size) - _MARGIN, saved
    count = len(pruner.needed)
    needed = f" with the {count:,} word{'s' * (count > 1)} that must stay" if count else ""
    raise KerascompError(
        f"a size of {size:,} bytes is too small for this model{needed}; the smallest is {megabytes(smallest)}"
    )


def _asked_words(model: Model, texts: Sequence[str]) -> np.ndarray:
    """Return the indices of the table's words in the texts and the catalogue, and of unknown words' parts."""
    catalogue = list(Items.stored(model.index.arrays).whole_texts()) if model.index else []
    cutter = Cutter(model, pooling_of(model).config["endings"])
    chunks = {chunk for text in catalogue for chunk in text.split()}
    words = sorted({word for text in (*texts, *chunks) for word in cutter.cut(text)})
    found = np.r_[Inference(model).look_up(words, remember=False).parts.ravel(), model.vocabulary.find(texts)]
    exact = set(texts)
    typed = [index for index, word in enumerate(model.table.words) if word in exact]
    return np.r_[found[found >= 0], typed]


def _best_quantiser(pruner: Pruner, room: int) -> Quantiser:
    """Return the one with the highest limit whose model takes at most `room`, or else the coarsest."""
    table = pruner.model.table

    @cache
    def excess(limit: int, piece: int) -> int:
        return estimated_size(pruner.cut(Quantiser(limit, piece, dry=True))) - room

    for piece, least in _PIECES.items():
        if room >= least * table.row_count * table.dimension and excess(LOWEST_LIMIT, piece) <= 0:
            break
    else:
        return Quantiser(LOWEST_LIMIT, piece)
    highest = len(table.words) * STAGE_RATIO ** (STAGES - 1)  # where every row has every stage
    low = high = LOWEST_LIMIT
    while excess(high, piece) <= 0:
        if high >= highest:
            return Quantiser(high, piece)
        low, high = high, 4 * high
    fitting = [low]

    def tried(limit: float) -> int:
        if excess(round(limit), piece) <= 0:
            fitting.append(round(limit))
        return excess(round(limit), piece)

    brentq(tried, low, high, rtol=0.01)
    return Quantiser(max(fitting), piece)


def _with_record(full: Model, small: Model, kept: np.ndarray, size: int, method: str) -> Model:
    record = {"settings": {"size": size}} | compare(full, small, kept)
    return replace(small, shrinking=Step(method, {}, {}, record))
