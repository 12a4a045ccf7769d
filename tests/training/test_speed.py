"""The benchmarks run and measure what they say. How fast things are is for an idle machine to tell."""

import re
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from training import scaling
from training.classifier import with_typos
from training.measuring import Cost, cost_of, in_new_process
from training.speed import bench, texts
from training.speed.__main__ import GROUPS, main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")


def test_a_peak_is_seen_after_its_memory_is_freed():
    np.ones(300_000_000, np.uint8)  # an earlier, higher peak must not count
    assert cost_of(lambda: np.ones(100_000_000, np.uint8).sum()).peak == pytest.approx(1e8, rel=0.1)


def test_reading_peaks_below_one_and_a_half_tables(tmp_path):
    size = scaling.write_files(tmp_path, 30_000, 300)
    text = tmp_path / "vectors.txt"
    text.write_bytes(text.read_bytes().split(b"\n", 1)[1])  # without a header, the table has to grow
    for stage in (scaling.read_text, scaling.read_binary):
        assert 0.9 * size < in_new_process(stage, tmp_path).peak < 1.5 * size


def test_the_benchmark_prints_the_peers_time_over_ours(complete_folder):
    result = CliRunner().invoke(main, [str(complete_folder), "--only", "ranks", "--size", "small"])
    ((ours, theirs, ratio),) = re.findall(r"(\S+) ms .* (\S+) ms +(\S+)×  \(clock", result.output)
    assert float(ratio) == pytest.approx(float(theirs) / float(ours), rel=0.01)


def test_every_group_of_the_folder_can_be_chosen():
    files = Path(bench.__file__).parent.glob("*.py")
    assert {file.stem for file in files if "\ndef measure(" in file.read_text("utf-8")} == set(GROUPS)


def test_a_row_says_whether_it_meets_its_target():
    slow, fast = Cost(3, 8, 0), Cost(1, 2, 0)
    assert bench.versus("work", "peer", fast, slow, 4).endswith(" 4.000×  (clock   3.000×)  meets 4×")
    assert bench.versus("work", "peer", slow, fast, 0.5).endswith("MISSES 0.5×")


def test_both_sides_answer_every_call_and_get_their_own_median(monkeypatch):
    clock, asked = [0.0], {1: [], 10: []}
    monkeypatch.setattr(
        texts, "time", SimpleNamespace(perf_counter=lambda: clock[0], process_time=lambda: clock[0] / 2)
    )

    def embed(price, call):
        clock[0] += price * len(call)
        asked[price].append(len(call))

    calls = [["text"] * size for size in (2, 3, 4, 5, 600)]
    assert texts.median_costs(calls, partial(embed, 1), partial(embed, 10)) == (
        Cost(4, 2, 0),
        Cost(40, 20, 0),
    )
    assert asked[1] == asked[10]
    assert sorted(size for size in asked[1] if size > 1) == [2, 3, 4, 5, 600]


def test_a_query_counts_as_known_only_if_the_table_has_all_its_words(composed):
    queries = ["das SOFA!", "das Gartensofa", "Sofa RTX3080"]
    assert texts.split_by_coverage(composed, queries) == (queries[:1], queries[1:])


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_share_of_the_long_words_get_a_typo(share):
    words = np.array([text.split() for text in with_typos(["my transfer"] * 400, share)])
    assert (words[:, 0] == "my").all()
    assert np.mean(words[:, 1] != "transfer") == pytest.approx(share, abs=0.1)  # an edit may change nothing
