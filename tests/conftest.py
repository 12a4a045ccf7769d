import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """Skips a test that lacks something from outside the project. In CI it fails instead."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def data(need):
    """The folder of public benchmark files."""
    folder = os.environ.get("KERASCOMP_DATA")
    need(folder and Path(folder).is_dir(), "KERASCOMP_DATA, the folder of public benchmark files")
    return Path(folder)
