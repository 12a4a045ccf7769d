"""Made the model folders beside this file, and the answers that they gave then.

Users have folders of format 2, so do not run this again to make a test pass: make the code read the old ones.
The vectors are cut from the German sample, whose credit is in kerascomp/vectors/data.
"""

import json
from pathlib import Path

import kerascomp

HERE = Path(__file__).parent
WORDS = ["Haus", "groesse", "Wasserhaus", "kinderstadt", "Arbeitswasserhaus", "Geschcihte", "RTX3080", ""]
TEXTS = ["Wasserhaus, Kinder", "neues Heim", "Musik für die Schule", "RTX3080"]
CATALOGUE = {"1": "Haus am Wasser", "2": "Musikschule", "3": "Kinder und Eltern", "4": "Karte RTX3080"}


def answers(model):
    found = model.lookup(WORDS)
    return {
        "fingerprint": model.fingerprint,
        "sources": found.sources,
        "parts": found.parts,
        "hits": [hits[0].id for hits in model.search(TEXTS)],
        "vectors": found.vectors.tolist(),
        "transformed": model.transform(found.vectors).tolist(),
        "text vectors": model.embed_texts(TEXTS).tolist(),
    }


def with_every_step(words, vectors, grams):
    model = kerascomp.train_composer((words, vectors), epochs=2, hidden=8, grams=grams)
    # Arbitrary pairs will do: a broad lexicon gives a retrofitter with a map, and a short list one without.
    broad = [list(pair) for pair in zip(words[:2400:2], words[1:2400:2], strict=False)]
    model = kerascomp.train_retrofitter(model, lexicons=broad, epochs=1, offset_epochs=1, hidden=8)
    model = kerascomp.train_retrofitter(model, lexicons=[["Haus", "Wasserhaus", "neues Heim"]])
    return kerascomp.build_index(model, CATALOGUE)


def save_with_answers(models, folder, ask):
    expected = {}
    for name, model in models.items():
        model.save(folder / name, overwrite=True)
        (folder / name / "report.html").unlink()
        expected[name] = ask(kerascomp.load(folder / name))
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def main():
    small = kerascomp.load(HERE.parent / "format_1/model").model.table
    large = kerascomp.load("sample:de", limit=6000).model.table
    models = {
        "model": with_every_step(small.words, small.vectors, 500),
        "shrunk": kerascomp.shrink(with_every_step(large.words, large.vectors[:, :32], 20_000), "2.2MB"),
    }
    save_with_answers(models, HERE, answers)


if __name__ == "__main__":
    main()
