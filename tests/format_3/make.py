"""Made the model folders and the `.keras` file beside this file, and the answers that they gave then.

Users have folders of format 3, so do not run this again to make a test pass: make the code read the old ones.
The vectors are cut from the German sample, whose credit is in kerascomp/vectors/data.
"""

from pathlib import Path

import keras

import kerascomp
from kerascomp.layers import TextEmbedding
from tests.distilling import LetterTeacher
from tests.format_2.make import CATALOGUE, TEXTS, answers, save_with_answers, with_every_step

HERE = Path(__file__).parent
ROWS = [
    {"id": id_, "title": title, "also": f"Artikel {id_}", "shelf": "AB"[int(id_) % 2]}
    for id_, title in CATALOGUE.items()
]
CORRECTION = "etwas ganz anderes", "3"


def indexed(model):
    return kerascomp.build_index(model, ROWS, [CORRECTION], names="also", fields="shelf")


def all_answers(model):
    filtered = [model.search(query, 1, where={"shelf": "B"})[0] for query in (CORRECTION[0], "Artikel 1")]
    return answers(model) | {"filtered": [[hit.id, hit.name, hit.text, hit.fields] for hit in filtered]}


def main():
    table = kerascomp.load("sample:de", limit=6000).model.table
    distilled = kerascomp.distill(LetterTeacher(dimension=8), "de", limit=1000)
    adapted = kerascomp.distill(LetterTeacher(dimension=8), texts=TEXTS, start=distilled)
    broad = [list(pair) for pair in zip(adapted.words[:1400:2], adapted.words[1:1400:2], strict=False)]
    models = {
        "shrunk": kerascomp.shrink(
            indexed(with_every_step(table.words, table.vectors[:, :32], 20_000)), "2MB"
        ),
        "distilled": indexed(kerascomp.train_retrofitter(adapted, lexicons=broad, epochs=1, hidden=8)),
    }
    save_with_answers(models, HERE, all_answers)
    layer = TextEmbedding.from_model(models["distilled"].model)
    keras.Sequential([keras.Input((), dtype="string"), layer]).save(HERE / "distilled.keras")


if __name__ == "__main__":
    main()
