import errno
import os
import signal
import struct
import subprocess
import sys

import pytest

from kerascomp.errors import KerascompError
from kerascomp.io import outputs
from kerascomp.io.outputs import add_version, check_output, replacing


def write_folder(path, text, overwrite=False):
    with replacing(path, overwrite=overwrite) as folder:
        (folder / "inner").mkdir(parents=True)
        (folder / "inner" / f"{text}.txt").write_text(text)


def contents(folder):
    return [file.name for file in (folder / "inner").iterdir()]


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "new" / "deeper" / "out.txt"
    with replacing(path, overwrite=False) as temporary:
        temporary.write_text("whole")
        assert not path.exists()
    assert path.read_text() == "whole"
    assert os.listdir(tmp_path) == ["new"]


@pytest.mark.parametrize("can_swap", [True, False])
def test_our_own_folder_is_replaced_only_on_request(tmp_path, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr(outputs, "_swap", lambda *paths: False)
    write_folder(tmp_path / "model", "old")
    with pytest.raises(KerascompError, match="--overwrite"):
        write_folder(tmp_path / "model", "new")
    write_folder(tmp_path / "model", "new", overwrite=True)
    assert contents(tmp_path / "model") == ["new.txt"]
    assert os.listdir(tmp_path) == ["model"]


def test_an_empty_folder_needs_no_overwrite(tmp_path):
    (tmp_path / "model").mkdir()
    write_folder(tmp_path / "model", "new")
    assert contents(tmp_path / "model") == ["new.txt"]


@pytest.mark.parametrize("is_ours", [True, False])
def test_overwrite_never_deletes_the_users_files(tmp_path, is_ours):
    folder = tmp_path / "model"
    write_folder(folder, "old") if is_ours else (folder / "inner").mkdir(parents=True)
    (folder / "inner" / "thesis.tex").write_text("years of work")
    with pytest.raises(KerascompError, match="inner/thesis.tex"):
        write_folder(folder, "new", overwrite=True)
    assert (folder / "inner" / "thesis.tex").read_text() == "years of work"


def test_a_file_that_appears_during_the_work_survives(tmp_path):
    path = tmp_path / "out.txt"
    with pytest.raises(KerascompError, match="already exists"), replacing(path, overwrite=False) as temporary:
        temporary.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


@pytest.mark.parametrize("output", ["model", "model/inner", "model/inner/old.txt", "link"])
def test_an_input_is_never_the_output(tmp_path, output):
    write_folder(tmp_path / "model", "old")
    (tmp_path / "link").symlink_to(tmp_path / "model")
    with pytest.raises(KerascompError, match="would replace the input"):
        check_output(tmp_path / output, overwrite=True, inputs=["sample:de", tmp_path / "model" / "inner"])


def test_unwritable_paths_are_refused_early(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for path, cause in [
        (tmp_path / "file" / "model", "cannot be written"),
        (tmp_path / ("x" * 300), "cannot be written"),
        (tmp_path / "pipe", "neither a file nor a folder"),
        (".", "in use"),
    ]:
        with pytest.raises(KerascompError, match=cause):
            check_output(path, overwrite=True)


@pytest.mark.parametrize(
    "fault, raised",
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), KerascompError)],
)
def test_a_fault_leaves_the_earlier_output_and_nothing_else(tmp_path, fault, raised):
    write_folder(tmp_path / "model", "old")
    with pytest.raises(raised), replacing(tmp_path / "model", overwrite=True) as folder:
        folder.mkdir()
        (folder / "half").write_text("half")
        raise fault
    assert contents(tmp_path / "model") == ["old.txt"]
    assert os.listdir(tmp_path) == ["model"]


def test_an_interrupt_between_two_renames_restores_the_earlier_output(tmp_path, monkeypatch):
    write_folder(tmp_path / "model", "old")
    rename = os.rename

    def interrupted(source, target):
        if source.name == target.name:
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(outputs, "_swap", lambda *paths: False)
    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "model", "new", overwrite=True)
    assert contents(tmp_path / "model") == ["old.txt"]


