"""Trains a classifier of texts, reports its held-out accuracy, and ships it to TF Serving and TFLite.

python keras_classifier.py MODEL TRAIN.csv FOLDER [--test TEST.csv] [--text COLUMN] [--label COLUMN]

FOLDER gets `classifier.keras`, `serving/1`, `device`, and `labels.json`, which names the outputs in order.
"""

import argparse
import json
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import kerascomp
from kerascomp.io.rows import cell_text, read_rows
from kerascomp.layers import TextEmbedding

HELD_OUT = 0.2  # of the rows, where there is no test file
EPOCHS, BATCH, RATE = 3, 128, 0.03
MIN_EXAMPLES = 15_000
WORD_DROPOUT, TYPOS = 0.15, 0.4  # the shares of a copy's words that are left out, and mistyped


def read(path: Path, text: str, label: str, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Return the texts and labels in two columns of a file: CSV, TSV, JSON or JSON Lines."""
    rows = read_rows(path, [text, label], encoding, has_columns=True)
    first, second = rows.column(text), rows.column(label)
    pairs = [(row.number, cell_text(row.cells[first]), cell_text(row.cells[second])) for row in rows]
    rows.note_left_out([pair[0] for pair in pairs if not all(pair[1:])], "without a text or a label")
    return [pair[1:] for pair in pairs if all(pair[1:])]


def filled_up(texts: list[str], targets: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Add copies of a small set's texts with words left out or mistyped, so that no one word decides."""
    random = np.random.default_rng(0)

    def mistyped(word: str, letters: str) -> str:
        if len(word) < 4 or random.random() > TYPOS:
            return word
        at, letter = random.integers(len(word)), letters[random.integers(len(letters))]
        here, following, rest = word[at], word[at + 1 : at + 2], word[at + 2 :]
        slips = [following, letter + following, letter + here + following, following + here]
        return word[:at] + slips[random.integers(len(slips))] + rest

    def copy(text: str) -> str:
        words = text.split()
        return " ".join(mistyped(word, "".join(words)) for word in words if random.random() > WORD_DROPOUT)

    copied = np.arange(max(MIN_EXAMPLES - len(texts), 0)) % len(texts)
    return texts + [copy(texts[row]) for row in copied], np.r_[targets, targets[copied]]


def train(embedding: keras.Layer, texts: list[str], targets: np.ndarray) -> keras.Model:
    """Return a model from texts to the probabilities of the classes, which `targets` numbers from 0."""
    texts, targets = filled_up(texts, targets)
    # The embedding is frozen, so its vectors are computed once, and not in every epoch.
    encoder = keras.Sequential([keras.Input((), dtype="string"), embedding])
    vectors = encoder.predict(tf.constant(texts), batch_size=1024, verbose=0)
    head = keras.Sequential(
        [keras.layers.Dense(int(targets.max()) + 1, "softmax", kernel_initializer="zeros")]
    )
    rate = keras.optimizers.schedules.PolynomialDecay(RATE, EPOCHS * len(texts) // BATCH, 0)
    head.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    head.fit(vectors, targets, batch_size=BATCH, epochs=EPOCHS, verbose=0)
    return keras.Sequential([keras.Input((), dtype="string"), embedding, *head.layers])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a kerascomp model folder, or any other source of vectors")
    parser.add_argument("train", type=Path)
    parser.add_argument("folder", type=Path, help="a new folder for the results")
    parser.add_argument("--test", type=Path, help="rows to score on; otherwise a fifth is held out")
    parser.add_argument("--text", default="text", metavar="COLUMN")
    parser.add_argument("--label", default="label", metavar="COLUMN")
    parser.add_argument("--encoding", default="utf-8", help="that of the files of rows")
    parser.add_argument("--limit", type=int, help="keep only so many of the model's words")
    options = parser.parse_args(arguments)
    if options.folder.exists():
        sys.exit(f"{options.folder}: already exists")

    keras.utils.set_random_seed(0)
    rows = read(options.train, options.text, options.label, options.encoding)
    if options.test:
        held_out = read(options.test, options.text, options.label, options.encoding)
    else:
        np.random.default_rng(0).shuffle(rows)
        count = round(HELD_OUT * len(rows))
        held_out, rows = rows[:count], rows[count:]
    if not rows or not held_out:
        sys.exit("too few rows to train and to score")
    labels, targets = np.unique([label for _, label in rows], return_inverse=True)

    embedding = TextEmbedding.from_model(kerascomp.load(options.model, limit=options.limit).model)
    classifier = train(embedding, [text for text, _ in rows], targets)
    texts, expected = zip(*held_out, strict=True)
    predicted = labels[classifier.predict(tf.constant(texts), batch_size=1024, verbose=0).argmax(axis=1)]
    print(f"held-out accuracy: {np.mean(predicted == expected):.3f} on {len(texts):,} texts")

    options.folder.mkdir(parents=True)
    (options.folder / "labels.json").write_text(json.dumps(labels.tolist()), "utf-8")
    classifier.save(options.folder / "classifier.keras")
    kerascomp.export_keras(classifier, "savedmodel", options.folder / "serving")
    kerascomp.export_keras(classifier, "tflite", options.folder / "device")
    (options.folder / "labels.json").copy_into(options.folder / "device")  # for its caller.py


if __name__ == "__main__":
    try:
        main()
    except kerascomp.KerascompError as error:
        sys.exit(str(error))
