"""Finds a table's compounds, and scores the forms that split new words.

1. Linking letters. Each string that stands before several clear heads votes for the edit that leads to the
   word which best fits those compounds. In German that finds `+s`, `+n`, `+er` and the clipped `-e` and
   `-en`. A link may also remove an accent, which gives `Bücher` → `Buch`. Where no
   compound triples a letter, two parts may share one.
2. Endings. `model.stems` finds each word's stem. An ending is never a head, even where the table has such a
   word (`Erin`), if it hardly occurs as a word of its own: after a hyphen or a link, or at the front of a
   compound.
3. Cuts. Every word is cut into every known modifier and head. A cut is real if it is its word's best, both
   parts' vectors agree with the word's better than by chance, and the word's stem is cut there too. In a
   pruned table a word that shares a row counts as well, and needs to agree with one part only; the composer
   does not train on it.
4. Scores. A softmax regression learns which cuts were real from facts that need no vector for the whole word:
   how often a form was real elsewhere, its length, frequency, case and edit, and whether it takes endings, as
   names hardly do. That leaves each form two scores, as a modifier and as a head.
5. Verdicts. For a known word the scores and the vectors together decide whether and where it is cut.
"""
