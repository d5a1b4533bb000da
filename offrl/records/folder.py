"""A sweep's folder: where its files are, and what they say about each trial."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from offrl.files import check_version, read_json, write_text

RESULTS_VERSION = 1
Status = Literal["done", "failed", "missing"]
REDO = ".redo"  # in a task's folder, it voids the files there until they have been replaced
CLONES = {"sample": "log.clone", "argmax": "log.likeliest"}  # the selector's own, by how they act


def is_clone(name: str) -> bool:
    return name.partition("-")[0] in CLONES.values()


def read_record(file: Path, latest: int = RESULTS_VERSION) -> Any:
    content = read_json(file)
    check_version(file, content["version"], latest)
    return content


@dataclass(frozen=True)
class OutFolder:
    path: Path

    @property
    def jobs(self) -> Path:
        return self.path / "jobs"

    @property
    def plans(self) -> Path:
        return self.path / "plans"

    def trial(self, name: str) -> Path:
        return self.path.joinpath("trials", name)

    def policy(self, name: str, step: int | None = None) -> Path:
        """A trial's final policy, its snapshot at a step, or one of the selector's clones."""
        if is_clone(name):
            return self.path.joinpath("clones", name, "policy.safetensors")
        file = "policy" if step is None else f"snapshots/{step}"
        return self.trial(name) / f"{file}.safetensors"

    def dataset(self, name: str) -> Path:
        return self.path.joinpath("datasets", f"{name}.json")

    def estimate(self, name: str) -> Path:
        return self.path.joinpath("estimates", name, "estimate.json")

    def failure(self, name: str) -> Path:
        return self.path.joinpath("failures", f"{name}.txt")

    def record_failure(self, name: str, message: str, traceback: str = "") -> None:
        write_text(self.failure(name), f"{' '.join(message.split())}\n\n{traceback}")

    def failure_message(self, name: str) -> str | None:
        try:
            return self.failure(name).read_text("utf-8").partition("\n")[0]
        except FileNotFoundError:
            return None

    def status(self, name: str) -> Status:
        folder = self.trial(name)
        if (folder / "result.json").exists() and not (folder / REDO).exists():
            return "done"
        return "failed" if self.failure(name).exists() else "missing"
