"""An old name, until its users have moved."""

from kerascomp.learning.compose.corrector import protect  # noqa: F401
