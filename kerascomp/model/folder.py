"""Model folders: JSON, NumPy arrays and LiteRT graphs, with checksums. The manual describes the format."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kerascomp.errors import KerascompError
from kerascomp.io import hub
from kerascomp.io.inputs import record_inputs
from kerascomp.io.outputs import replacing
from kerascomp.model.files import Content, measure
from kerascomp.model.identity import SUMMARY, digest, fingerprint, summary, table_arrays, to_json
from kerascomp.model.migration import FORMAT, checked_part, upgraded
from kerascomp.model.pooling import TEXT_RULES, pooling_of
from kerascomp.model.schema import SINGLE_STEPS, Model, Step, with_graph
from kerascomp.vectors.formats.foreign import foreign_folder
from kerascomp.vectors.quantised import Quantised
from kerascomp.vectors.table import Table
from kerascomp.vectors.vocabulary import KeyIndex

CONFIG = "config.json"
_GRAPH = "graph.tflite"
_SHARED_PARTS = ("scales", "clusters", "codes", "centres", "codebooks", "basis")  # of `Quantised` rows
# Words from which a folder stores its index of keys, which takes a millisecond to build for each thousand.
INDEXED_FROM, _UNSHRUNK_INDEXED_FROM = 200_000, 30_000


def find_model_folder(source: Any) -> Path | None:
    """Return the local model folder for a source, or None if the source is of another kind.

    `hf:OWNER/NAME[@revision]` is downloaded first.
    """
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    folder = hub.download_model(name) if name.startswith(hub.PREFIX) else Path(name)
    if not folder or not _is_model_folder(folder) or foreign_folder(folder):
        return None
    record_inputs(folder)
    return folder


def _is_model_folder(path: Path) -> bool:
    """Whether this is a model folder, or what is left of one."""
    return any((path / name).is_file() for name in (CONFIG, "words.json", "vectors.npy"))


def save_model(model: Model, path: str | Path, *, overwrite: bool, report: str = "") -> None:
    """Write a model folder, whole or not at all, with each step's graph and with `report` as report.html."""
    files = _table_files(model)
    steps = model.steps | {"pooling": pooling_of(model)}
    entries = {name: _step_entry(step, name, files) for name, step in steps.items()}
    config: dict[str, Any] = {"format": FORMAT, "origin": model.origin, "case": model.case}
    config |= {"appended": model.appended, "languages": model.languages}
    config["fingerprint"] = {"value": fingerprint(model), "text rules": TEXT_RULES}
    config |= {name: entries.pop(name, None) for name in SINGLE_STEPS} | {"retrofitters": [*entries.values()]}
    config["aliases"] = _take_aliases(model, files)
    with replacing(path, overwrite=overwrite) as folder:
        config["files"] = {name: _write(folder / name, content) for name, content in files.items()}
        config = json.loads(to_json(config))  # the checksum must see what a reader will see
        (folder / CONFIG).write_text(to_json(config | {"checksum": _checksum(config)}, indent=2) + "\n")
        if report:
            (folder / "report.html").write_text(report, "utf-8", errors="replace")


def load_model(path: str | Path) -> Model:
    """Check every file of a model folder and map its arrays into memory. No code in it is run."""
    folder = Path(path)
    try:
        return _assemble(*_open_all(folder))
    except KerascompError:
        raise
    except (KeyError, TypeError, ValueError) as error:  # the checksums hold, so another program wrote this
        raise KerascompError(f"{folder}: not a valid model folder: {error!r}") from None


def _table_files(model: Model) -> dict[str, Any]:
    arrays = table_arrays(model)
    if model.table.order is not None:
        arrays["order"] = model.table.order
    if len(model.table.words) >= (INDEXED_FROM if model.shrinking else _UNSHRUNK_INDEXED_FROM):
        arrays |= {f"keys/{name}": array for name, array in model.vocabulary.index._asdict().items()}
    files = {f"{name}.npy": array for name, array in arrays.items()}
    return {"words.json": model.table.words, "characters.json": model.characters} | files


def _step_entry(step: Step, name: str, files: dict[str, Any]) -> dict[str, Any]:
    """Add a step's files to `files`, and return its entry in the config."""
    entry = {"method": step.method, "layers": step.config, **summary(step.record)}
    if graph := step.current_graph:
        files[f"{name}/{_GRAPH}"], entry["graph"] = graph.file, graph.places
    in_graph = graph.places if graph else {}
    files |= {f"{name}/{key}.npy": array for key, array in step.arrays.items() if key not in in_graph}
    files[f"{name}/record.json"] = {key: value for key, value in step.record.items() if key not in SUMMARY}
    return entry


def _take_aliases(model: Model, files: dict[str, Any]) -> dict[str, str]:
    """Drop the files of quantised rows that a step or the other table holds too, and name that array."""
    held = {
        (array.shape, array.tobytes()): f"{name}/{key}"
        for name, step in model.steps.items()
        for key, array in step.arrays.items()
        if key.rpartition(".")[2] in _SHARED_PARTS
    }
    aliases = {}
    for name, array in table_arrays(model).items():
        if name.partition("/")[2] not in _SHARED_PARTS:
            continue
        if (first := held.setdefault((array.shape, array.tobytes()), name)) != name:
            aliases[name] = first
            del files[f"{name}.npy"]
    return aliases


