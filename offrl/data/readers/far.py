"""Naming the cells of a log that lie far from all others, and doubting those that would rule it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.arrays.values import counted
from offrl.data.dataset import Dataset
from offrl.data.outliers import beyond, suspects, usual_range
from offrl.data.spaces import Box

_MOST_NAMED = 5  # columns, since each cell's line must be looked up


class Far(NamedTuple):
    notes: list[str]
    doubt: str | None


def far_cells(
    dataset: Dataset,
    arrays: Mapping[str, Any],
    place: Callable[[str, int, int, object], str],
    declared: Declared,
) -> Far:
    """`arrays` are the roles' values in the file's order, and `place` says where one of them is."""

    def column(role: str, index: int = 0) -> np.ndarray:
        return np.reshape(arrays[role], (len(arrays[role]), -1))[:, index]

    def named(role: str, index: int, far: np.ndarray) -> str:
        row, others = int(far.argmax()), int(far.sum()) - 1
        text = f"{place(role, row, index, column(role, index)[row])}, far from the column's others"
        text += f" (as in {counted(others, 'more row')})" * (others > 0)
        return text[0].upper() + text[1:]

    notes, doubts, spec = [], [], dataset.spec
    features = list(enumerate(spec.features.columns)) if spec.features else []
    for index, feature in [each for each in features if each[1].usual][:_MOST_NAMED]:
        values = column("obs", index)
        far = beyond(values - feature.origin, feature.usual) & ~np.isin(values, declared.fillers)
        if far.any():
            notes.append(
                f"{named('obs', index, far)}. It is drawn in towards them, and sets no scale. If "
                "it stands for no value, add it to dataset.missing=[...]."
            )
    if spec.rewards.kind != "none" and (usual := usual_range(rewards := column("reward"))):
        notes.append(f"{named('reward', 0, beyond(rewards, usual))}. It counts in full.")
        # A prize or a crash at an episode's end is the usual way of things.
        ends = dataset.rewards[dataset.terminated] if dataset.terminated.mean() < 0.5 else []
        if (odd := suspects(rewards, 2, np.isin(rewards, ends))).any():
            doubts.append(f"{named('reward', 0, odd)}, and would outweigh them")
    if column("action").dtype.kind in "iuf" and not (declared.space or declared.bounds):
        # A far label is only a name, unless it is a filler.
        most = max(2, len(dataset) // 200) * isinstance(spec.actions, Box)
        for index in range(np.size(arrays["action"][0])):
            if (odd := suspects(column("action", index), most)).any():
                doubts.append(f"{named('action', index, odd)}, and would be an action to take")
    remedy = "Correct or remove that row or, if it really happened, add dataset.outliers=real."
    return Far(notes, f"{doubts[0]}. {remedy}" if doubts else None)
