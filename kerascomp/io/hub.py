"""Sources on the Hugging Face hub, named `hf:OWNER/NAME[@revision]`. Files go into the hub's own cache."""

import json
from pathlib import Path, PurePosixPath

from kerascomp.errors import KerascompError, needs

PREFIX = "hf:"

_CONFIG = "config.json"
_KEYS = "vocab/key2row"  # which every spaCy pipeline with vectors has


def download_model(name: str) -> Path | None:
    """Fetch the files that a model's config.json lists, and return its folder; None for a spaCy pipeline."""
    if _fetch(name, _KEYS, optional=True):
        return None
    config = _fetch(name, _CONFIG, optional=True)
    if not (config and (files := _listed_files(config))):
        raise KerascompError(
            f"{name}: is neither a kerascomp model folder nor a spaCy pipeline with vectors;"
            " to read a word2vec, GloVe or fastText file in it, download that first"
        )
    for file in files:
        if PurePosixPath(file).is_absolute() or ".." in file or "\\" in file:
            raise KerascompError(f"{name}: config.json lists {file!r}, which is outside the model folder")
        _fetch(name, file, commit=config.parent.name)
    return config.parent


def download_pipeline(name: str) -> Path:
    """Fetch only the vectors of a spaCy pipeline, and return their `vocab` folder."""
    keys = _fetch(name, _KEYS)
    assert keys
    commit = keys.parents[1].name
    for file in ("meta.json", "vocab/vectors.cfg"):
        _fetch(name, file, commit=commit, optional=True)
    for file in ("vocab/strings.json", "vocab/vectors"):
        _fetch(name, file, commit=commit)
    return keys.parent


def _fetch(name: str, file: str, *, commit: str = "", optional: bool = False) -> Path | None:
    """Return a file's path in the cache, or None for an optional one that the repository lacks.

    Later files name the first one's commit, so that an upload meanwhile cannot mix two versions.
    """
    with needs(f"{name}: reading from the hub", "pip install huggingface_hub"):
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    repository, _, revision = name.removeprefix(PREFIX).partition("@")
    wanted = commit or revision or None
    try:
        return Path(hf_hub_download(repository, file, revision=wanted))
    except Exception as error:  # the hub's errors have no common base, and its HTTP library varies
        is_absent = isinstance(error, errors.EntryNotFoundError)
        if isinstance(error, errors.LocalEntryNotFoundError):  # offline: a downloaded repository lacks it
            cached = (try_to_load_from_cache(repository, each, revision=wanted) for each in (_CONFIG, _KEYS))
            is_absent = any(isinstance(path, str) for path in cached)
        if optional and is_absent:
            return None
        cause = " ".join(str(error).split())[:300]
        raise KerascompError(f"{name}: cannot fetch it from the hub: {cause}") from error


def _listed_files(config: Path) -> list[str]:
    try:
        content = json.loads(config.read_bytes())
        return list(content["files"].keys()) if "format" in content else []
    except ValueError, KeyError, TypeError, AttributeError:  # another program's config.json
        return []
