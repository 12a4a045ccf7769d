"""The `distill` job: a new table from a teacher, or a distilled model adapted to more texts."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from kerascomp.errors import KerascompError, log
from kerascomp.io.memory import check_memory
from kerascomp.learning.compose.mining.mine import mine
from kerascomp.learning.distill import fit, word_lists
from kerascomp.learning.distill.fit import Examples
from kerascomp.learning.distill.space import Space, with_parts
from kerascomp.learning.distill.teacher import Teacher
from kerascomp.learning.distill.texts import OWN, general_texts
from kerascomp.model.pooling import distilled_pooling
from kerascomp.model.resizing import append_words
from kerascomp.model.schema import Model, Step
from kerascomp.model.text_rules import MAX_WORD
from kerascomp.runtime.inference import Inference
from kerascomp.runtime.texts import TextEncoder
from kerascomp.vectors.folding import characters_for
from kerascomp.vectors.hashing import is_readable
from kerascomp.vectors.table import Table, unit

MAX_NEW_WORDS = 100_000  # of the user's texts, the most frequent first

_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.1, 1000  # of each kind of text
# The first fit moves a word only as far as holds in any text. The second may learn the user's by heart.
_GENERAL_PENALTY, _OWN_PENALTY = 1.5, 0.15
_SHORTEST_PART = 4  # a teacher cuts words into pieces, so any short piece seems to share their meaning
_COPIES = 4  # of the teacher's vectors, at the peak of the fit

Scores = dict[str, dict[str, Any]]


def distill_table(teacher: Teacher, languages: Sequence[str], count: int, own: list[str], seed: int) -> Model:
    """Return a model without a composer, whose table is distilled from the teacher.

    Args:
        count: How many frequent words each language brings.
        own: The user's passages, in random order.
        seed: For the made-up texts and those held out.
    """
    lists = {language: word_lists.frequent_words(language, count) for language in languages}
    words, texts = word_lists.interleaved(list(lists.values())), general_texts(lists, seed)
    texts |= {OWN: own} if own else {}
    _announce(teacher, len(words), sum(map(len, texts.values())))
    # The user's texts come first, since they are the likeliest to make a teacher fail.
    encoded = {kind: teacher.encode(texts[kind], kind) for kind in reversed(texts)}
    vectors = teacher.encode_words(words)
    space = Space.of(list(encoded.values()), vectors)

    model = Model(Table.of(words, space.words(vectors)), teacher.name, characters=characters_for(words))
    del vectors
    model = replace(model, pooling=distilled_pooling(model), languages=tuple(languages))
    new = _new_words(model, own)
    model = replace(model, table=model.table.extended(new, space.words(teacher.encode_words(new))))
    examples = {kind: Examples(_counts(model, texts[kind]), space.texts(encoded.pop(kind))) for kind in texts}

    log.info(f"Fitting {len(model.table.words):,} words to the teacher's vectors of the texts.")
    rows, word_map, scores = _fit_table(model, examples)
    arrays = {"probes": teacher.probes, "word_map": word_map, **space._asdict()}
    data = {"teacher": teacher.name, "frequent words": len(words), "words of your texts": len(new)}
    data |= {kind: len(some) for kind, some in texts.items()}
    step = Step("distillation", {}, arrays, {"seed": seed, "data": data, "scores": scores})
    return replace(model, table=replace(model.table, vectors=rows), distillation=step)


def check_start(model: Model) -> None:
    """Refuse to adapt a model unless it is as `distill` left it."""
    if not model.distillation:
        raise KerascompError("only a distilled model can be adapted; run distill with --language first")
    later = {"retrofit": model.retrofitters or model.lists, "index": model.index, "shrink": model.shrinking}
    if done := [job for job, steps in later.items() if steps]:
        raise KerascompError(
            f"this model has been through {' and '.join(done)}; adapt the model that distill wrote, and then"
            " run retrofit, index and shrink, in that order"
        )


def adapt(teacher: Teacher, model: Model, own: list[str], seed: int) -> Model:
    """Return a distilled model with the words of more passages, and rows that are fitted to those."""
    step = model.distillation
    assert step
    if not teacher.is_like(step.arrays["probes"]):
        raise KerascompError(
            f"the model was distilled from {step.record['data']['teacher']}, and {teacher.name} gives other"
            " vectors; use the same teacher, or distil a new model"
        )
    space, new = Space(*(step.arrays[name] for name in Space._fields)), _new_words(model, own)
    _announce(teacher, len(new), len(own))
    targets, rows = space.texts(teacher.encode(own, OWN)), model.table.take(model.table.rows)
    directions = unit(space.words(teacher.encode_words(new)) @ step.arrays["word_map"])
    if model.composer:
        directions = with_parts(directions, Inference(model).split(new), rows)
    rare_weight = np.median(np.linalg.norm(rows[model.ranked_count // 2 : model.ranked_count], axis=1))
    grown = append_words(model, new, *[rare_weight * directions] * 2)

    examples = Examples(_counts(grown, own), targets)
    rows, after = _fit_own(grown.table.take(slice(None)), examples)
    scores = {}
    if held := _held_out(examples):
        before = TextEncoder(Inference(model)).embed(own[:held])
        scores[OWN] = _score(held, float(np.vecdot(before, targets[:held]).mean()), after)
    added = {"words of your texts": len(new), OWN: len(own)}
    data = step.record["data"] | {name: step.record["data"].get(name, 0) + n for name, n in added.items()}
    step = replace(step, record={"seed": seed, "data": data, "scores": scores})
    return replace(grown, table=replace(grown.table, vectors=rows), distillation=step)


def _fit_table(model: Model, examples: Mapping[str, Examples]) -> tuple[np.ndarray, np.ndarray, Scores]:
    """Return the fitted rows of a table of directions, the map that they went through, and the scores."""
    words, directions = model.table.words, model.table.take(slice(None))
    ranks = np.arange(len(words)) / len(model.languages) + 1
    held_out = {kind: some.some(slice(held)) for kind, some in examples.items() if (held := _held_out(some))}
    training = {kind: some.some(slice(_held_out(some), None)) for kind, some in examples.items()}
    rows = directions * fit.rank_weights(ranks)[:, None]
    before = {kind: fit.agreement(rows, some) for kind, some in held_out.items()}

    everything = fit.joined(list(training.values()))
    word_map, weights = fit.fit_map_and_weights(directions, ranks, words, everything)
    rows = unit(directions @ word_map)
    wholes, parts = _compounds(model)
    rows[wholes] = with_parts(rows[wholes], parts, rows)
    rows = fit.tempered(fit.with_offsets(rows * weights[:, None], everything, _GENERAL_PENALTY), ranks)

    after = {}
    if OWN in examples:
        rows, after[OWN] = _fit_own(rows, examples[OWN])
    after = {kind: fit.agreement(rows, some) for kind, some in held_out.items()} | after
    scores = {kind: _score(len(some.targets), before[kind], after[kind]) for kind, some in held_out.items()}
    return rows, word_map, scores


def _compounds(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Return the table's compounds [n], and their parts [n, 2]."""
    triples = mine(model.table, model.vocabulary.keys, languages=len(model.languages)).triples
    is_long = np.array([len(word) >= _SHORTEST_PART for word in model.table.words])
    triples = triples[is_long[triples].all(axis=1)]
    return triples[:, 0], triples[:, 1:]