def _assemble(config: dict[str, Any], files: dict[str, Any]) -> Model:
    arrays = {name.removesuffix(".npy"): content for name, content in files.items() if name.endswith(".npy")}

    def within(name: str) -> dict[str, np.ndarray]:
        return {key.partition("/")[2]: array for key, array in arrays.items() if key.startswith(f"{name}/")}

    steps = {}
    for name, entry in _step_entries(config).items():
        step = Step(
            entry["method"], entry["layers"], within(name), summary(entry) | files[f"{name}/record.json"]
        )
        steps[name] = (
            with_graph(step, files[f"{name}/{_GRAPH}"], entry["graph"]) if "graph" in entry else step
        )
        arrays |= {f"{name}/{key}": array for key, array in steps[name].arrays.items()}
    arrays |= {alias: arrays[name] for alias, name in config["aliases"].items()}
    singles: dict[str, Any] = {name: steps.pop(name, None) for name in SINGLE_STEPS}
    vectors = Quantised.stored(arrays, "vectors/") or arrays["vectors"]
    model = Model(
        Table(files["words.json"], vectors, arrays["rows"], arrays.get("order")),
        origin=config.get("origin", ""),
        case=config["case"],
        appended=config["appended"],
        languages=tuple(config["languages"]),
        characters={int(code): text for code, text in files["characters.json"].items()},
        retrofitters=tuple(steps.values()),
        retrofitted=Quantised.stored(arrays, "retrofitted/") or arrays.get("retrofitted"),
        **singles,
    )
    if keys := within("keys"):
        model = model.with_vocabulary(replace(model.vocabulary, stored=KeyIndex(**keys)))
    if (stored := config["fingerprint"]) and stored["text rules"] == TEXT_RULES:
        vars(model)["fingerprint"] = stored["value"]  # spares reading every weight a second time
    return model


def _step_entries(config: dict[str, Any]) -> dict[str, Any]:
    """Return the config's entry for each step, by the name of its subfolder."""
    singles = {name: config[name] for name in SINGLE_STEPS if config.get(name)}
    return singles | {f"retrofitter-{number}": e for number, e in enumerate(config["retrofitters"], 1)}


def _checksum(config: dict[str, Any]) -> str:
    return digest(checked_part(config, _step_entries(config)))


def _write(file: Path, content: Any) -> dict[str, Any]:
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Content):
        file.write_bytes(content.data)
    elif file.suffix == ".npy":
        np.save(file, content, allow_pickle=False)
    else:
        file.write_text(to_json(content, separators=(",", ":")))  # ASCII, so that any locale reads it
    with file.open("rb") as stream:
        return measure(stream)


def _open_all(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Read the config and the files of one and the same model, even while another is put in its place."""
    while True:
        with _open(folder, CONFIG) as stream:
            written = stream.read()
        config = _parse_config(folder, written)
        try:
            return config, {name: _read(folder, name, listed) for name, listed in config["files"].items()}
        except KerascompError:
            if (folder / CONFIG).read_bytes() == written:
                raise


def _open(folder: Path, name: str) -> BinaryIO:
    if ".." in Path(name).parts or Path(name).is_absolute():
        raise KerascompError(f"{folder}: not a valid model folder: {name} lies outside it")
    try:
        return (folder / name).open("rb")
    except FileNotFoundError, IsADirectoryError:
        raise KerascompError(f"{folder}: incomplete model folder: {name} is missing") from None


def _parse_config(folder: Path, content: bytes) -> dict[str, Any]:
    try:
        config = json.loads(content)
        if "format" not in config:
            raise KerascompError(f"{folder}: not a kerascomp model folder: {CONFIG} gives no format")
        if config["format"] > FORMAT:
            raise KerascompError(
                f"{folder}: the model has format {config['format']}, which is newer than the format "
                f"{FORMAT} that this release reads; upgrade kerascomp"
            )
        if config["checksum"] == _checksum(config):
            return upgraded(config)
        cause = "was changed after it was written"
    except KerascompError:
        raise
    except ValueError as error:
        cause = f"is not valid JSON ({error})"
    except KeyError as error:
        cause = f"lacks the entry {error}"
    except TypeError:
        cause = "has an entry of the wrong type"
    raise KerascompError(f"{folder}: damaged model folder: {CONFIG} {cause}")


def _read(folder: Path, name: str, listed: dict[str, Any]) -> Any:
    with _open(folder, name) as stream:
        found, content = measure(stream), Content.of(stream)
    if found["bytes"] != listed["bytes"]:
        cause = f"has {found['bytes']:,} bytes instead of {listed['bytes']:,}"
    elif found != listed:
        cause = "does not match its checksum"
    elif name.endswith(".npy"):
        return content.array()
    else:
        return json.loads(content.data[:]) if name.endswith(".json") else content
    raise KerascompError(f"{folder}: damaged model folder: {name} {cause}")
