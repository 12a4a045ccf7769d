"""The runtime in fresh processes: threads, forks, web workers, Keras settings and the slim install."""

import json
import os
import re
import runpy
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

import kerascomp
from tests.export_cases import EXAMPLES, assert_close

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "tests/format_1"
WORDS = ["Haus", "Gartenkühlschrank", "Personenauto", "RTX3080"]
TEXT = "rotes Gartensofa"

THREADS = """
import json, sys, kerascomp
from concurrent.futures import ThreadPoolExecutor
model, words, text = kerascomp.load(sys.argv[1]), sys.argv[3:], sys.argv[2]
with ThreadPoolExecutor(8) as pool:
    jobs = [pool.submit(*call) for call in [(model.embed_texts, text), (model.embed, words)] * 4]
    print(json.dumps([job.result().tolist() for job in jobs]))
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
FORK = """
import json, multiprocessing, sys, kerascomp
model, words = kerascomp.load(sys.argv[1]), sys.argv[2:]
model.embed("Kinderwasserstadt")
def ask(words):
    return model.embed(words).tolist()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(json.dumps(pool.apply(ask, [words])))
"""


def run(python, *arguments, **variables):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("TF_", "PYTHON"))
    }
    options = {"capture_output": True, "text": True, "timeout": 300}
    return subprocess.run([python, *arguments], env=environment | variables, **options)


def test_threads_answer_quietly_from_a_cold_start_whatever_keras_is_set_to(complete, complete_folder):
    arguments = ["-c", THREADS, complete_folder, TEXT, *WORDS]
    done = run(sys.executable, *arguments, KERAS_BACKEND="jax", PYTHONPATH=str(ROOT))
    assert done.stderr == ""
    answers = json.loads(done.stdout)
    assert_close(answers[1::2], [complete.embed(WORDS)] * 4)
    assert_close(answers[::2], [complete.embed_texts(TEXT)] * 4)


def test_a_folder_of_format_1_answers_quietly_after_a_fork():
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    done = run(sys.executable, "-c", FORK, FORMAT_1 / "model", *expected["words"], PYTHONPATH=str(ROOT))
    assert done.stderr == ""
    assert_close(json.loads(done.stdout), expected["vectors"])


def test_the_layers_name_the_back_end_that_they_need():
    done = run(sys.executable, "-c", "import kerascomp.layers", KERAS_BACKEND="jax", PYTHONPATH=str(ROOT))
    assert "need Keras' tensorflow back end, not jax" in done.stderr.splitlines()[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the workers' mappings")
def test_preloaded_web_workers_answer_from_one_copy_of_the_weights(complete, complete_folder, tmp_path):
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/words?"
    words = [f"Garten{word.lower()}" for word in ("Sofa", "Lampe", "Schrank", "Teppich")] * 8
    command = [sys.executable, "-m", "gunicorn", "--preload", "-w", "4", "-b", f"fd://{listener.fileno()}"]
    paths = f"{ROOT}{os.pathsep}{EXAMPLES / 'slim'}"
    environment = os.environ | {
        "KERASCOMP_MODEL": str(complete_folder),
        "PYTHONPATH": paths,
        "HOME": str(tmp_path),
    }

    def ask(word):
        return json.load(build_opener(ProxyHandler({})).open(address + urlencode({"q": word}), timeout=60))[0]

    with (
        listener,
        psutil.Popen([*command, "app:application"], env=environment, pass_fds=[listener.fileno()]) as server,
    ):
        try:
            with ThreadPoolExecutor(8) as pool:
                assert_close(list(pool.map(ask, words)), complete.embed(words))
            mappings = [m for worker in server.children() for m in worker.memory_maps()]
        finally:
            server.terminate()
    weights = [m for m in mappings if m.path.endswith(("vectors.npy", "graph.tflite"))]
    assert any(m.rss for m in weights) and not any(m.anonymous for m in weights)


def test_the_web_service_searches(tmp_path, monkeypatch):
    kerascomp.build_index("sample:de", {"17": "Couch, grau", "18": "Fahrrad"}).save(tmp_path / "shop")
    monkeypatch.setenv("KERASCOMP_MODEL", str(tmp_path / "shop"))
    application = runpy.run_path(EXAMPLES / "slim/app.py")["application"]
    (body,) = application({"PATH_INFO": "/search", "QUERY_STRING": "q=sofa&q="}, lambda *_: None)
    hits, none = json.loads(body)
    assert (hits[0]["id"], hits[0]["text"], none) == ("17", "Couch, grau", [])


@pytest.fixture
def slim(need, tmp_path, monkeypatch):
    """Runs the command of the slim install that .ci/run makes, far from the checkout."""
    folder = os.environ.get("KERASCOMP_SLIM")
    need(folder, "KERASCOMP_SLIM, an environment with the slim install")
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run(Path(folder, "bin/kerascomp"), *arguments)


def test_the_slim_install_answers_unknown_words(slim, complete, complete_folder):
    done = slim("embed", complete_folder, "Gartenkühlschrank", "--json")
    assert done.stderr == ""
    assert_close(json.loads(done.stdout)["vector"], complete.embed("Gartenkühlschrank"))
    assert slim("export", complete_folder, "--to", "word2vec-binary", "-o", "vectors.bin").returncode == 0


def test_the_slim_install_matches_a_table(slim, complete_folder):
    Path("shop.csv").write_text("id,text\n17,Kühlschrank\n18,Fahrrad\n", "utf-8")
    Path("rows.txt").write_text("Gartenkühlschrank\n", "utf-8")
    assert slim("index", complete_folder, "shop.csv", "-o", "shop").returncode == 0
    assert slim("match", "shop", "rows.txt", "-o", "matched.csv").returncode == 0
    assert ",17,Kühlschrank," in Path("matched.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments, advice",
    [
        (["compose", "sample:de", "-o", "model"], "pip install"),
        (["retrofit", "sample:en", "-o", "model"], "pip install"),
        (["export", "sample:de", "--to", "tflite", "-o", "device"], "pip install"),
        (["embed", FORMAT_1 / "model", "Wasserhaus"], "upgrade it"),
    ],
)
def test_the_slim_install_says_in_one_line_what_else_a_job_needs(slim, arguments, advice):
    done = slim(*arguments)
    assert done.returncode == 1 and advice in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr


def test_the_slim_requirements_are_among_the_full_ones():
    slim = re.findall(r"(?m)^\w\S+", (EXAMPLES / "slim/requirements.txt").read_text())
    assert slim and set(slim) <= set((ROOT / "setup.cfg").read_text().split())
