"""Trains a classifier of German product titles on top of an embedder, saves it and reloads it.

python keras_classifier.py SOURCE classifier.keras
"""

import sys

import keras
import numpy as np
import tensorflow as tf

import kerascomp
from kerascomp.layers import Tokenizer, WordEmbedding

TITLES = {
    "furniture": ["Sofa aus Leder", "Tisch aus Holz", "Schrank mit Spiegel", "Bett", "Regal, weiß", "Stuhl"],
    "clothes": ["Jacke aus Leder", "Hose, blau", "Hemd mit Kragen", "Kleid", "Schuhe, weiß", "Mütze"],
    "food": ["Brot aus Roggen", "Käse, mild", "Suppe mit Gemüse", "Apfel", "Schokolade, weiß", "Butter"],
}
NEW_TITLES = ["Sessel", "Mantel für den Winter", "Kuchen mit Sahne"]


def main(source: str, path: str) -> None:
    keras.utils.set_random_seed(0)
    classifier = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            Tokenizer(),
            WordEmbedding.from_model(kerascomp.load(source).model),  # trainable=True would tune it too
            keras.layers.UnitNormalization(),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(len(TITLES), activation="softmax", kernel_initializer="zeros"),
        ]
    )
    titles = tf.constant([title for group in TITLES.values() for title in group])
    labels = np.array([label for label, group in enumerate(TITLES.values()) for _ in group])
    classifier.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy")
    classifier.fit(titles, labels, epochs=30, verbose=0)
    classifier.save(path)

    reloaded = keras.saving.load_model(path, safe_mode=True)
    for title, scores in zip(NEW_TITLES, reloaded.predict(tf.constant(NEW_TITLES), verbose=0), strict=True):
        print(f"{title}: {list(TITLES)[scores.argmax()]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
