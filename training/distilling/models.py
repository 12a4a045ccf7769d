"""The models of the distilling benchmark. Each is made when it is first needed, and kept with its cost."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import kerascomp
from kerascomp.evaluation.similarity import Embed
from training.distilling.cache import CachedTeacher
from training.measuring import cost_of, peak_memory

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Models:
    """Makes models through the public functions, with their defaults.

    Args:
        folder: Where the models are kept.
        vectors: Where the teachers' vectors are kept.
    """

    def __init__(self, folder: Path, vectors: Path) -> None:
        self.folder = folder
        self.teacher = cache(lambda name: CachedTeacher(name, vectors))

    def distilled(self, name: str, teacher_name: str, **arguments: Any) -> kerascomp.Embedder:
        """Return what `distill` gives for these arguments, and note what that cost."""
        path, teacher = self.folder / name, self.teacher(teacher_name)
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            teacher.seconds = teacher.spent = 0.0
            cost = cost_of(lambda: kerascomp.distill(teacher, **arguments).save(path))
            costs = {
                "teacher, CPU s": round(teacher.seconds),
                "the rest, CPU s": round(cost.cpu_seconds - teacher.spent),
                "peak, MB": peak_memory() // 10**6,
                "folder, MB": sum(file.stat().st_size for file in path.rglob("*")) // 10**6,
            }
            path.with_suffix(".json").write_text(json.dumps(costs))
        return kerascomp.load(path)

    def derived(self, name: str, make: Callable[[], kerascomp.Embedder]) -> kerascomp.Embedder:
        """Return the result of another job."""
        if not (path := self.folder / name).exists():
            make().save(path)
        return kerascomp.load(path)

    def costs(self) -> dict[str, dict[str, int]]:
        return {file.stem: json.loads(file.read_text()) for file in sorted(self.folder.glob("*.json"))}

    def model2vec(self) -> Embed:
        """Return model2vec's table from MiniLM, with the settings that its makers advise: its defaults."""
        from model2vec import StaticModel
        from model2vec.distill import distill

        if not (path := self.folder / "model2vec").exists():
            distill(MINILM, device="cpu").save_pretrained(path)
        return StaticModel.from_pretrained(path).encode
