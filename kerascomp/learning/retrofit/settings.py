"""The table of retrofitting methods and their settings. It needs no TensorFlow.

To add a method, write `train(task, settings) -> Fit` in `methods/` and add a line to `METHODS`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kerascomp.errors import KerascompError
from kerascomp.learning.settings import choose, override, require


@dataclass(frozen=True)
class Settings:
    """The settings of every method. Each subclass adds those of some methods, which `--set` changes."""

    coverage: float = 0.4  # the share of a lexicon's words that must be found, unless it is a general one


@dataclass(frozen=True)
class Sweeps(Settings):
    epochs: int = 10

    def __post_init__(self) -> None:
        require(self, positive="epochs")


@dataclass(frozen=True)
class Counterfit(Sweeps):
    epochs: int = 20
    learning_rate: float = 0.1
    radius: float = 0.2  # words within this distance must not drift apart


@dataclass(frozen=True)
class InBatches(Settings):
    epochs: int = 5  # each has one example for each of the lexicon's words; for attract-repel, each pair
    batch: int = 256
    learning_rate: float = 0.001

    def __post_init__(self) -> None:
        require(self, positive="epochs batch learning_rate")


@dataclass(frozen=True)
class Network(InBatches):
    hidden: int = 768
    depth: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, positive="hidden")


@dataclass(frozen=True)
class Contrastive(Network):
    learning_rate: float = 0.003
    noise: float = 0.35  # on the tower's inputs, as a share of their spread
    temperature: float = 0.07
    antonyms: float = 0.25  # the share of triplets whose negative is an antonym
    offset_epochs: int = 12  # 0 gives the map alone

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, positive="temperature", fractions="antonyms")


@dataclass(frozen=True)
class Triplet(Network):
    epochs: int = 3
    rules: str = "both"  # or one of the paper's ablations: similarity, type
    similarity_margin: float = 0.6
    type_margin: float = 0.05  # the paper has 0.2, chosen on its test set; this one does better on dev pairs
    vsr: float = 0.15
    l2: float = 1e-6
    general: float = 0.5  # the share of rule 1's negatives that are unrelated words instead of antonyms
    residual: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rules not in ("both", "similarity", "type"):
            raise KerascompError(f"setting rules must be both, similarity or type, not {self.rules!r}")


@dataclass(frozen=True)
class AttractRepel(InBatches):
    batch: int = 50
    learning_rate: float = 0.05
    attract_margin: float = 0.6
    repel_margin: float = 0.0


@dataclass(frozen=True)
class ExplRetrofit(Network):
    epochs: int = 1
    batch: int = 100
    hidden: int = 1000
    vsr: float = 0.3
    l2: float = 1e-4
    residual: bool = True


@dataclass(frozen=True)
class AuxGan(Network):
    epochs: int = 2
    hidden: int = 1024
    dropout: float = 0.2
    residual: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, fractions="dropout")


@dataclass(frozen=True)
class Method:
    """A line of the table of methods.

    Attributes:
        name: What `--method` calls it.
        trainer: `module:function` in `methods/`, which is imported when it is used.
        settings: The trainer's settings.
        strength: The default of `--strength`.
        is_careful: Whether it follows a general lexicon only in the senses that the vectors hold, and leaves
            the user's lists to a step of their own. The published methods do neither.
    """

    name: str
    trainer: str
    settings: Settings
    strength: float = 1.0
    is_careful: bool = False


DEFAULT = "contrastive"
METHODS = {
    method.name: method
    for method in (
        Method(DEFAULT, "contrastive:train", Contrastive(), strength=0.72, is_careful=True),
        Method("triplet", "triplet:train", Triplet()),
        Method("faruqui", "sweeps:faruqui", Sweeps()),
        Method("counterfit", "sweeps:counterfit", Counterfit()),
        Method("attract-repel", "attract_repel:train", AttractRepel()),
        Method("explretrofit", "explretrofit:train", ExplRetrofit()),
        Method("auxgan", "auxgan:train", AuxGan()),
        Method("lear", "attract_repel:lear", AttractRepel(batch=128)),
    )
}


def configure(name: str, settings: Mapping[str, Any]) -> Method:
    """Return a method with some of its settings changed.

    Example:
        >>> configure("faruqui", {"epochs": "3"}).settings.epochs
        3
    """
    method = choose(METHODS, name)
    return replace(method, settings=override(method.settings, settings))