def test_a_kill_leaves_the_earlier_output(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    script = (
        "import os, signal, sys; from kerascomp.io.outputs import replacing\n"
        "with replacing(sys.argv[1], overwrite=True) as file:\n"
        "    file.write_text('half'); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old"


def mode(path):
    return path.stat().st_mode & 0o7777


def write_file(path, overwrite=True):
    with replacing(path, overwrite=overwrite) as file:
        file.write_text("new")


@pytest.mark.parametrize("wanted", [0o600, 0o640, 0o664, 0o400])
def test_an_overwritten_file_keeps_its_mode(tmp_path, command, wanted):
    (tmp_path / "out").touch()
    (tmp_path / "out").chmod(wanted)
    assert command("embed", "sample:en", "sofa", "-o", tmp_path / "out", "--overwrite").status == 0
    assert mode(tmp_path / "out") == wanted and (tmp_path / "out").read_text().startswith("1 300")


def test_a_folder_and_its_files_keep_their_modes(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir(0o700)
    write_folder(folder, "old")
    assert mode(folder) == 0o700
    (folder / "inner").chmod(0o750)
    (folder / "inner" / "old.txt").chmod(0o600)
    write_folder(folder, "new", overwrite=True)
    assert [mode(folder), mode(folder / "inner"), mode(folder / "inner" / "new.txt")] == [0o700, 0o750, 0o600]


def test_protection_passes_between_a_file_and_a_folder(tmp_path):
    (tmp_path / "out").touch(0o600)
    write_folder(tmp_path / "out", "new", overwrite=True)
    assert mode(tmp_path / "out") == 0o700
    write_file(tmp_path / "out")
    assert mode(tmp_path / "out") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_owner_and_group_stay(tmp_path):
    (tmp_path / "out").touch(0o640)
    os.chown(tmp_path / "out", 1234, 5678)
    write_file(tmp_path / "out")
    assert ((tmp_path / "out").stat().st_uid, (tmp_path / "out").stat().st_gid) == (1234, 5678)


def test_an_access_list_stays(tmp_path):
    # The owner reads and writes, one more user reads, and the group does not, though the mode says 640.
    entries = [(1, 6, -1), (2, 4, os.getuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    (tmp_path / "out").touch()
    try:
        os.setxattr(tmp_path / "out", "system.posix_acl_access", access)
    except AttributeError, OSError:
        pytest.skip("this file system has no access lists")
    write_file(tmp_path / "out")
    assert os.getxattr(tmp_path / "out", "system.posix_acl_access") == access


def test_a_file_on_standard_input_is_never_the_output(tmp_path, command, monkeypatch):
    words = tmp_path / "words.txt"
    words.write_text("sofa\n")
    with words.open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        result = command("embed", "sample:en", "--words", "-", "-o", words, "--overwrite")
    assert "would replace the input" in result.err and words.read_text() == "sofa\n"


def test_a_version_that_was_taken_during_the_work_is_passed_over(tmp_path):
    def slow(folder):
        folder.mkdir()
        (folder / "slow").touch()
        assert add_version(tmp_path / "served", os.mkdir).name == "1"

    assert add_version(tmp_path / "served", slow) == tmp_path / "served" / "2"
    assert (tmp_path / "served" / "2" / "slow").exists() and os.listdir(tmp_path) == ["served"]


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_hang_up_or_a_polite_kill_leaves_nothing(tmp_path, number):
    script = (
        "import signal, sys; from kerascomp.io.outputs import replacing\n"
        f"signal.signal({number:d}, signal.SIG_DFL)\n"
        "with replacing(sys.argv[1], overwrite=True) as file:\n"
        f"    file.write_text('half'); signal.raise_signal({number:d})"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out"]).returncode == -number
    assert os.listdir(tmp_path) == []
