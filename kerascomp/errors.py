"""The error that users see, and the log that carries notes to them."""

import logging

log = logging.getLogger("kerascomp")


class KerascompError(ValueError):
    """Bad input or an impossible request. The message is one line that names the cause."""
