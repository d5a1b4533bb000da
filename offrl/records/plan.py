"""What each command asked of a folder. Several commands can fill one, even at once."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from offrl.errors import OffrlError
from offrl.files import digest, write_json
from offrl.records.folder import RESULTS_VERSION, OutFolder, read_record

Flat = dict[str, Any]  # settings, by the keys of the command line
_GROUPS = ("env", "dataset", "algo", "budget")
_SEEDS = ("seed", "dataset.seed")


@dataclass(frozen=True)
class Planned:
    id: str
    setting: str  # the same for trials that differ only in their seeds
    settings: Flat
    seed: int
    dataset_seed: int
    date: str  # of its log, or empty


class Candidate(NamedTuple):
    """What one estimate is of, and by."""

    trial: str
    step: int | None  # of a snapshot, or None for the final policy
    estimator: str
    seed: int


def nested(config: Flat) -> dict[str, Any]:
    """In the shape of conf/."""
    tree: dict[str, Any] = {}
    for key, value in config.items():
        *path, last = f"{key}.name".split(".") if key in _GROUPS else key.split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[last] = value
    return tree


def record_plan(
    out: OutFolder,
    configs: dict[str, Flat],
    estimates: dict[str, Candidate] | None = None,
    dates: dict[str, str] | None = None,
) -> Path:
    """`dates` are those of users' logs, by their `dataset.content`."""
    for name in () if out.plans.is_dir() else ("results.csv", "report.html"):
        if (file := out.path / name).exists():
            raise OffrlError(
                f"{file} is not from a sweep, and would be replaced. Choose another out=."
            )
    settings, trials = {}, {}
    for name, config in configs.items():
        setting = {key: value for key, value in config.items() if key not in _SEEDS}
        trials[name] = [digest(setting), *(config[key] for key in _SEEDS)]
        settings[trials[name][0]] = setting
    file = out.plans / f"{digest(trials)}.json"
    write_json(
        file,
        {"version": RESULTS_VERSION, "settings": settings, "trials": trials, "dates": dates or {}},
    )
    if estimates:
        content = {"version": RESULTS_VERSION, "time": time.time(), "estimates": estimates}
        write_json(file.with_name(f"{digest(estimates)}.estimates"), content)
    return file


def planned_trials(out: OutFolder) -> dict[str, Planned]:
    """Those of every command that was run in the folder, by their ids."""
    trials = {}
    for plan in map(read_record, sorted(out.plans.glob("*.json"))):
        for name, (setting, seed, dataset_seed) in plan["trials"].items():
            settings = plan["settings"][setting]
            date = plan.get("dates", {}).get(settings.get("dataset.content"), "")
            trials[name] = Planned(name, setting, settings, seed, dataset_seed, date)
    if not trials:
        raise OffrlError(f"{out.path} holds no sweep. Give the folder that was its out=.")
    return trials


def planned_estimates(out: OutFolder) -> dict[Candidate, str]:
    """Their ids. Of several with other settings, the latest command's count."""
    names: dict[tuple[Any, ...], dict[Candidate, str]] = {}
    plans = map(read_record, out.plans.glob("*.estimates"))
    for plan in sorted(plans, key=lambda each: each["time"]):
        own: dict[tuple[Any, ...], dict[Candidate, str]] = defaultdict(dict)
        for name, key in plan["estimates"].items():
            own[tuple(key[:3])][Candidate(*key)] = name
        names |= own
    return {key: name for each in names.values() for key, name in each.items()}
