"""Holds the graphs' tokeniser and pooling to Python's."""

from collections import Counter
from dataclasses import asdict, replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kerascomp.embedder import Embedder
from kerascomp.layers import TextEmbedding, Tokenizer
from kerascomp.layers.text.stream import from_strings
from kerascomp.model.lists import UserLists
from kerascomp.model.pooling import distilled_pooling, fit_pooling, with_map
from kerascomp.model.schema import Model, Step
from kerascomp.model.text_rules import MAX_WORD
from kerascomp.runtime.texts import TextEncoder
from kerascomp.vectors.folding import characters_for
from kerascomp.vectors.table import Table
from tests.export_cases import with_factors

TABLE = "und,it,C,C++,.NET,U.S.,it.,don't,m/w,E-Mail,Lehrer,Lehrer*innen,Größe,größe,Haupt-,bau,Hochbau"
TABLE += ",Tief,New_York,weiße Ware,salt & pepper,北京,北京大学,大学生,生,ガラス,한국,کتاب\u200cها"
TABLE += ",Mailbau,Tief),bau:"
PIECES = [
    *TABLE.split(","),
    "Tiefbau",
    "Hoch",
    "Hoch-",
    "innen",
    "in",
    "weisse",
    "WARE",
    "salt",
    "New",
    "York",
]
PIECES += [
    "Sofa",
    "Bett",
    "カ\u3099",
    "ラス",
    "\u1112\u1161\u11ab",
    "ｉｔ",
    "ﬂ",
    "x" * 70,
    "1.5",
    "İ",
    "\u0308",
]
PIECES += [*"    ---//**:()_.,'’&+#\n\t\0\xa0\xad\u200b\u200c\u2011\u3000😀\U000e0100\U0010ffff"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=24).map("".join)
AWKWARD = [
    "Hoch- und Tiefbau, E-Mail-/Tiefbau; Hoch- Tiefbau",
    "Tiefbau Lehrer*innen Lehrer/-in Lehrer:innen New_York New York",
    "salt \xad \xad & pepper, m/w Haupt-",
    "weisse \u200b WARE weiße",
    "Ware salt & pepper Sofa-Bett 北京大学生 it. C++/C .NET it.NET (m/w/d) und und",
]


@pytest.fixture(scope="module", params=["phrases", "plain"])
def sides(request):
    """An encoder with fitted weights and a map, and the graphs that cut and embed as it does."""
    random = np.random.default_rng(0)
    words = [word for word in TABLE.split(",") if request.param == "phrases" or " " not in word]
    table = Table.of(words, random.normal(size=(len(words), 8)).astype(np.float32))
    lists = Step("lists", asdict(UserLists(keep=["Sofa-Bett", "Haupt-"])) | {"appended": 0}, {}, {})
    model = Model(
        table, characters=characters_for(words), lists=lists if request.param == "phrases" else None
    )
    pooling = fit_pooling if request.param == "phrases" else distilled_pooling
    step = replace(pooling(model), config={"endings": ["in", "innen"]})
    step = with_factors(step, ["c++", "bau", "sofa"], np.array([3, 0.2, 2]), other=0.7)
    model = replace(model, pooling=with_map(step, random.normal(size=(8, 8))))
    layer = TextEmbedding.from_model(model)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def cut(texts):
        words = layer.cutter.cut(from_strings(texts))
        kept = tf.where(words.is_kept)[:, 0]
        return tf.gather(words.texts, kept), words.letters(kept)

    embed = tf.function(layer, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    return TextEncoder(Embedder(model).inference), cut, embed


@settings(max_examples=100)
@given(texts=st.lists(TEXTS, max_size=7))
@example(texts=AWKWARD)
def test_graphs_cut_and_pool_as_python_does(sides, texts):
    encoder, cut, embed = sides
    owners, letters = map(np.array, cut(tf.constant(texts, tf.string)))
    found = [(int(o), "".join(map(chr, row[row > 0]))) for o, row in zip(owners, letters, strict=True)]
    expected = [(number, word) for number, text in enumerate(texts) for word in encoder.cut(text)]
    assert found == [(number, word) for number, word in expected if len(word) <= MAX_WORD]
    np.testing.assert_allclose(embed(tf.constant(texts, tf.string)), encoder.embed(texts), atol=1e-5)


@settings(max_examples=300)
@given(text=st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_the_quick_test_spares_no_text_a_rule_that_it_needs(sides, text):
    """A long batch nearly always has some text that needs every rule."""
    encoder, _, embed = sides
    np.testing.assert_allclose(embed(tf.constant([text])), encoder.embed([text]), atol=1e-5)


@settings(max_examples=100)
@given(texts=st.lists(TEXTS, max_size=7))
@example(texts=AWKWARD)
def test_remembered_chunks_give_the_words_of_the_whole_text(sides, texts):
    words, counts = sides[0].count(texts)
    found = [
        {word: count for word, count in zip(words, row, strict=True) if count} for row in counts.toarray()
    ]
    assert found == [Counter(sides[0].cut(text)) for text in texts]


def test_texts_and_words_beyond_one_batch(sides):
    encoder, _, embed = sides
    texts = [" ".join(f"w{number} bau" for number in range(9000)) + " C++", *AWKWARD] * 2
    np.testing.assert_allclose(embed(texts), encoder.embed(texts), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("E-Bike (28,5 Zoll), 3.0-Kabel.", ["E-Bike", "28,5", "Zoll", "3.0-Kabel"]),
        ("rot,grün/blau - „weiß“", ["rot", "grün", "blau", "weiß"]),
        ("Sommer- und\u00a0Winterreifen\t\n", ["Sommer", "und", "Winterreifen"]),
        ("O\u0308l New_York_ 😀 हिंदी", ["O\u0308l", "New_York", "हिंदी"]),
        (b"Sofa\xff\xc3Tisch\0Bett", ["Sofa", "Tisch", "Bett"]),
        ("", []),
        (" !? ", []),
    ],
)
def test_the_tokenizer_layer(text, words):
    assert Tokenizer()(tf.constant([text, "x"])).to_list() == [[word.encode() for word in words], [b"x"]]


def test_the_tokenizer_layer_needs_no_input_layer_and_survives_a_keras_file(tmp_path):
    model = keras.Sequential([Tokenizer()])
    model(tf.constant(["a"]))
    model.save(tmp_path / "m.keras")
    assert keras.saving.load_model(tmp_path / "m.keras")(tf.constant(["a, b"])).to_list() == [[b"a", b"b"]]
