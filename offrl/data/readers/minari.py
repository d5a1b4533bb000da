"""Minari's hdf5 folders, read directly: its own loader may import the code that a file names."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.minari import REFERENCES
from offrl.data.readers.building import build
from offrl.data.readers.containers import Hdf5, open_hdf5
from offrl.data.readers.formats import damaged
from offrl.data.readers.log import Log
from offrl.data.spaces import Box, Discrete, Spec
from offrl.errors import OffrlError

_ARRAYS = {
    "obs": "observations",
    "action": "actions",
    "reward": "rewards",
    "terminated": "terminations",
    "truncated": "truncations",
}


def read_minari(path: Path, description: Path, data: Path, declared: Declared) -> Log:
    try:
        metadata = json.loads(description.read_bytes())
        obs_space, action_space, env = (
            json.loads(metadata.get(key) or "{}")
            for key in ("observation_space", "action_space", "env_spec")
        )
        ours = metadata.get("offrl")
        stored = Spec.from_json(ours["spec"]).actions if ours else _space(path, action_space)
        parts = _parts("observations", obs_space)
        notes = ["Text in the observations is left out."] * ('"Text"' in json.dumps(obs_space))
        references: Any = {
            name: float(metadata[key])
            for key, name in REFERENCES.items()
            if metadata.get(key) is not None and math.isfinite(metadata[key])
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(description, repr(error)) from error
    with open_hdf5(path, data) as reader:
        count = len(reader.file)
        if not count or count != metadata.get("total_episodes", count):
            stated = metadata.get("total_episodes")
            raise damaged(path, f"it holds {count} episodes, and its description says {stated}")
        episodes = [_episode(reader, f"episode_{each}", parts, bool(ours)) for each in range(count)]
        marks = [dict(reader.file[f"episode_{each}"].attrs) for each in range(count) if ours]

    lengths = np.array([len(each["reward"]) for each in episodes])
    try:
        arrays = {role: np.concatenate([each[role] for each in episodes]) for role in episodes[0]}
    except (ValueError, KeyError) as error:
        raise damaged(path, "its episodes' arrays differ in width") from error
    arrays["episode"] = np.arange(count).repeat(lengths)
    if lengths.sum() != metadata.get("total_steps", lengths.sum()):
        notes.append(
            f"The description says {metadata['total_steps']} steps. All {lengths.sum()} are read."
        )
    if ours and isinstance(stored, Discrete) and ours["actions_are_positions"]:
        arrays["action"] = np.array(stored.labels)[arrays["action"]]
    if not declared.space and stored and declared.action_kind in (None, stored.kind):
        declared = declared if declared.bounds else replace(declared, space=stored)
    elif not (declared.space or declared.action_kind) and action_space.get("type") == "Box":
        declared = replace(declared, action_kind="continuous")
    declared = replace(declared, time_limit=declared.time_limit or env.get("max_episode_steps"))

    def locate(role: str, row: int, column: int, value: object) -> tuple[str, object]:
        episode = arrays["episode"][row]
        step = row - lengths[:episode].sum() + (role == "next_obs")
        array = _ARRAYS.get(role.removeprefix("next_"), role)
        return f"episode_{episode}, '{array}', row {step}, column {column} (counted from 0)", value

    names = {role: [name] for role, name in _ARRAYS.items()}
    if ours:
        arrays["truncated"][np.cumsum(lengths) - 1] &= [not each["cut"] for each in marks]
    log = build(path, "minari", arrays, names, declared, locate, notes)
    log = replace(log, dataset=replace(log.dataset, measures=references))
    return _restored(log, ours, marks) if ours and log.dataset.num_episodes == count else log


def _space(path: Path, space: dict[str, Any]) -> Discrete | Box | None:
    kind = space.get("type")
    if kind == "Discrete":
        start = space.get("start", 0)
        return Discrete(tuple(range(start, start + space["n"])))
    if kind == "Box" and np.isfinite([space["low"], space["high"]]).all():
        return Box(space["low"], space["high"])
    if kind not in (None, "Box", "Text"):
        raise OffrlError(f"{path} has {kind} actions, and offrl learns Discrete or Box ones.")
    return None


def _parts(name: str, space: dict[str, Any]) -> list[str]:
    """The arrays that make up an observation, in the order in which gymnasium flattens them."""
    subspaces = space.get("subspaces")
    if subspaces is None:
        return [] if space.get("type") == "Text" else [name]
    if isinstance(subspaces, list):
        subspaces = {f"_index_{index}": each for index, each in enumerate(subspaces)}
    return [part for key, each in subspaces.items() for part in _parts(f"{name}/{key}", each)]


def _episode(reader: Hdf5, name: str, parts: list[str], ours: bool) -> dict[str, np.ndarray]:
    if name not in reader.file:
        raise damaged(reader.path, f"{name} is missing")
    group = reader.file[name]
    arrays = {role: reader.load(group, key) for role, key in _ARRAYS.items() if role != "obs"}
    if ours and "infos/action_prob" in group:
        arrays["action_prob"] = reader.load(group, "infos/action_prob")
    steps = arrays["reward"].size
    observed = {part: reader.load(group, part) for part in parts}
    for key, array in (
        {_ARRAYS.get(role, role): each for role, each in arrays.items()} | observed
    ).items():
        needed = steps + (key in observed)
        if array.shape[:1] != (needed,):
            raise OffrlError(
                f"{reader.path}, {name}: '{key}' has {len(np.atleast_1d(array))} rows, but an "
                f"episode of {steps} steps needs {needed}. Collect or export the dataset again."
            )
    if not observed or any(array.dtype.kind not in "biuf" for array in observed.values()):
        raise OffrlError(
            f"{reader.path}, {name}: the observations are text or JPEG images, and offrl reads "
            "numbers. Write images with jpeg_encoding=False."
        )
    obs = np.hstack([array.reshape(steps + 1, -1) for array in observed.values()])
    return arrays | {"obs": obs[:-1], "next_obs": obs[1:]}


def _restored(log: Log, ours: dict[str, Any], marks: list[dict[str, Any]]) -> Log:
    """With what offrl wrote beside Minari's own fields."""
    dataset = replace(
        log.dataset,
        spec=replace(log.dataset.spec, encoding=Spec.from_json(ours["spec"]).encoding),
        starts_at_reset=np.array([each["starts_at_reset"] for each in marks]),
        has_final_observation=np.array([each["has_final_observation"] for each in marks]),
        provenance=log.dataset.provenance | ours["provenance"] | {"format": "minari"},
        measures=ours["measures"],
    )
    outdated = log.dataset.remarks()
    notes = [note for note in log.notes if note not in outdated] + dataset.remarks()
    return replace(log, dataset=dataset, notes=notes)
