"""Scores the example classifier on banking, as written and with typos, beside stock Keras and letter TF-IDF.

DATA is the folder of public benchmark files. The first of every three queries served to choose the example's
settings, so the other two are scored.
"""

import re
import runpy
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

import click
import keras
import numpy as np
import tensorflow as tf
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import kerascomp
from kerascomp.exporters.tflite_caller import Caller
from kerascomp.layers import TextEmbedding
from training.misspelling import misspell
from training.recipes import print_markdown
from training.speed import peers
from training.speed.serving import open_savedmodel
from training.speed.texts import median_costs, read_column

Predict = Callable[[list[str]], np.ndarray]  # from texts to a score for each class

_EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "export" / "keras_classifier.py"))
_LONG_WORD = re.compile(r"[A-Za-z]{4,}")
_TIMED = 300  # queries


def with_typos(texts: list[str], share: float) -> list[str]:
    """Give one random edit to this share of the words that have four letters or more."""
    random = np.random.default_rng(0)

    def mistype(word: re.Match) -> str:
        seed = int(random.integers(2**31))
        return misspell([word[0]], two_edits=0, seed=seed)[0] if random.random() < share else word[0]

    return [_LONG_WORD.sub(mistype, text) for text in texts]


def stock_keras(texts: list[str], targets: np.ndarray) -> Predict:
    """`TextVectorization`, an `Embedding` that starts at random, and a mean, on the example's texts."""
    texts, targets = _EXAMPLE["filled_up"](texts, targets)
    words = keras.layers.TextVectorization()
    words.adapt(tf.constant(texts))
    layers = [
        keras.layers.Embedding(words.vocabulary_size(), 300, mask_zero=True),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(int(targets.max()) + 1, "softmax"),
    ]
    model, ids = keras.Sequential(layers), words(tf.constant(texts)).numpy()
    model.compile(keras.optimizers.Adam(0.005), "sparse_categorical_crossentropy")
    model.fit(ids[ids.any(axis=1)], targets[ids.any(axis=1)], batch_size=128, epochs=3, verbose=0)
    return lambda queries: model(words(tf.constant(queries))).numpy()


def letter_tf_idf(texts: list[str], targets: np.ndarray) -> Predict:
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(letters, LogisticRegression(alpha=0.01)).fit(texts, targets).predict_proba


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("models", nargs=-1)
@click.option("--ship", is_flag=True, help="Also export each classifier, and measure its files.")
@click.option("--baselines/--no-baselines", default=True)
def main(data: Path, models: tuple[str, ...], ship: bool, baselines: bool) -> None:
    catalogue, asked = (data / "search" / "banking" / name for name in ("catalogue.tsv", "queries.tsv"))
    texts, (labels, targets) = (
        read_column(catalogue, "text"),
        np.unique(read_column(catalogue, "id"), return_inverse=True),
    )
    queries, expected = read_column(asked, "query"), np.searchsorted(labels, read_column(asked, "id"))
    del queries[::3]
    expected, versions = (
        np.delete(expected, np.s_[::3]),
        [with_typos(queries, share) for share in (0, 0.5, 1)],
    )
    rows = [["", "accuracy", "half mistyped", "all mistyped", "MB", "speed against MiniLM"]]

    def score(name: str, predict: Predict, size: str = "", speed: str = "") -> None:
        shares = [np.mean(predict(each).argmax(axis=1) == expected) for each in versions]
        rows.append([name, *(f"{share:.3f}" for share in shares), size, speed])

    for name, train in [("stock Keras", stock_keras), ("letter TF-IDF", letter_tf_idf)] * baselines:
        keras.utils.set_random_seed(0)
        score(name, train(texts, targets))
    for source in models:
        keras.utils.set_random_seed(0)
        model = _EXAMPLE["train"](TextEmbedding.from_model(kerascomp.load(source).model), texts, targets)
        if not ship:
            score(Path(source).name, _predictor(model))
            continue
        with tempfile.TemporaryDirectory() as folder:
            for form, path, predict in _shipped(model, Path(folder)):
                size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
                ours, theirs = median_costs([[query] for query in queries[:_TIMED]], predict, peers.minilm())
                speed = f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}"
                score(f"{Path(source).name}, {form}", predict, f"{size / 1e6:.1f}", speed)
    print_markdown(rows)


def _predictor(model: keras.Model) -> Predict:
    return lambda texts: model.predict_on_batch(tf.constant(texts))


def _shipped(model: keras.Model, folder: Path) -> list[tuple[str, Path, Predict]]:
    model.save(file := folder / "classifier.keras")
    served = kerascomp.export_keras(model, "savedmodel", folder / "serving")
    lite = kerascomp.export_keras(model, "tflite", folder / "device") / "model.tflite"
    return [
        (".keras", file, _predictor(keras.saving.load_model(file))),
        ("SavedModel", served, open_savedmodel(served)),
        ("TFLite", lite, cast(Predict, Caller(lite).predict)),
    ]


if __name__ == "__main__":
    main()
