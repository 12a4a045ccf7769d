"""Runs the manual's examples: its `python` blocks, and the `$ kerascomp` lines of its `console` blocks."""

import re
import shlex
import shutil
from importlib.util import find_spec
from inspect import signature
from pathlib import Path

import click
import pytest

import kerascomp
from kerascomp.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("export/*.md"))]


SCORE = r"(-?\d*\.\d+)"


def blocks(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def composed_once(request, monkeypatch):
    """Many pages start from the German sample with the default composer, which one training serves."""
    train = kerascomp.train_composer
    defaults = {name: parameter.default for name, parameter in signature(train).parameters.items()}

    def shared(source, **options):
        if source == "sample:de" and all(
            not value or value == defaults.get(n) for n, value in options.items()
        ):
            return request.getfixturevalue("composed")
        return train(source, **options)

    monkeypatch.setattr(kerascomp, "train_composer", shared, raising=False)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_examples_run_and_print_what_is_shown(page, command, composed_once, need, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "__main__"}
    for language, text in blocks(page):
        if language == "python":
            need("gensim" not in text or find_spec("gensim"), "gensim")
            exec(compile(text, name(page), "exec"), variables)
            continue
        for line, shown in re.findall(
            r"^\$ kerascomp (.*)\n((?:[^$].*\n)*)", text.replace("\\\n", " "), re.M
        ):
            result = command(*shlex.split(line, comments=True))
            assert result.status == 0, f"{line}\n{result.err}"
            assert not shown or is_shown(result.out, shown) or is_shown(result.err + result.out, shown), (
                f"{line} printed:\n{result.err}{result.out}"
            )


def is_shown(printed, shown):
    """Training differs a little between processors, so scores may too. Words may not, and `...` skips any."""
    pieces = re.split(SCORE, " ".join(shown.split()))
    words = [re.sub(r"(\\ )?(\\\.){3}(\\ )?", ".*", re.escape(piece)) for piece in pieces[::2]]
    found = re.fullmatch(SCORE.join(words), " ".join(printed.split()))
    expected = pytest.approx(list(map(float, pieces[1::2])), abs=0.05, rel=0.05)
    return bool(found) and list(map(float, found.groups())) == expected


@pytest.mark.parametrize(
    "shown, is_right",
    [
        ("sofa\n 0.81 Couch\n 0.40 Tisch", True),
        ("sofa\n 0.81 Couch\n ...", True),
        ("...\n 0.41 Tisch", True),
        ("sofa\n 0.81 Couch", False),
        ("sofa\n 0.61 Couch\n ...", False),
        ("sofa\n 0.81 Stuhl\n ...", False),
    ],
)
def test_only_scores_may_differ_from_what_is_shown(shown, is_right):
    assert is_shown("sofa\n  0.800  Couch\n  0.400  Tisch\n", shown) == is_right


def test_the_readme_shows_the_output_of_its_first_command():
    text = (ROOT / "README.md").read_text("utf-8")
    steps = re.findall(r"&& (kerascomp [^&\n]*[^&\s])", text)
    assert steps and all(f"$ {step}\n" in text for step in steps)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_option():
    page = (ROOT / "docs/reference/cli.md").read_text("utf-8")
    options = [p for command in cli.commands.values() for p in command.params if isinstance(p, click.Option)]
    assert [option.opts for option in options if not any(f"`{flag}" in page for flag in option.opts)] == []
