"""The report's pictures, each as SVG text."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, ScalarFormatter

from kerascomp.evaluation.ranks import MAX_RANK


def curves(history: Mapping[str, Sequence[float]], name: str) -> str:
    """Draw one training curve, with its validation curve if there is one."""
    axes = _axes("epoch", name.replace("_", " "))
    keys = {"training": name, "validation": f"val_{name}"}
    series = {label: history[key] for label, key in keys.items() if key in history}
    for values in series.values():
        axes.plot(range(1, len(values) + 1), values, marker="o", markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _svg(axes, list(series))


def ranks(systems: Mapping[str, Sequence[int]]) -> str:
    """Draw the rank plot of Dima 2015: each system's ranks in ascending order. Lower is better."""
    axes = _axes("compounds, best first", "rank of the true vector")
    for values in systems.values():
        ordered = np.sort(np.minimum(values, MAX_RANK))
        axes.plot(np.linspace(0, 1, len(ordered)), ordered, drawstyle="steps-post")
    axes.set(yscale="log", ylim=(0.9, 1.1 * MAX_RANK))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
    return _svg(axes, list(systems))


def histograms(groups: Mapping[str, Sequence[float]]) -> str:
    """Draw how each group's cosines are spread."""
    axes = _axes("cosine", "share of pairs")
    for cosines in groups.values():
        counts, edges = np.histogram(np.clip(cosines, -1, 1), 40, (-1, 1))
        axes.stairs(counts / len(cosines), edges, fill=True, alpha=0.6)
    axes.set_xticks(np.linspace(-1, 1, 5))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _svg(axes, list(groups))


def percentiles(groups: Mapping[str, Sequence[float]]) -> str:
    """Draw each group's cosines, given as ascending percentiles."""
    axes = _axes("words, worst first", "cosine")
    for values in groups.values():
        axes.plot(np.linspace(0, 1, len(values)), values)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes, list(groups))


def acceptance(systems: Mapping[str, tuple[Sequence[float], Sequence[float]]], marks: Sequence[float]) -> str:
    """Draw each system's precision over the share of queries that it accepts, with some precisions marked."""
    axes = _axes("queries accepted, most confident first", "right among them")
    for shares, precisions in systems.values():
        axes.plot([0, *shares], [precisions[0], *precisions], drawstyle="steps-pre")
    axes.hlines(marks, 0, 1, colors="grey", linestyles="dotted")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _svg(axes, list(systems))


def bars(values: Mapping[str, float], name: str) -> str:
    """Draw one score of several systems."""
    axes = _axes(name, "", height=0.9 + 0.35 * len(values))
    axes.bar_label(axes.barh(range(len(values)), list(values.values()), 0.6), fmt="%.3f", padding=3)
    axes.set_yticks(range(len(values)), map(_label, values), parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    return _svg(axes, [])


def _axes(x: str, y: str, height: float = 3) -> Axes:
    # A bare Figure leaves the user's pyplot state and backend alone.
    axes = Figure((4.8, height), layout="constrained").subplots()
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _label(name: str) -> str:
    """The end of a long path tells models apart."""
    return name if len(name) <= 28 else f"…{name[-27:]}"


def _svg(axes: Axes, labels: list[str]) -> str:
    if labels:
        legend = axes.legend([*axes.lines, *axes.patches], map(_label, labels), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    stream = io.StringIO()
    # The browser sets the text, so letters that matplotlib's font lacks do no harm.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kerascomp"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        axes.figure.savefig(stream, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return stream.getvalue()
