"""Writing a dataset as a Minari folder in the hdf5 format."""

import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.arrays.values import counted
from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete, Encoding
from offrl.errors import OffrlError
from offrl.files import writing

REFERENCES = {"ref_min_score": "random_return", "ref_max_score": "online_return"}
_MINARI_VERSION = "0.5.0"  # the oldest with this layout, so that every later one accepts it


def write_minari(dataset: Dataset, destination: str | os.PathLike[str]) -> list[str]:
    """Write a new folder, whole or not at all. Returns what Minari's users need to be told."""
    folder = Path(destination).resolve()
    scratch = folder.with_name(f".tmp{uuid.uuid4().hex}")
    try:
        with writing(folder):
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise OffrlError(f"{destination} exists already. Name a new folder, or remove it.")
            data = scratch / "data"
            data.mkdir(parents=True)
            _write_episodes(dataset, data / "main_data.hdf5")
            metadata = _metadata(dataset, _name(folder), (data / "main_data.hdf5").stat().st_size)
            (data / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
            for file in data.iterdir():
                with file.open("rb") as content:
                    os.fsync(content.fileno())
            scratch.rename(folder)  # fails if the folder has been filled meanwhile
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return _notes(dataset)


def _name(folder: Path) -> str:
    """Minari lists a dataset only if its id is its path below the root of all datasets."""
    root = Path(os.environ.get("MINARI_DATASETS_PATH", "~/.minari/datasets")).expanduser().resolve()
    return folder.relative_to(root).as_posix() if root in folder.parents else folder.name


def _first_label(space: Discrete) -> int | None:
    """Where gymnasium's Discrete starts, if it can express these labels."""
    start = space.labels[0]
    if type(start) is int and all(type(each) is int and abs(each) < 2**62 for each in space.labels):
        return start if space.labels == tuple(range(start, start + space.size)) else None
    return None


def _write_episodes(dataset: Dataset, path: Path) -> None:
    import h5py

    space, actions = dataset.spec.actions, dataset.actions
    if isinstance(space, Discrete):
        actions = actions.astype(np.int64) + (_first_label(space) or 0)
    cut = ~dataset.finished
    truncated = dataset.truncated.copy()
    truncated[dataset.episode_ends[cut] - 1] = True  # every Minari episode ends with a flag
    columns = {
        "actions": actions,
        "rewards": dataset.rewards,
        "terminations": dataset.terminated,
        "truncations": truncated,
    }
    if dataset.action_probs is not None:
        columns["infos/action_prob"] = dataset.action_probs
    bounds = zip(dataset.episode_starts, dataset.episode_ends, strict=True)
    with h5py.File(path, "w", track_order=True) as file:
        for index, (start, stop) in enumerate(bounds):
            group = file.create_group(f"episode_{index}")
            group["observations"] = dataset.observations[start + index : stop + index + 1]
            for name, column in columns.items():
                group[name] = column[start:stop]
            group.attrs.update(
                id=index,
                total_steps=stop - start,
                cut=cut[index],
                starts_at_reset=dataset.starts_at_reset[index],
                has_final_observation=dataset.has_final_observation[index],
            )


def _box(dtype: np.dtype, low: list[Any], high: list[Any]) -> dict[str, Any]:
    return {"type": "Box", "dtype": str(dtype), "shape": [len(low)], "low": low, "high": high}


def _metadata(dataset: Dataset, name: str, size: int) -> dict[str, Any]:
    obs, space = dataset.observations, dataset.spec.actions
    low, high = [-np.inf] * obs.shape[1], [np.inf] * obs.shape[1]
    if obs.dtype.kind != "f":
        low, high = [int(obs.min())] * obs.shape[1], [int(obs.max())] * obs.shape[1]
    if isinstance(space, Discrete):
        start = _first_label(space) or 0
        actions = {"type": "Discrete", "dtype": "int64", "start": start, "n": space.size}
    else:
        actions = _box(dataset.actions.dtype, list(space.low), list(space.high))
    scores = {key: dataset.measures.get(measure) for key, measure in REFERENCES.items()}
    return {
        "dataset_id": name,
        "minari_version": _MINARI_VERSION,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "total_episodes": dataset.num_episodes,
        "total_steps": len(dataset),
        "dataset_size": round(size / 1e6, 1),
        "observation_space": json.dumps(_box(obs.dtype, low, high)),
        "action_space": json.dumps(actions),
        "description": " ".join(["Written by offrl.", *_notes(dataset)]),
        **{key: score for key, score in scores.items() if score is not None},
        "offrl": {
            "spec": dataset.spec.to_json(),
            "actions_are_positions": isinstance(space, Discrete) and _first_label(space) is None,
            "provenance": dataset.provenance,
            "measures": dataset.measures,
        },
    }


def _notes(dataset: Dataset) -> list[str]:
    space, encoding, notes = dataset.spec.actions, dataset.spec.encoding, []
    if isinstance(space, Discrete) and _first_label(space) is None:
        notes.append(f"Minari has no labels, so actions are positions in {list(space.labels)}.")
    if missing := int((~dataset.has_final_observation).sum()):
        notes.append(
            f"The log lacks the final observation of {counted(missing, 'episode')}. Minari needs "
            "one, so the one before is repeated and the episode's has_final_observation is false. "
            "offrl learns no value from that step unless it is terminal; other tools will."
        )
    if cut := int((~dataset.finished).sum()):
        notes.append(f"{counted(cut, 'unfinished episode')} will appear truncated in Minari.")
    if encoding != Encoding():
        notes.append(
            f"Observations are codes. Networks see x / {encoding.divisor:g} + {encoding.shift:g}."
        )
    return notes
