"""Names for people: each says what sets a trial apart from the others in its folder."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import compress
from pathlib import PurePath
from typing import Any

from offrl.records.plan import Flat, Planned

_COLUMNS = ["env", "dataset", "algo", "budget", "steps"]


def _part(key: str) -> str:
    if key.startswith("algo.") or key == "steps":
        return "algo"
    return "dataset" if key.startswith("dataset.") else "env"


def label_settings(trials: Collection[Planned]) -> tuple[dict[str, Flat], list[str]]:
    """Each setting's columns, and the keys that varied within one env, algo and budget."""

    settings, logs = {trial.setting: trial.settings for trial in trials}, _log_names(trials)

    def scope(each: Flat, key: str) -> tuple[str, ...]:
        owner = each[_part(key)] if _part(key) != "env" else ""
        return key, each["env"], each["budget"], owner

    # A file is known by its content, wherever it was found.
    paths: dict[str, str] = {}
    settings = {
        name: each
        | {"dataset.path": paths.setdefault(each["dataset.content"], each["dataset.path"])}
        if "dataset.content" in each
        else each
        for name, each in settings.items()
    }
    seen = defaultdict(set)
    for each in settings.values():
        for key in each.keys() - {"env", "dataset", "algo", "budget"}:
            seen[scope(each, key)].add(json.dumps(each[key]))
    # A setting that only some trials have varies too.
    for key, *rest in list(seen):
        if key.startswith(
            ("env.", "dataset.", "behaviour.supplied", "algo.target", "algo.recipe", "recipe")
        ):
            alike = (each for each in settings.values() if scope(each, key) == (key, *rest))
            seen[key, *rest] |= {json.dumps(each.get(key)) for each in alike}
    varied = sorted({key for (key, *_), values in seen.items() if len(values) > 1})
    several_budgets = len({each["budget"] for each in settings.values()}) > 1

    labels = {}
    for name, each in settings.items():
        details: dict[str, list[str]] = {"env": [], "dataset": [], "algo": []}
        if several_budgets:
            details["env"].append(f"budget={each['budget']}")
        for key in varied:
            if key in each and len(seen[scope(each, key)]) > 1:
                short = key.removeprefix(f"{_part(key)}.")
                log = key == "dataset.content" and logs.get(each[key])
                details[_part(key)].append(log or f"{short}={_text(each[key])}")
        labels[name] = {key: _text(each[key]) for key in [*_COLUMNS, *varied] if key in each}
        for label, part in [("task", "env"), ("data", "dataset"), ("method", "algo")]:
            suffix = f" ({', '.join(details[part])})" if details[part] else ""
            labels[name][label] = each[part] + suffix
    return labels, [key for key in varied if key not in _COLUMNS]


def _text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list) else value


def _log_names(trials: Collection[Planned]) -> dict[str, str]:
    """By content, the file and its date, with as much of the time as tells them apart."""
    logs = {
        each.settings["dataset.content"]: (PurePath(str(each.settings["dataset.path"])), each.date)
        for each in trials
        if each.date
    }
    for length in map(len, ["yyyy-mm-dd hh:mm", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd hh:mm:ss.sss"]):
        names = {key: f"{path.name} of {date[:length]}" for key, (path, date) in logs.items()}
        if len({*names.values()}) == len({(path.name, date) for path, date in logs.values()}):
            break
    uses = Counter(names.values())
    return {key: f"{name} #{key[:6]}" if uses[name] > 1 else name for key, name in names.items()}


def trial_names(trials: Collection[Planned]) -> dict[str, str]:
    """By id: the algorithm, and whatever else varied."""
    labels = label_settings(trials)[0]
    parts = {
        each.id: [
            *(labels[each.setting][label] for label in ("method", "task", "data")),
            f"dataset seed {each.dataset_seed}",
            f"seed {each.seed}",
        ]
        for each in trials
    }
    varied = [len(set(column)) > 1 for column in zip(*parts.values(), strict=True)]
    return {name: ", ".join(compress(each, [True, *varied[1:]])) for name, each in parts.items()}
