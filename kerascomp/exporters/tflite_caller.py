"""Calls a kerascomp TFLite model. It needs only `pip install ai-edge-litert`.

    python caller.py Apfelbaum Sofa
    python caller.py --among catalogue.txt "rotes Sofa"

Cutting texts, lookup, splitting, composition and retrofitting all happen inside the model. A port to another
language has only `code_points` to translate.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

SOURCES = ("missing", "known", "composed", "spelled")
MAX_WORD_LENGTH = 1000
BATCH = 65_536  # code points at a time, padding included, which bounds the memory that texts take
OUTPUTS = "outputs"  # names the only output of a Keras model


def code_points(texts: Sequence[str]) -> np.ndarray:
    """Return int32 [texts, length]: Unicode code points (not UTF-8 or UTF-16 units), padded with zeros."""
    padded = np.array(texts, dtype=str)  # NumPy keeps strings in just this form
    return padded.view(np.int32).reshape(len(texts), padded.itemsize // 4)


class Caller:
    """Runs the model in the file `path`. It is not thread-safe, so give each thread its own."""

    def __init__(self, path: str | Path) -> None:
        self.interpreter = Interpreter(str(path))
        self.runners = {
            name: self.interpreter.get_signature_runner(name)
            for name in self.interpreter.get_signature_list()
        }

    def embed(self, words: str | Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Return the words' vectors, with zeros for a missing word, and where each came from."""
        if isinstance(words, str):
            vectors, sources = self.embed([words])
            return vectors[0], sources
        found = self._run("serving_default", words=_word_codes(words))
        return found["vectors"], [SOURCES[index] for index in found["source"]]

    def embed_texts(self, texts: str | Sequence[str]) -> np.ndarray:
        """Return a vector of length 1 for each text, or zeros if none of its words has a vector."""
        if isinstance(texts, str):
            return self.embed_texts([texts])[0]
        return self._run_texts("texts", texts)["vectors"]

    def predict(self, texts: str | Sequence[str]) -> np.ndarray | dict[str, np.ndarray]:
        """Return what a model from `export_keras` gives: an array, or a dict of named ones."""
        if isinstance(texts, str):
            outputs = {name: rows[0] for name, rows in self._run_texts("serving_default", [texts]).items()}
        else:
            outputs = self._run_texts("serving_default", texts)
        return outputs[OUTPUTS] if list(outputs) == [OUTPUTS] else outputs

    def search(self, queries: Sequence[str], catalogue: Sequence[str], k: int = 10) -> list[list[tuple]]:
        """Return each query's k nearest texts as (text, cosine). A query without a vector has none.

        This embeds the catalogue each time. An app would keep those vectors.
        """
        if isinstance(queries, str) or isinstance(catalogue, str):
            raise TypeError("search takes a list of queries and a list of texts, not a single string")
        items = self.embed_texts(catalogue)
        hits = []
        for query in self.embed_texts(queries):
            cosines = items @ query
            best = np.argsort(-cosines, kind="stable")[: k if query.any() else 0]
            hits.append([(catalogue[index], float(cosines[index])) for index in best])
        return hits

    def compose(self, modifier: Sequence[str], head: Sequence[str]) -> np.ndarray:
        """Return the vectors of compounds with these parts. The model must have a composer."""
        return self._run("compose", modifier=_word_codes(modifier), head=_word_codes(head))["vectors"]

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        """Retrofit vectors of the original space. The model must have a learned map."""
        return self._run("transform", vectors=np.asarray(vectors, np.float32))["vectors"]

    def _run_texts(self, signature: str, texts: Sequence[str]) -> dict[str, np.ndarray]:
        # Zero is the padding, so a NUL becomes another character that separates words.
        batches = _batches([text.replace("\0", "\ufffd") for text in texts])
        parts = [self._run(signature, texts=code_points(batch)) for batch in batches]
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _run(self, signature: str, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        count = len(next(iter(inputs.values())))
        if not count:  # the runtime cannot return an empty tensor
            inputs = {name: np.pad(values, [(0, 1), (0, 0)]) for name, values in inputs.items()}
        return {name: values[:count] for name, values in self.runners[signature](**inputs).items()}


def _word_codes(words: Sequence[str]) -> np.ndarray:
    # The model answers such words as missing anyway. Blanking them keeps the batch narrow.
    return code_points(["" if "\0" in word or len(word) > MAX_WORD_LENGTH else word for word in words])


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    width = 1
    for text in texts:
        if batch and (len(batch) + 1) * max(width, len(text)) > BATCH:
            yield batch
            batch, width = [], 1
        batch.append(text)
        width = max(width, len(text))
    yield batch


def main() -> None:
    parser = argparse.ArgumentParser(description="Print words' vectors, or search a catalogue.")
    parser.add_argument("queries", nargs="*")
    parser.add_argument("--among", type=Path, metavar="FILE", help="a catalogue, with one text a line")
    options = parser.parse_args()
    caller, queries = Caller(Path(__file__).with_name("model.tflite")), options.queries
    if "texts" not in caller.runners:  # a Keras model
        if options.among:
            parser.error("--among needs an embedder, and this is a Keras model")
        file = Path(__file__).with_name("labels.json")  # a classifier's, in the order of its outputs
        labels = json.loads(file.read_bytes()) if file.exists() else None
        for query in queries:
            outputs = caller.predict(query)
            if labels and isinstance(outputs, np.ndarray):
                print(f"{query} -> {labels[outputs.argmax()]} ({outputs.max():.3f})")
            else:
                print(query, outputs)
        return
    if not options.among:
        for word, vector, source in zip(queries, *caller.embed(queries), strict=True):
            print(word, source, *vector)
        return
    catalogue = [line for line in options.among.read_text("utf-8-sig").split("\n") if line.strip()]
    for query, hits in zip(queries, caller.search(queries, catalogue), strict=True):
        print(query, *(f"  {cosine:.3f}  {text}" for text, cosine in hits), sep="\n")


if __name__ == "__main__":
    main()