def _fit_own(rows: np.ndarray, examples: Examples) -> tuple[np.ndarray, float]:
    """Fit to all of the user's texts. Also return the agreement of a trial on those that it held out."""
    held, agreement = _held_out(examples), 0.0
    if held:
        trial = fit.with_offsets(rows, examples.some(slice(held, None)), _OWN_PENALTY)
        agreement = fit.agreement(trial, examples.some(slice(held)))
    return fit.with_offsets(rows, examples, _OWN_PENALTY), agreement


def _held_out(examples: Examples) -> int:
    """Return how many of the first texts are held out."""
    return min(int(_HELD_OUT_SHARE * len(examples.targets)), _MAX_HELD_OUT)


def _score(held_out: int, before: float, after: float) -> dict[str, Any]:
    return {"held out": held_out, "agreement before": before, "agreement after": after}


def _announce(teacher: Teacher, words: int, texts: int) -> None:
    size = _COPIES * 4 * teacher.dimension * (words + texts)
    check_memory(size, "fitting the teacher's vectors", "give fewer texts, or lower --limit")
    log.info(f"The teacher encodes {words:,} words and {texts:,} texts.")


def _new_words(model: Model, texts: list[str]) -> list[str]:
    """Return the texts' words that the table lacks, in lower case, the most frequent first."""
    words, counts = TextEncoder(Inference(model)).count(texts)
    uses, forms = Counter[str](), dict[str, str]()
    for word, count, found in zip(words, counts.sum(axis=0), model.vocabulary.find(words), strict=True):
        if found < 0 and len(word) <= MAX_WORD and is_readable(word):
            key = model.vocabulary.fold(word)
            forms.setdefault(key, unicodedata.normalize("NFC", word.replace("İ", "i").lower()))
            uses[key] += count
    if len(uses) > MAX_NEW_WORDS:
        log.warning(f"Of your texts' {len(uses):,} new words, the {MAX_NEW_WORDS:,} most frequent get rows.")
    # Ties go by the alphabet: in the order of their first use, rare words would spell out the texts.
    return [forms[key] for key in sorted(uses, key=lambda key: (-uses[key], key))[:MAX_NEW_WORDS]]


def _counts(model: Model, texts: list[str]) -> sparse.csr_array:
    """Return the factor of each of the table's rows in each text's sum."""
    words, counts = TextEncoder(Inference(model)).count(texts)
    counts.data = 1 + np.log(counts.data)
    found = model.vocabulary.find(words)
    (known,) = np.nonzero(found >= 0)
    entries = np.ones(len(known), np.float32), (known, model.table.rows[found[known]])
    return counts @ sparse.csr_array(entries, (len(words), model.table.row_count))
