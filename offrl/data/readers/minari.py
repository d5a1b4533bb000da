"""Minari's folders, read directly: its own loader may import the code that a file names."""

import json
import math
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays.actions import MOST_LABELS
from offrl.data.arrays.steps import Declared
from offrl.data.features import Feature
from offrl.data.minari import REFERENCES
from offrl.data.readers.building import Found, build, spread
from offrl.data.readers.containers import open_hdf5
from offrl.data.readers.formats import check_size, damaged
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.spaces import Box, Discrete, Spec
from offrl.errors import OffrlError

_ARRAYS = {
    "obs": "observations",
    "action": "actions",
    "reward": "rewards",
    "terminated": "terminations",
    "truncated": "truncations",
}
_PROBS = "infos/action_prob"
Stored = dict[str, np.ndarray]


def read_minari(path: Path, files: list[Path], options: ReadOptions, declared: Declared) -> Log:
    description, *data = files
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
    stored_episodes, marks = (
        _from_hdf5(path, data[0], parts, bool(ours))
        if data[0].suffix == ".hdf5"
        else (_from_arrow(path, data, parts), [])
    )
    count = len(stored_episodes)
    if not count or count != metadata.get("total_episodes", count):
        stated = metadata.get("total_episodes")
        raise damaged(path, f"it holds {count} episodes, and its description says {stated}")
    episodes = [_episode(path, index, each, parts) for index, each in enumerate(stored_episodes)]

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
        arrays["action"] = stored.to_user(arrays["action"])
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
    features = [
        Feature(name)
        for part in parts
        for name in spread([part.removeprefix("observations/")], stored_episodes[0][part][0].size)
    ]
    log = build(Found(path, "minari", arrays, names, locate, notes, features), options, declared)
    log = replace(log, dataset=replace(log.dataset, measures=references))
    return _restored(log, ours, marks) if ours and log.dataset.num_episodes == count else log


def _space(path: Path, space: dict[str, Any]) -> Discrete | Box | None:
    kind = space.get("type")
    if kind == "Discrete":
        start = space.get("start", 0)
        return Discrete(tuple(range(start, start + space["n"])))
    if (
        kind == "MultiDiscrete"
        and math.prod(sizes := np.ravel(space["nvec"]).tolist()) <= MOST_LABELS
    ):
        starts = np.ravel(space.get("start", [0] * len(sizes))).tolist()
        choices = [range(start, start + size) for start, size in zip(starts, sizes, strict=True)]
        return Discrete(tuple(product(*choices) if len(sizes) > 1 else choices[0]))
    if kind == "Box" and np.isfinite([space["low"], space["high"]]).all():
        return Box(space["low"], space["high"])
    if kind not in (None, "Box", "Text", "MultiDiscrete", "MultiBinary"):
        raise OffrlError(f"{path} has {kind} actions, and offrl learns choices or amounts.")
    return None


def _parts(name: str, space: dict[str, Any]) -> list[str]:
    """The arrays that make up an observation, in the order in which gymnasium flattens them."""
    subspaces = space.get("subspaces")
    if subspaces is None:
        return [] if space.get("type") == "Text" else [name]
    if isinstance(subspaces, list):
        subspaces = {f"_index_{index}": each for index, each in enumerate(subspaces)}
    return [part for key, each in subspaces.items() for part in _parts(f"{name}/{key}", each)]


def _from_hdf5(
    path: Path, file: Path, parts: list[str], ours: bool
) -> tuple[list[Stored], list[Any]]:
    """With the attributes that offrl wrote for each episode."""
    with open_hdf5(path, file) as reader:
        names = [f"episode_{index}" for index in range(len(reader.file))]
        for name in (name for name in names if name not in reader.file):
            raise damaged(path, f"{name} is missing")
        groups = [reader.file[name] for name in names]
        wanted = [*parts, *list(_ARRAYS.values())[1:]]
        episodes = [
            {key: reader.load(group, key) for key in wanted + [_PROBS] * (ours and _PROBS in group)}
            for group in groups
        ]
        return episodes, [dict(group.attrs) for group in groups if ours]


def _from_arrow(path: Path, files: list[Path], parts: list[str]) -> list[Stored]:
    """A folder of files an episode, in which all but the observations have a spare last row."""
    import pyarrow as pa
    import pyarrow.dataset

    def column(table: Any, key: str) -> np.ndarray:
        first, *inner = key.split("/")
        values = table[first].combine_chunks()
        for name in inner:
            values = values.field(name.removeprefix("_index_"))
        flat = values.flatten() if pa.types.is_fixed_size_list(values.type) else values
        return flat.to_numpy(zero_copy_only=False).reshape(len(values), -1)[
            : None if key in parts else -1
        ]

    episodes, size = [], 0
    try:
        for _, own in groupby(files, lambda file: file.parent):
            table = pyarrow.dataset.dataset([*map(str, own)], format=files[0].suffix[1:]).to_table()
            check_size(path, size := size + table.nbytes)
            episodes.append(
                {key: column(table, key) for key in [*parts, *list(_ARRAYS.values())[1:]]}
            )
    except (pa.ArrowException, KeyError, ValueError) as error:
        raise damaged(path, error) from error
    return episodes


def _episode(path: Path, number: int, stored: Stored, parts: list[str]) -> Stored:
    """By role."""
    steps = stored["rewards"].size
    for key, array in stored.items():
        if array.shape[:1] != (needed := steps + (key in parts),):
            raise OffrlError(
                f"{path}, episode_{number}: '{key}' has {len(np.atleast_1d(array))} rows, but an "
                f"episode of {steps} steps needs {needed}. Collect or export the dataset again."
            )
    if not parts or any(stored[part].dtype.kind not in "biuf" for part in parts):
        raise OffrlError(
            f"{path}, episode_{number}: the observations are text or JPEG images, and offrl reads "
            "numbers. Write images with jpeg_encoding=False."
        )
    obs = np.hstack([stored[part].reshape(steps + 1, -1) for part in parts])
    roles = _ARRAYS | {"action_prob": _PROBS}
    arrays = {role: stored[key] for role, key in roles.items() if key in stored}
    return arrays | {"obs": obs[:-1], "next_obs": obs[1:]}


def _restored(log: Log, ours: dict[str, Any], marks: list[dict[str, Any]]) -> Log:
    """With what offrl wrote beside Minari's own fields."""
    spec, read = Spec.from_json(ours["spec"]), log.dataset.spec
    spec = (
        spec
        if spec.actions == read.actions and spec.rewards.unit
        else replace(read, encoding=spec.encoding)
    )
    dataset = replace(
        log.dataset,
        spec=spec,
        starts_at_reset=np.array([each["starts_at_reset"] for each in marks]),
        has_final_observation=np.array([each["has_final_observation"] for each in marks]),
        provenance=log.dataset.provenance | ours["provenance"] | {"format": "minari"},
        measures=ours["measures"],
    )
    outdated = log.dataset.remarks()
    notes = [note for note in log.notes if note not in outdated] + dataset.remarks()
    return replace(log, dataset=dataset, notes=notes)
