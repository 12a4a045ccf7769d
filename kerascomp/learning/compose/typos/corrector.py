"""Old names, until their users have moved."""

from kerascomp.learning.compose.corrector import TWO_EDITS, WORDS, rebuild, with_protected  # noqa: F401
