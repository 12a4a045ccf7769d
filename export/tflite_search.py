"""Ranks a few words for a query on a device. It needs `pip install ai-edge-litert`, and no TensorFlow.

python tflite_search.py DIR QUERY CANDIDATE...
"""

import sys

import numpy as np


def main(folder: str, query: str, *candidates: str) -> None:
    sys.path.insert(0, folder)
    from caller import Caller  # written beside model.tflite

    vectors, sources = Caller(f"{folder}/model.tflite").embed([query, *candidates])
    if sources[0] == "missing":
        sys.exit(f"{query} has no vector")
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    cosines = vectors[1:] @ vectors[0]
    for index in np.argsort(-cosines):
        print(f"{candidates[index]} {cosines[index]:.2f} ({sources[index + 1]})")


if __name__ == "__main__":
    main(*sys.argv[1:])
