"""report.html: one file with its pictures inside, which needs no network and runs no script."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import jinja2

from kerascomp.evaluation.results import Result, cell, score_rows
from kerascomp.model.schema import SINGLE_STEPS, Model, Step

Picture = tuple[str, str]  # a caption, and SVG text

_RANKS = "Ranks of the true vectors, as in Dima 2015; lower is better"
_NOTES = {
    "Composer": "On held-out words.",
    "Retrofitter": "Held-out pairs were not trained on. Your own lists have none, so their scores show only"
    " the training fit. A frequent word is displaced if half of its ten nearest words were not among its 500"
    " nearest before.",
    "Index": "The mean reciprocal rank of held-out queries or names.",
    "Shrinking": "Against the full model, on a sample of each kind of word. Unknown words are made-up"
    " compounds.",
}
# A score is explained only where the table shows it.
_SCORE_NOTES = {
    "distance": "Distance is the mean of 1 − cosine to the true vector.",
    "first": "First is the share of predictions that are nearer to the true vector than to any other"
    " frequent word.",
    "neighbours kept": "Neighbours kept is the share of a word's ten nearest frequent words that stayed.",
}
_HEADLINES = {"similarity": "spearman", "entailment": "accuracy", "retrieval": "mrr"}


def model_report(model: Model, facts: dict[str, Any], examples: list[dict[str, Any]]) -> str:
    """Return the page that shows how a model was made. Without matplotlib it has no plots.

    Args:
        model: Each of its steps that has a record gets a section.
        facts: The model's description.
        examples: The composer's: each a `word`, its `parts` and its `neighbours`.
    """
    table = {name: value for name, value in facts.items() if isinstance(value, str | int)}
    steps = [("Composer", model.composer), *(("Retrofitter", step) for step in model.retrofitters)]
    steps += [(name.capitalize(), getattr(model, name)) for name in SINGLE_STEPS if name != "composer"]
    sections = [
        _step(role, step, examples if role == "Composer" else step.record.get("examples", []))
        for role, step in steps
        if step and step.record
    ]
    return _render("Model report", [{"title": "Table", "facts": table}, *sections])


def evaluation_report(results: Sequence[Result]) -> str:
    """Return the page that shows the results of `evaluate`."""
    sections = [
        {
            "title": f"{result.task.capitalize()}: {result.data}",
            "scores": score_rows(result.scores),
            "tests": result.test_lines(),
            "pictures": _drawn(_result_pictures(result)),
        }
        for result in results
    ]
    return _render("Evaluation report", sections)


def _step(role: str, step: Step, examples: list[dict[str, Any]]) -> dict[str, Any]:
    record = step.record
    settings = ({"seed": record["seed"]} if "seed" in record else {}) | record.get("settings", {})
    shown = {name for row in record.get("scores", {}).values() for name in row}
    notes = [_NOTES.get(role, ""), *(note for name, note in _SCORE_NOTES.items() if name in shown)]
    return {
        "title": role if step.method == role.lower() else f"{role}: {step.method}",
        "facts": record.get("data"),
        "scores": score_rows(record["scores"]) if record.get("scores") else None,
        "note": " ".join(notes),
        "pictures": _drawn(_step_pictures(record)),
        "examples": examples,
        "settings": {name: str(value) for name, value in settings.items()},  # not rounded
    }


def _drawn(pictures: Iterator[Picture]) -> list[Picture]:
    return list(pictures) if find_spec("matplotlib") else []  # the slim install has none


def _step_pictures(record: dict[str, Any]) -> Iterator[Picture]:
    from kerascomp.evaluation import plots

    for moment in ("before", "after"):
        groups = {kind: cosines[moment] for kind, cosines in record.get("histograms", {}).items()}
        if groups := {kind: cosines for kind, cosines in groups.items() if len(cosines)}:
            yield f"Cosines of {' and '.join(groups)} {moment} retrofitting", plots.histograms(groups)
    if record.get("ranks"):
        yield _RANKS, plots.ranks(record["ranks"])
    if record.get("cosines"):
        yield "Cosine to the full model's vectors", plots.percentiles(record["cosines"])
    history = record.get("history", {})
    for name in dict.fromkeys(name.removeprefix("val_") for name, values in history.items() if values):
        yield f"Training curve: {name.replace('_', ' ')}", plots.curves(history, name)


def _result_pictures(result: Result) -> Iterator[Picture]:
    from kerascomp.evaluation import plots

    if result.ranks:
        yield _RANKS, plots.ranks(result.ranks)
    if result.acceptance:
        from kerascomp.evaluation.acceptance import PRECISIONS

        yield "Precision of the first hits above a threshold", plots.acceptance(result.acceptance, PRECISIONS)
    name = _HEADLINES.get(result.task, "")
    if values := {system: row[name] for system, row in result.scores.items() if row.get(name) is not None}:
        yield f"Each source's {name}; higher is better", plots.bars(values, name)


def _render(title: str, sections: list[dict[str, Any]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kerascomp.evaluation", "."), autoescape=True, trim_blocks=True
    )
    environment.filters |= {"cell": cell, "base64": lambda text: b64encode(text.encode()).decode()}
    return environment.get_template("report.html").render(title=title, sections=sections)
