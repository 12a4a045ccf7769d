"""Nearest neighbours, from a cold start and in bulk, against gensim."""

import subprocess
import sys
from functools import partial

from gensim.models import KeyedVectors

import kerascomp
from training.measuring import typical_cost
from training.speed.bench import Bench, Lines, Size, gensim_name, require, scaled, versus

_QUERIES = 1000
_THEIRS = (
    "import sys; from gensim.models import KeyedVectors\n"
    "print(KeyedVectors.load_word2vec_format(sys.argv[1], binary=True).most_similar(sys.argv[2]))"
)


def measure(bench: Bench, size: Size) -> Lines:
    folder, file = bench.folder(size), bench.binary_file(size)
    embedder = kerascomp.load(folder)
    words = [word for word in embedder.words[:5000] if word.isalpha()][-_QUERIES:]
    among = f"{len(embedder.words):,} words"

    ours = typical_cost(partial(_run, "-m", "kerascomp", "similar", str(folder), words[0]))
    theirs = typical_cost(partial(_run, "-c", _THEIRS, str(file), words[0]))
    yield versus(f"a whole process for one word's neighbours, {among}", "gensim", ours, theirs, 2)

    keyed = KeyedVectors.load_word2vec_format(file, binary=True)
    nearest = embedder.most_similar(words[0])[0][0]
    require(nearest in dict(keyed.most_similar(words[0])), "the nearest neighbour")
    ours = typical_cost(lambda: embedder.most_similar(words))
    share = bench.peer_share(size)
    theirs = scaled(typical_cost(lambda: [keyed.most_similar(word) for word in words[::share]]), share)
    yield versus(f"neighbours of {len(words):,} words, {among}", gensim_name(share), ours, theirs, 5)


def _run(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
