"""The composition functions. See `base.Composer` for their common input."""

from kerascomp.layers.composers.arithmetic import (
    Addition,
    Dilation,
    Head,
    Modifier,
    Multiply,
    WeightedAddition,
)
from kerascomp.layers.composers.base import Composer
from kerascomp.layers.composers.hybrid import Hybrid
from kerascomp.layers.composers.lexical import Fulllex, Lexfunc
from kerascomp.layers.composers.masks import Addmask, MaskTable, Wmask
from kerascomp.layers.composers.matrices import Fulladd, Matrix, TransWeight
from kerascomp.layers.composers.spelling import Spelling

__all__ = [
    "Addition",
    "Addmask",
    "Composer",
    "Dilation",
    "Fulladd",
    "Fulllex",
    "Head",
    "Hybrid",
    "Lexfunc",
    "MaskTable",
    "Matrix",
    "Modifier",
    "Multiply",
    "Spelling",
    "TransWeight",
    "WeightedAddition",
    "Wmask",
]
