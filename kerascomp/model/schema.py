"""Everything that an embedder consists of, as plain data."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any

import numpy as np

from kerascomp.model.files import Content
from kerascomp.model.step_graph import Place, StepGraph, map_weights
from kerascomp.vectors.folding import default_characters
from kerascomp.vectors.quantised import Matrix, some_rows
from kerascomp.vectors.table import Table
from kerascomp.vectors.vocabulary import Case, Vocabulary

# Where a vector came from. Layers return an index into this tuple.
SOURCES = ("missing", "known", "composed", "spelled")
MISSING, KNOWN, COMPOSED, SPELLED = range(4)

# The fields of `Model` that hold one step or none. Each has a subfolder of that name in a model folder.
SINGLE_STEPS = ("distillation", "composer", "lists", "pooling", "index", "shrinking")

# The method of a shrunk model's last retrofitter, which only hands out rows that earlier ones have moved.
STORED = "stored"


@dataclass(frozen=True, eq=False)
class Step:
    """What one job added to a model. To change a step, make a new one with `dataclasses.replace`.

    Attributes:
        method: The name of the method that made it.
        config: Settings that rebuild its layers, as plain JSON values.
        arrays: Its weights by name. Those of a saved model are memory-mapped and read-only.
        record: Notes for people: `settings`, `seed`, `data` (what it learned from), `history` (a list of
            values for each curve), `scores` and `examples`. They never affect an answer.
        graph: A composer's or retrofitter's layers, once they have been converted for LiteRT.
    """

    method: str
    config: dict[str, Any]
    arrays: dict[str, np.ndarray]
    record: dict[str, Any]
    graph: StepGraph | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a converted step's weights once, within its graph."""
        if not (graph := self.current_graph):
            return Step, (self.method, self.config, self.arrays, self.record)
        others = {name: array for name, array in self.arrays.items() if name not in graph.places}
        return with_graph, (Step(self.method, self.config, others, self.record), graph.file, graph.places)

    @property
    def current_graph(self) -> StepGraph | None:
        """The graph, unless it was converted from other settings or weights than the step has now."""
        return self.graph if self.graph and self.graph.matches(self.config, self.arrays) else None

    def attach(self, file: Content, places: dict[str, Place]) -> StepGraph:
        """Remember the step's converted layers, which answer as the step did before, and return them."""
        graph = StepGraph(file, places, copy.deepcopy(self.config), dict(self.arrays))
        object.__setattr__(self, "graph", graph)
        return graph


def with_graph(step: Step, file: Content, places: dict[str, Place]) -> Step:
    """Return a step that has this graph, and the weights in it besides its own."""
    step = replace(step, arrays=step.arrays | map_weights(file, places))
    step.attach(file, places)
    return step


@dataclass(frozen=True, eq=False)
class Model:
    """A table of word vectors, its lookup rule, and the steps that jobs have added.

    Attributes:
        table: The words and their vectors in the original space, where the composer works.
        origin: The name of the table's source.
        case: Whether a word's exact form or its most frequent one answers.
        characters: The table that folds case and accents.
        composer: Gives vectors to the words that the table lacks.
        retrofitters: Move all vectors, one after the other.
        retrofitted: The table's rows after every retrofitter.
        lists: The user's own lists of synonyms and of words to keep apart.
        pooling: Turns a text's word vectors into one. Without it, the table alone decides how.
        index: A catalogue, prepared for search.
        shrinking: What `shrink` kept, and what that cost.
        distillation: How the table was distilled, and what adapting it to more texts needs.
        appended: How many of the table's last words came after the composer, from lists or texts.
        languages: The codes of the table's languages, if the user has named them.
    """

    table: Table
    origin: str = ""
    case: Case = "exact"
    characters: dict[int, str] = field(default_factory=default_characters)
    composer: Step | None = None
    retrofitters: tuple[Step, ...] = ()
    retrofitted: Matrix | None = None
    lists: Step | None = None
    pooling: Step | None = None
    index: Step | None = None
    shrinking: Step | None = None
    distillation: Step | None = None
    appended: int = 0
    languages: tuple[str, ...] = ()

    @cached_property
    def final_table(self) -> Table:
        """The table after every retrofitter, which answers for known words."""
        if self.retrofitted is None:
            return self.table
        return replace(self.table, vectors=some_rows(self.retrofitted, slice(self.table.row_count)))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The lookup rule over the table's words."""
        rare = self.composer.arrays["misspelled"] if self.composer else np.empty(0, int)
        misspelled = rare[rare < self.ranked_count].tolist()
        return Vocabulary(self.table.words, self.case, self.characters, frozenset(misspelled))

    def with_vocabulary(self, vocabulary: Vocabulary) -> Model:
        """Return the model with a ready lookup of its own words, which takes seconds to build.

        `replace` does not pass it on, since the result may have other words.
        """
        changed = replace(self, case=vocabulary.case)
        vars(changed)["vocabulary"] = vocabulary
        return changed

    @property
    def ranked_count(self) -> int:
        """How many of the table's words are in order of frequency, and may be a compound's parts."""
        return len(self.table.words) - self.appended

    @property
    def steps(self) -> dict[str, Step]:
        """Every step that the model has, by the name of its subfolder."""
        singles = {name: step for name in SINGLE_STEPS if (step := getattr(self, name))}
        return singles | {f"retrofitter-{number}": step for number, step in enumerate(self.retrofitters, 1)}


def once_per_model[Result](compute: Callable[[Model], Result]) -> Callable[[Model], Result]:
    """Keep a function's result on the model, under the function's name, as `cached_property` would."""

    @wraps(compute)
    def remembered(model: Model) -> Result:
        if compute.__name__ not in vars(model):
            vars(model)[compute.__name__] = compute(model)
        return vars(model)[compute.__name__]

    return remembered
