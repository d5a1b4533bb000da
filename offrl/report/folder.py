"""A sweep's folder: where its files are, and what they say about each trial."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offrl.errors import OffrlError
from offrl.files import digest, read_json, write_json, write_text

RESULTS_VERSION = 1
_GROUPS = ("env", "dataset", "algo", "budget")
_SEEDS = ("seed", "dataset.seed")


@dataclass(frozen=True)
class Planned:
    id: str
    setting: str  # the same for trials that differ only in their seeds
    settings: dict[str, Any]  # flat, by the keys of the command line
    seed: int
    dataset_seed: int


def setting_of(config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    settings = {key: value for key, value in config.items() if key not in _SEEDS}
    return digest(settings), settings


def nested(config: dict[str, Any]) -> dict[str, Any]:
    """A flat config in the shape of conf/."""
    tree: dict[str, Any] = {}
    for key, value in config.items():
        *path, last = f"{key}.name".split(".") if key in _GROUPS else key.split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[last] = value
    return tree


@dataclass(frozen=True)
class OutFolder:
    path: Path

    @property
    def jobs(self) -> Path:
        return self.path / "jobs"

    def trial(self, name: str) -> Path:
        return self.path.joinpath("trials", name)

    def dataset(self, name: str) -> Path:
        return self.path.joinpath("datasets", f"{name}.json")

    def failure(self, name: str) -> Path:
        return self.path.joinpath("failures", f"{name}.txt")

    def record_failure(self, name: str, message: str, traceback: str = "") -> None:
        write_text(self.failure(name), f"{' '.join(message.split())}\n\n{traceback}")

    def failure_message(self, name: str) -> str | None:
        try:
            return self.failure(name).read_text("utf-8").partition("\n")[0]
        except FileNotFoundError:
            return None

    def has_result(self, name: str) -> bool:
        return self.path.joinpath("trials", name, "result.json").exists()

    def result(self, name: str) -> dict[str, Any] | None:
        try:
            return _versioned(self.trial(name) / "result.json")
        except FileNotFoundError:
            return None

    def record_plan(self, configs: dict[str, dict[str, Any]]) -> None:
        """One file a command, so that several commands can fill one folder, even at once."""
        settings, trials = {}, {}
        for name, config in configs.items():
            setting, settings[setting] = setting_of(config)
            trials[name] = [setting, *(config[key] for key in _SEEDS)]
        plan = {"version": RESULTS_VERSION, "settings": settings, "trials": trials}
        write_json(self.path / "plans" / f"{digest(trials)}.json", plan)

    def planned(self) -> list[Planned]:
        """The trials of every command that was run in this folder."""
        trials = {}
        for file in sorted(self.path.glob("plans/*.json")):
            plan = _versioned(file)
            for name, (setting, *seeds) in plan["trials"].items():
                trials[name] = Planned(name, setting, plan["settings"][setting], *seeds)
        if not trials:
            raise OffrlError(f"{self.path} holds no sweep. Give the folder that was its out=.")
        return list(trials.values())


def _versioned(file: Path) -> dict[str, Any]:
    content = read_json(file)
    if content["version"] != RESULTS_VERSION:
        raise OffrlError(f"{file} has format version {content['version']}. Upgrade offrl.")
    return content
