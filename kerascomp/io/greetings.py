"""Keeps the start-up messages of LiteRT and TensorFlow off standard error."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_GREETING = re.compile(
    rb"INFO: Created TensorFlow|WARNING: All log messages|[IWE]0000 |(INFO|WARNING): \[\w+\.cc:"
    rb"|To enable the following instructions"
)
_PATIENCE = 1.0  # seconds; a process that was started within the block keeps the pipe open


@contextmanager
def without_greetings() -> Iterator[None]:
    """Drop the messages that LiteRT and TensorFlow have no switch for, and pass on any others."""
    original, (reading, writing) = os.dup(2), os.pipe()

    def pass_on() -> None:
        with open(reading, "rb") as caught, open(original, "wb", buffering=0) as target:
            target.writelines(line for line in caught if not _GREETING.match(line))

    thread = threading.Thread(target=pass_on, daemon=True)
    thread.start()
    os.dup2(writing, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(writing)
        thread.join(_PATIENCE)
