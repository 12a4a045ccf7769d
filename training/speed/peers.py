"""What turns texts into vectors besides kerascomp: a transformer, model2vec and stock Keras."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from tokenizers import Tokenizer

Embed = Callable[[list[str]], np.ndarray]

_MINILM = "Xenova/all-MiniLM-L6-v2"
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MINILM_BATCH = 32  # texts of a like length, as in sentence-transformers
_STOCK_WORDS = 50_000


def minilm() -> Embed:
    """Return all-MiniLM-L6-v2 in int8, under onnxruntime on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(_MINILM, "onnx/model_quantized.onnx"), options)
    tokenizer = _tokenizer(_MINILM)
    tokenizer.enable_padding()

    def embed(texts: list[str]) -> np.ndarray:
        order, sums = np.argsort(list(map(len, texts))), np.empty((len(texts), 384), np.float32)
        for start in range(0, len(texts), _MINILM_BATCH):
            places = order[start : start + _MINILM_BATCH]
            ids = np.array([each.ids for each in tokenizer.encode_batch([texts[place] for place in places])])
            mask = np.sign(ids)
            (states,) = session.run(
                None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            )
            sums[places] = (mask[:, None].astype(np.float32) @ states)[:, 0]
        return sums

    return embed


def model2vec(dimension: int, *, english: bool) -> StaticModel:
    """Return a model with the English or the multilingual tokeniser. Its random values are as fast as any."""
    tokenizer = _tokenizer(_MINILM if english else _MULTILINGUAL)
    rows = np.random.default_rng(0).random((tokenizer.get_vocab_size(), dimension), np.float32)
    return StaticModel(rows, tokenizer, normalize=True)


def write_stock_keras(words: list[str], dimension: int, path: Path) -> None:
    """Write a SavedModel of `TextVectorization`, `Embedding` and a mean, with the signature `texts`."""
    import keras
    import tensorflow as tf

    vocabulary = list(dict.fromkeys(word.lower() for word in words[:_STOCK_WORDS] if word.isalpha()))
    layers = [
        keras.layers.TextVectorization(vocabulary=vocabulary),
        keras.layers.Embedding(len(vocabulary) + 2, dimension, mask_zero=True),
        keras.layers.GlobalAveragePooling1D(),
    ]
    model, archive = (
        keras.Sequential([keras.Input((), dtype="string"), *layers]),
        keras.export.ExportArchive(),
    )
    archive.track(model)
    archive.add_endpoint("texts", lambda texts: {"vectors": model(texts)}, [tf.TensorSpec([None], tf.string)])
    archive.write_out(str(path), verbose=False)


def _tokenizer(name: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer
