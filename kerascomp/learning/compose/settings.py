"""The table of composition methods, and their settings. A new method is one layer and one line here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from kerascomp.learning.settings import choose, override, require


@dataclass(frozen=True)
class Settings:
    """The settings of every method."""

    paper: bool = False  # Dima's normalisation, initial weights, squared error and Adagrad
    epochs: int = 0  # 0 chooses by the number of examples
    patience: int = 3  # training stops after this many epochs without a gain
    batch: int = 512  # at most: few examples get smaller batches, unless `paper` is set
    learning_rate: float = 0.002
    table_factor: float = 50.0  # how much faster masks and word matrices learn
    validation: float = 0.1  # the share of words that is held out, up to `max_validation`
    max_validation: int = 4000

    def __post_init__(self) -> None:
        require(self, positive="patience batch learning_rate", fractions="validation")

    def epochs_for(self, examples: int) -> int:
        """Return the epochs to train. Few examples gain nothing from many, and very many cost too much."""
        return self.epochs or (4 if examples < 50_000 else min(max(round(1_400_000 / examples), 5), 8))


@dataclass(frozen=True)
class WordSettings(Settings):
    """For methods with weights for single words: a part gets them if it is common enough."""

    min_uses: int = 2
    max_words: int = 100_000


@dataclass(frozen=True)
class TransWeightSettings(Settings):
    """For TransWeight, whose wide layer has `transformations` times the dimension."""

    transformations: int = 10
    dropout: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, positive="transformations", fractions="dropout")


@dataclass(frozen=True)
class SpellingSettings(Settings):
    """For methods that read letters, and so can answer words that are no compounds."""

    grams: int = 400_000  # at most this many n-grams get a vector, the commonest first
    shortest_gram: int = 0  # 0 chooses by the number of examples
    longest_gram: int = 5
    typo_words: int = 100_000  # a typo may be corrected to this many frequent words; 0 corrects nothing

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, positive="grams longest_gram")

    def gram_sizes(self, examples: int) -> list[int]:
        """Return the n-grams' sizes. Short ones stand in for unseen long ones, which a large table lacks."""
        shortest = self.shortest_gram or (3 if examples < 100_000 else 4 if examples < 400_000 else 5)
        return list(range(min(shortest, self.longest_gram), self.longest_gram + 1))


@dataclass(frozen=True)
class HybridSettings(SpellingSettings, WordSettings):
    """For the default method."""

    learning_rate: float = 0.003
    hidden: int = 0  # 0 chooses by the number of examples, and by how much their letters explain
    dropout: float = 0.15

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, fractions="dropout")

    def sized_for(self, examples: int, letter_distance: float) -> HybridSettings:
        """Choose `hidden` and `epochs`. Where letters explain nearly all, a wide layer only costs time."""
        hidden, epochs = (64, 3) if letter_distance < 0.2 else (min(max(examples // 100, 64), 1024), 5)
        return replace(self, hidden=self.hidden or hidden, epochs=self.epochs or epochs)


@dataclass(frozen=True)
class Method:
    """A line of the table of methods. Its layer is the one that `composers.for_method` finds by its name."""

    settings: Settings = Settings()
    centred: bool = True  # whether the vectors' mean is taken off before composing
    word_matrices: bool = False  # whether a word's own weights are a matrix, and not a mask
    roles: Literal["none", "each", "modifier", "shared"] = "none"  # where a word has weights of its own
    paper_rate: float = 0.02  # Adagrad's, for the paper's training

    @property
    def spells(self) -> bool:
        """Whether it reads letters."""
        return isinstance(self.settings, SpellingSettings)


_SCALARS = Settings(epochs=2, learning_rate=0.02)
_MASKS = WordSettings(table_factor=150)
_MATRICES = WordSettings(epochs=1, batch=128, min_uses=10, max_words=1000, table_factor=5)

METHODS = {
    "head": Method(centred=False),
    "modifier": Method(centred=False),
    "multiply": Method(centred=False),
    "dilation": Method(_SCALARS, centred=False, paper_rate=0.1),
    "addition": Method(centred=False),
    "weighted-addition": Method(_SCALARS, paper_rate=0.1),
    "lexfunc": Method(_MATRICES, word_matrices=True, roles="modifier", paper_rate=0.003),
    "fulladd": Method(),
    "matrix": Method(),
    "fulllex": Method(_MATRICES, word_matrices=True, roles="shared", paper_rate=0.01),
    "addmask": Method(_MASKS, roles="each", paper_rate=0.3),
    "wmask": Method(_MASKS, roles="each", paper_rate=0.03),
    "transweight": Method(TransWeightSettings()),
    "spelling": Method(SpellingSettings()),
    "hybrid": Method(HybridSettings(), roles="each"),
}


def settings_for(method: str, changes: Mapping[str, Any]) -> Any:
    """Return a method's settings with the user's changes. `paper` brings its own defaults for the others."""
    chosen = choose(METHODS, method)
    defaults: Any = chosen.settings
    if override(defaults, changes).paper:
        epochs = 2 if chosen.word_matrices else 15
        defaults = replace(defaults, epochs=epochs, patience=2, batch=100, learning_rate=chosen.paper_rate)
        if chosen.roles != "none":
            defaults = replace(defaults, min_uses=5 if chosen.word_matrices else 1)
    return override(defaults, changes)
