"""A sweep's folder: where its files are, and what they say about each trial."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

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


class Candidate(NamedTuple):
    """What one estimate is of, and by."""

    trial: str
    step: int | None  # of a snapshot, or None for the final policy
    estimator: str
    seed: int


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

    def policy(self, name: str, step: int | None = None) -> Path:
        """A trial's final policy, or its snapshot at a step."""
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

    def has_result(self, name: str) -> bool:
        return self.path.joinpath("trials", name, "result.json").exists()

    def result(self, name: str) -> dict[str, Any] | None:
        try:
            return _versioned(self.trial(name) / "result.json")
        except FileNotFoundError:
            return None

    def record_plan(
        self, configs: dict[str, dict[str, Any]], estimates: dict[str, Candidate] | None = None
    ) -> Path:
        """One file a command, so that several commands can fill one folder, even at once."""
        settings, trials = {}, {}
        for name, config in configs.items():
            setting, settings[setting] = setting_of(config)
            trials[name] = [setting, *(config[key] for key in _SEEDS)]
        file = self.path / "plans" / f"{digest(trials)}.json"
        write_json(file, {"version": RESULTS_VERSION, "settings": settings, "trials": trials})
        if estimates:
            content = {"version": RESULTS_VERSION, "time": time.time(), "estimates": estimates}
            write_json(file.with_name(f"{digest(estimates)}.estimates"), content)
        return file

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

    def estimates(self) -> dict[Candidate, dict[str, Any]]:
        """The finished estimates. Of several with other settings, the latest command's count."""
        names: dict[tuple[Any, ...], dict[Candidate, str]] = {}
        plans = map(_versioned, self.path.glob("plans/*.estimates"))
        for plan in sorted(plans, key=lambda each: each["time"]):
            own: dict[tuple[Any, ...], dict[Candidate, str]] = defaultdict(dict)
            for name, key in plan["estimates"].items():
                own[tuple(key[:3])][Candidate(*key)] = name
            names |= own
        files = {key: self.estimate(name) for each in names.values() for key, name in each.items()}
        return {key: _versioned(file) for key, file in files.items() if file.exists()}


def _versioned(file: Path) -> dict[str, Any]:
    content = read_json(file)
    if content["version"] != RESULTS_VERSION:
        raise OffrlError(f"{file} has format version {content['version']}. Upgrade offrl.")
    return content
