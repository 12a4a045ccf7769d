"""Cuts a text into words. `layers.text.cutting` does the same in graphs."""

import re
from bisect import bisect_left
from collections.abc import Collection
from functools import cached_property

from kerascomp.model import text_rules as rules
from kerascomp.model.schema import Model
from kerascomp.model.text_rules import SPACE, TOKEN, WORD_KINDS, Expressions, kinds_of
from kerascomp.vectors.folding import typography

# A short cut for the commonest chunks: one word, with punctuation that no expression has around it.
_PLAIN_WORD = re.compile(r"\(?([0-9A-Za-zÀ-ÖØ-öø-ɏΑ-Ρα-ωЀ-ҁ]+)\)?[,;:]?")
_JOINER = re.compile(rf"([{rules.ENDING_JOINERS}])-?")
_AFTER_WORD = set(WORD_KINDS)


class Cutter:
    """Cuts texts into the words that a model can answer.

    From left to right, the longest expression in the table or the user's lists wins, and otherwise a run of
    letters and digits is a word. Endings are dropped.

    Args:
        model: Supplies the expressions.
        endings: The table's common endings, as its pooling step has them.

    >>> import kerascomp, numpy
    >>> Cutter(kerascomp.load((["C", "C++"], numpy.eye(2))).model).cut("Lehrer*innen (C++/C)")
    ['Lehrer', 'C++', 'C']
    """

    def __init__(self, model: Model, endings: Collection[str] = ()) -> None:
        self._model, self._fold = model, model.vocabulary.fold
        self._endings = frozenset(endings)
        self._expressions = Expressions(model, self._endings)

    def cut(self, text: str) -> list[str]:
        """Return the text's words as they were typed, but without typesetting."""
        if (plain := _PLAIN_WORD.fullmatch(text)) and (plain[1] == text or not self._model.lists):
            return [plain[1]]
        text = " ".join(text.translate(typography()).split())
        kinds = kinds_of(text)
        edges = [*(token.start() for token in TOKEN.finditer(kinds)), len(text)]
        return [text[edges[first] : edges[stop]] for first, stop in self._spans(text, kinds, edges)]

    def opens_phrase(self, chunk: str) -> bool:
        """Whether a phrase may go on after this chunk, which is a stretch between spaces."""
        if not self._phrase_links:
            return False
        return _last_token(self._fold(chunk.translate(typography()))) in self._phrase_links

    @cached_property
    def _phrase_links(self) -> set[str]:
        """The tokens that stand before a space in some phrase."""
        return {_last_token(part) for phrase in self._expressions.listed for part in phrase.split(" ")[:-1]}

    def _spans(self, text: str, kinds: str, edges: list[int]) -> list[tuple[int, int]]:
        """Return each word's first token and the token after its last."""
        spans: list[tuple[int, int]] = []
        first, count = 0, len(edges) - 1
        while first < count:
            start = edges[first]
            is_word = kinds[start] in WORD_KINDS
            may_start = is_word or (kinds[start] != SPACE and kinds[start - 1 : start] not in _AFTER_WORD)
            goes_on = self._phrase_links or kinds[edges[first + 1] : edges[first + 1] + 1].strip()
            stop = self._expression_end(text, edges, first) if may_start and goes_on else first + 1
            if stop > first + 1 or (is_word and not self._is_ending(text, edges, first)):
                spans.append((first, stop))
            first = stop
        return spans

    def _expression_end(self, text: str, edges: list[int], first: int) -> int:
        """Return the token after the longest expression that starts at `first`, or else the next token."""
        start, last = edges[first], min(first + rules.MAX_TOKENS, len(edges) - 1)
        blank = text.find(" ", start, edges[last])
        in_chunk = last if blank < 0 else bisect_left(edges, blank, first)
        if blank < 0 or not self.opens_phrase(text[start:blank]):
            last = in_chunk
        for stop in range(last, first + 1, -1):
            key = self._fold(text[start : edges[stop]])
            if key in self._expressions.listed or (stop <= in_chunk and self._expressions.in_table(key)):
                return stop
        return first + 1

    def _is_ending(self, text: str, edges: list[int], token: int) -> bool:
        word = text[edges[token] : edges[token + 1]]
        if (
            token < 2
            or text[edges[token] - 1] == " "
            or not rules.MIN_ENDING <= len(word) <= rules.MAX_ENDING
        ):
            return False
        stem = token - 2 - (text[edges[token] - 1] == "-")
        if stem < 0 or edges[stem + 1] - edges[stem] < rules.MIN_STEM:
            return False
        joiner = _JOINER.fullmatch(text, edges[stem + 1], edges[token])
        return joiner is not None and (joiner[1] in rules.ENDING_MARKS or self._fold(word) in self._endings)


def _last_token(key: str) -> str:
    return rules.tokens_of(key)[-1] if key else ""
