"""Turns the config of an older folder into one of today's format, so that no other code knows of formats."""

from typing import Any

FORMAT = 3
_SINCE_3 = ("appended", "languages", "fingerprint")


def checked_part(config: dict[str, Any], steps: dict[str, Any]) -> Any:
    """Return what a config's checksum covers: all that decides an answer, but not the notes.

    Args:
        config: As it was written, in any format.
        steps: Its entry for each step, by name.
    """
    if config["format"] == 1:
        listed = [e and (e["method"], e["layers"]) for e in (config["composer"], *config["retrofitters"])]
        return [config["case"], listed, config["files"]]
    entries = {name: (e["method"], e["layers"], e.get("graph")) for name, e in steps.items()}
    part = [config["case"], entries, config["aliases"], config["files"]]
    return part if config["format"] == 2 else [*part, *(config[key] for key in _SINCE_3)]


def upgraded(config: dict[str, Any]) -> dict[str, Any]:
    """Return a config in today's format that gives the same word vectors. The files stay as they are."""
    if config["format"] < 2:
        config = config | {"aliases": {}}
    if config["format"] < 3:
        appended = config["lists"]["layers"]["appended"] if config.get("lists") else 0
        config = config | {"appended": appended, "languages": [], "fingerprint": None}
    return config
