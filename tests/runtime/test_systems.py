"""Models under the file rules of macOS, Windows and read-only containers, and across forks."""

import mmap
import os
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import kerascomp
from tests.export_cases import assert_close
from tests.runtime.test_processes import ROOT, run

FORK_DURING_A_SEARCH = """
import os, signal, sys, threading, time, kerascomp
from kerascomp.search.searcher import Searcher
started, start = threading.Event(), Searcher.__init__
Searcher.__init__ = lambda *given: (started.set(), time.sleep(0.3), start(*given))[-1]
model = kerascomp.load(sys.argv[1])
threading.Thread(target=model.search, args=["Musik"]).start()
started.wait()
if not (child := os.fork()):
    signal.alarm(60)
    print(model.search("Kinderwasserstadt Musikschule")[0].id, flush=True)
    os._exit(0)
sys.exit(os.waitpid(child, 0)[1])
"""


@pytest.fixture
def other_systems(tmp_path, monkeypatch):  # in this order, the patches end before the folder is removed
    """As on Windows, an open file cannot be deleted. As on macOS, /dev/fd gives no file of one's own."""
    from ai_edge_litert import interpreter

    unlink, open_graph, is_on = os.unlink, interpreter.Interpreter, [True]

    def unlink_unless_open(path, *, dir_fd=None):
        status = os.stat(path, dir_fd=dir_fd, follow_symlinks=False)
        held = [file.path for file in psutil.Process().open_files() if os.path.exists(file.path)]
        assert not any(os.path.samestat(status, os.stat(name)) for name in held), f"{path} is in use"
        unlink(path, dir_fd=dir_fd)

    def refuse_descriptors(event, arguments):
        assert not (is_on and event == "open" and str(arguments[0]).startswith("/dev/fd"))

    def open_by_name(path=None, **options):
        refuse_descriptors("open", [path])
        return open_graph(path, **options)

    sys.addaudithook(refuse_descriptors)
    monkeypatch.setattr(os, "unlink", unlink_unless_open)
    monkeypatch.setattr(interpreter, "Interpreter", open_by_name)
    yield
    is_on.clear()  # a hook cannot be removed


def test_a_new_step_is_saved_and_opened_under_the_rules_of_other_systems(
    complete_folder, other_systems, tmp_path
):
    model = kerascomp.train_retrofitter(complete_folder, lexicons=[["Tisch", "Tafel"]])
    model.save(tmp_path / "model")
    assert_close(kerascomp.load(tmp_path / "model").embed("Gartensofa"), model.embed("Gartensofa"))


def test_the_first_unknown_word_needs_no_temporary_folder(complete, complete_folder, monkeypatch, tmp_path):
    expected = complete.embed("Gartensofa")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    model = kerascomp.load(complete_folder)
    assert_close(model.embed("Gartensofa"), expected)
    file = model.model.composer.graph.file
    assert isinstance(file.data, mmap.mmap) and "in_memory" not in vars(file)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_child_that_is_forked_during_the_first_search_answers():
    folder = Path(ROOT, "tests/format_2/model")
    done = run(sys.executable, "-c", FORK_DURING_A_SEARCH, folder, PYTHONPATH=str(ROOT))
    assert (done.returncode, done.stdout) == (0, "2\n"), done.stderr
