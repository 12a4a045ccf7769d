"""Makes a fork wait for the calls that other threads are in.

A child has only the thread that forked. Any lock that another thread held, be it of a cache or an import,
would stay locked there for ever.
"""

import concurrent.futures.thread  # noqa: F401
import os
import threading
from contextlib import ContextDecorator

# Hooks run last registered first. Those of the thread pool and of logging, imported above, take locks that
# a call may need in order to end, so they must come after ours.


class _ForkBarrier(ContextDecorator):
    """A block in which no other thread forks. Any number of threads may be in it, also repeatedly."""

    def __init__(self) -> None:
        self._gate = threading.Lock()  # held by a fork, so that new calls cannot keep it waiting
        self._left = threading.Condition()
        self._inside: list[int] = []

    def __enter__(self) -> None:
        thread = threading.get_ident()
        if thread in self._inside:
            self._inside.append(thread)
        else:
            with self._gate:
                self._inside.append(thread)

    def __exit__(self, *_: object) -> None:
        self._inside.remove(threading.get_ident())
        if self._gate.locked():
            with self._left:
                self._left.notify()

    def before_fork(self) -> None:
        self._gate.acquire()
        with self._left:
            self._left.wait_for(lambda: set(self._inside) <= {threading.get_ident()})

    def after_fork(self) -> None:
        self._gate.release()

    def in_child(self) -> None:
        self._gate, self._left = threading.Lock(), threading.Condition()


no_fork = _ForkBarrier()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.before_fork, after_in_parent=no_fork.after_fork, after_in_child=no_fork.in_child
    )
