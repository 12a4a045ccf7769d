"""Made the model folder beside this file, and the answers that it gave then.

Users have folders of format 1, so do not run this again to make a test pass: make the code read the old one.
The vectors are reduced from the German sample, whose credit is in kerascomp/vectors/data.
"""

import json
from pathlib import Path

from sklearn.decomposition import PCA

import kerascomp
from kerascomp.lexicon.lexicon import Lexicon

HERE = Path(__file__).parent
WORDS = ["Haus", "groesse", "Wasserhaus", "kinderstadt", "Arbeitswasserhaus", "Geschichtte", "RTX3080", ""]
TEXTS = ["Wasserhaus, Kinder", "RTX3080"]


def main():
    sample = kerascomp.load("sample:de")
    nouns = [word for word in sample.words if word.istitle()][:1100]
    triples = [(a + b.lower(), a, b) for a in nouns for b in nouns]
    known = set(sample.words)
    triples = [triple for triple in triples if triple[0] in known][:300]
    words = list(dict.fromkeys(nouns + [triple[0] for triple in triples]))
    table = (words, PCA(8, random_state=0).fit_transform(sample.embed(words)))
    model = kerascomp.train_composer(table, compounds=triples, epochs=2, hidden=8, grams=500)

    # Arbitrary pairs will do: a broad lexicon gives a retrofitter with a map, and a short list one without.
    broad, short = Lexicon("broad"), Lexicon("short")
    for pair in zip(nouns[::2], nouns[1::2], strict=True):
        broad.add_synonyms(pair)
    short.add_synonyms(["Haus", "Wasserhaus"])
    model = kerascomp.train_retrofitter(model, lexicons=[broad, short], epochs=1, offset_epochs=1, hidden=8)
    model.save(HERE / "model", overwrite=True)
    (HERE / "model/report.html").unlink()
    found = model.lookup(WORDS)
    expected = {
        "fingerprint": model.fingerprint,
        "words": WORDS,
        "sources": found.sources,
        "parts": found.parts,
        "vectors": found.vectors.tolist(),
        "transformed": model.transform(found.vectors).tolist(),
        "texts": TEXTS,
        "text vectors": model.embed_texts(TEXTS).tolist(),
    }
    (HERE / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
