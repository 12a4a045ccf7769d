"""Made the folder `learned` and the `.keras` files beside this file, with the release that wrote format 2.

Users have such files, so do not run this again to make a test pass: make the code read the old ones.
"""

import json
from pathlib import Path

import keras
import numpy as np

import kerascomp
from kerascomp.layers import WordEmbedding
from tests.format_2.make import CATALOGUE, answers

HERE = Path(__file__).parent


def main():
    source = kerascomp.load(HERE / "model")
    # Each query is a fixed other word with two fillers, which learning can find out and keywords cannot.
    words = [word for word in source.words[200:] if word.isalpha()]
    random, fillers = np.random.default_rng(0), words[40:50]
    catalogue = CATALOGUE | {f"w{number}": word for number, word in enumerate(words[:20])}
    pairs = [
        (" ".join([words[20 + number], *random.choice(fillers, 2)]), f"w{number}")
        for number in range(20)
        for _ in range(15)
    ]
    learned = kerascomp.build_index(source, catalogue, pairs)
    assert "map" in learned.model.pooling.arrays
    learned.save(HERE / "learned", overwrite=True)
    (HERE / "learned/report.html").unlink()
    (HERE / "learned.json").write_text(json.dumps(answers(kerascomp.load(HERE / "learned"))) + "\n")
    for name in ("model", "shrunk"):
        layer = WordEmbedding.from_model(kerascomp.load(HERE / name).model)
        keras.Sequential([keras.Input((), dtype="string"), layer]).save(HERE / f"{name}.keras")


if __name__ == "__main__":
    main()
