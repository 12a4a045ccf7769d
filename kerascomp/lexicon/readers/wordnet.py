"""English WordNet as a lexicon, read through NLTK."""

import io
import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kerascomp.errors import KerascompError, log, needs
from kerascomp.lexicon.lexicon import Lexicon

with needs("reading WordNet"):
    import nltk
    from nltk.corpus.reader.wordnet import Lemma, WordNetCorpusReader
    from nltk.data import FileSystemPathPointer, PathPointer


NAME = "WordNet"
SYSTEM_FOLDER = "/usr/share/wordnet"  # Debian's and Ubuntu's wordnet-base
_RESOURCES = ("corpora/wordnet", "corpora/wordnet.zip/wordnet/")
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

    @cached_property
    def uses(self) -> dict[str, Counter]:
        """Count how often WordNet's tagged texts use each word as each part of speech."""
        uses: dict[str, Counter] = defaultdict(Counter)
        for word, part, count in re.findall(r"(\S+)%(\d)\S+ \d+ (\d+)", self.open("cntlist.rev").read()):
            uses[word][" nvara"[int(part)]] += int(count)
        return uses

    def sense(self, lemma: Lemma) -> int:
        """Return which of the word's meanings this is, from 0 for the commonest."""
        word, part = lemma.name().lower(), lemma.synset().pos().replace("s", "a")
        uses = self.uses.get(word)
        is_unusual = bool(uses and uses[part] < uses.total() / 20)  # `guy` as a verb
        return self._lemma_pos_offset_map[word][part].index(lemma.synset().offset()) + is_unusual

    def bases(self, word: str) -> list[str]:
        """Return the words that this entry is also a form of: `stops` is mostly not the card game."""
        found = {base for part in "nv" for base in self._morphy(word, part)} if word.isalpha() else set()
        return sorted(base for base in found if base != word and len(base) > 2)


def read_wordnet() -> Lexicon:
    """Read every synset, with its definition, hypernyms, antonyms, near-synonyms and derived words."""
    return _read(_convert, "set WNSEARCHDIR to a plain copy, or give a file with --lexicon")


def read_glosses() -> list[str]:
    """Return WordNet's distinct definitions and example sentences."""

    def glosses(reader: _Reader) -> list[str]:
        texts = (text for each in reader.all_synsets() for text in (each.definition(), *each.examples()))
        return list(filter(None, dict.fromkeys(map(str.strip, texts))))

    return _read(glosses, "or set WNSEARCHDIR to a plain copy")


def _read[Result](extract: Callable[[_Reader], Result], last_advice: str) -> Result:
    """Extract from the first copy that NLTK accepts. If there is none, NLTK downloads its own."""
    cause, fault = "is not installed", None
    for find in _copies():
        try:
            with warnings.catch_warnings(action="ignore"):  # that other languages are unavailable
                return extract(_Reader(find(), None))
        except Exception as error:  # NLTK refuses linked files, and fails on damaged ones in many ways
            if type(error) is not LookupError:
                cause, fault = "is damaged, or made of links, which NLTK does not follow,", error
    raise KerascompError(
        f"WordNet {cause} and could not be downloaded: run `apt-get install wordnet-base` or `python -m"
        f" nltk.downloader -f wordnet`, {last_advice}"
    ) from fault


def _copies() -> Iterator[Callable[[], PathPointer]]:
    """Yield a way to find each copy that there may be. It raises LookupError if there is none."""
    for folder in list(nltk.data.path):
        yield from (partial(nltk.data.find, resource, [folder]) for resource in _RESOURCES)
    folder = os.path.realpath(os.environ.get("WNSEARCHDIR", SYSTEM_FOLDER))  # as WordNet's programs name it
    if Path(folder, "data.noun").is_file():
        nltk.data.path.append(folder)  # NLTK reads only beneath the folders that it knows
        yield partial(FileSystemPathPointer, folder)
    log.info("Downloading NLTK's copy of WordNet (11 MB)")
    yield _download


def _download() -> PathPointer:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        nltk.download("wordnet", quiet=True)
    return nltk.data.find(_RESOURCES[1])


def _convert(reader: _Reader) -> Lexicon:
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
    for word in lexicon.words:
        for base in reader.bases(word):
            lexicon.add_pair(word, "similar", base)
    lexicon.links = sorted(set(lexicon.links))  # NLTK's order differs from run to run
    return lexicon
