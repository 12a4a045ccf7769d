"""English WordNet as a lexicon, read through NLTK."""

import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import Lemma, WordNetCorpusReader
from nltk.data import FileSystemPathPointer, PathPointer

from kerascomp.errors import KerascompError, log
from kerascomp.lexicon.lexicon import Lexicon

NAME = "WordNet"
SYSTEM_FOLDER = "/usr/share/wordnet"  # Debian's and Ubuntu's wordnet-base
_WORD, _ASIDE = re.compile(r"\b[a-z]+\b"), re.compile(r"\(.*?\)")


class _Reader(WordNetCorpusReader):
    """NLTK's reader, without the two files that a system WordNet lacks and that we do not need."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} unused 0\n" for number in range(100)))
        # NLTK's own stream decodes and tracks its position in Python, which is several times slower.
        with self.abspath(file).open() as stream:
            return io.StringIO(stream.read().decode("latin-1"))

    def map_wn(self, version: str = "wordnet") -> None:
        return None

    def sense(self, lemma: Lemma) -> int:
        """Which of the word's meanings this is, from 0 for the commonest in its part of speech."""
        synset = lemma.synset()
        offsets = self._lemma_pos_offset_map[lemma.name().lower()][synset.pos().replace("s", "a")]
        return offsets.index(synset.offset())


def _installed() -> Iterator[PathPointer]:
    for resource in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            yield nltk.data.find(resource)
        except LookupError:
            continue
    folder = os.environ.get("WNSEARCHDIR", SYSTEM_FOLDER)  # the variable of WordNet's own programs
    if Path(folder, "data.noun").is_file():
        nltk.data.path.append(folder)  # NLTK reads only beneath the folders that it knows
        yield FileSystemPathPointer(folder)


def _locate() -> PathPointer:
    if not (root := next(_installed(), None)):
        log.info("Downloading NLTK's copy of WordNet (11 MB)")
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            nltk.download("wordnet", quiet=True)
    if not (root := root or next(_installed(), None)):
        raise KerascompError(
            "WordNet is not installed and could not be downloaded: run `apt-get install wordnet-base` "
            "or `python -m nltk.downloader wordnet`, or give a file with --lexicon"
        )
    return root


def read_wordnet() -> Lexicon:
    """Every synset, with its definition, hypernyms, antonyms, near-synonyms and derived words."""
    with warnings.catch_warnings(action="ignore"):  # that other languages are unavailable
        reader = _Reader(_locate(), None)
    lexicon = Lexicon(NAME)
    nodes = {
        synset: lexicon.add_synonyms(synset.lemma_names(), [reader.sense(each) for each in synset.lemmas()])
        for synset in reader.all_synsets()
    }

    def single(lemma: Lemma) -> int:
        return lexicon.single(lemma.name(), reader.sense(lemma))

    for synset, node in nodes.items():
        lexicon.definitions[node] = _WORD.findall(_ASIDE.sub("", synset.definition()))
        for other in synset.hypernyms():
            lexicon.link(node, "hierarchy", nodes[other])
        for other in synset.similar_tos() + synset.also_sees() + synset.verb_groups():
            lexicon.link(node, "similar", nodes[other])
        for lemma in synset.lemmas():
            for other in lemma.antonyms():
                lexicon.link(single(lemma), "repel", single(other))
                lexicon.link(node, "opposed", nodes[other.synset()])
            for other in lemma.derivationally_related_forms() + lemma.pertainyms():
                lexicon.link(single(lemma), "derived", single(other))
                lexicon.link(node, "derived", nodes[other.synset()])
    lexicon.links = sorted(set(lexicon.links))  # NLTK's order differs from run to run
    return lexicon
