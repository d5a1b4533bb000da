"""From a user's arrays, one row per step, to the fields of a Dataset."""

import logging
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from offrl.data.spaces import Box, Discrete, Spec
from offrl.errors import OffrlError

log = logging.getLogger(__name__)


def assemble(
    observations: ArrayLike,
    actions: ArrayLike,
    rewards: ArrayLike,
    terminated: ArrayLike,
    truncated: ArrayLike | None,
    next_observations: ArrayLike | None,
    action_space: Discrete | Box | None,
    action_probs: ArrayLike | None,
) -> dict[str, Any]:
    count = len(np.atleast_1d(observations))
    if not count:
        raise OffrlError("The arrays are empty: a dataset needs at least one step.")
    obs = _numbers("observations", observations, count)
    rewards = _column("rewards", rewards, count)
    terminated = _flags("terminated", terminated, count)
    truncated = _flags("truncated", np.zeros(count) if truncated is None else truncated, count)
    space, stored_actions = _actions(np.asarray(actions), action_space, count)

    flagged = terminated | truncated
    is_last = flagged.copy()
    is_last[-1] = True
    if next_observations is None:
        successor = obs
    else:
        successor = _numbers("next_observations", next_observations, count)
        if successor.shape != obs.shape:
            raise OffrlError(
                f"next_observations has {successor.shape[1]} columns and observations "
                f"{obs.shape[1]}. They must have the same."
            )
        # Where rows are missing from the log, the episode is cut and then joined midway.
        is_last[:-1] |= (successor[:-1] != obs[1:]).any(1)
    ends = np.flatnonzero(is_last) + 1
    if next_observations is None and (unknown := int((~terminated[ends - 1]).sum())):
        log.warning("%d rows have no successor, so no value is learned from them.", unknown)

    stored = obs.astype(np.result_type(obs, successor), copy=False)
    return {
        "spec": Spec(obs.shape[1], space),
        "observations": np.insert(stored, ends, successor[ends - 1], axis=0),
        "actions": stored_actions,
        "rewards": rewards.astype(np.result_type(rewards, np.float32)),
        "terminated": terminated,
        "truncated": truncated,
        "episode_ends": ends,
        "starts_at_reset": np.r_[True, flagged[ends[:-1] - 1]],
        "has_final_observation": np.full(len(ends), next_observations is not None),
        "action_probs": None
        if action_probs is None
        else _probabilities(action_probs, count, space),
    }


def _refuse_rows(name: str, values: np.ndarray, bad: np.ndarray, rule: str) -> None:
    if bad.any():
        where = tuple(int(index) for index in np.argwhere(bad)[0])
        raise OffrlError(f"{name}{list(where)} is {values[where]}, but must be {rule}.")


def _rows(name: str, values: ArrayLike, count: int) -> np.ndarray:
    array = np.atleast_1d(values)
    if len(array) != count:
        raise OffrlError(f"{name} has {len(array)} rows, but observations has {count}.")
    return array.reshape(count, -1)


def _numbers(name: str, values: ArrayLike, count: int) -> np.ndarray:
    array = _rows(name, values, count)
    if array.dtype.kind not in "biuf":
        raise OffrlError(f"{name} must hold numbers, but its type is {array.dtype}.")
    largest = np.finfo(np.float32).max
    if array.dtype.kind == "f":
        _refuse_rows(name, array, ~(np.abs(array) <= largest), "a finite 32-bit number")
    return array


def _column(name: str, values: ArrayLike, count: int) -> np.ndarray:
    array = _numbers(name, values, count)
    if array.shape[1] != 1:
        raise OffrlError(f"{name} must have one value a row, but has {array.shape[1]}.")
    return array[:, 0]


def _flags(name: str, values: ArrayLike, count: int) -> np.ndarray:
    array = _column(name, values, count)
    _refuse_rows(name, array, (array != 0) & (array != 1), "true or false")
    return array.astype(bool)


def _probabilities(values: ArrayLike, count: int, space: Discrete | Box) -> np.ndarray:
    array = _column("action_probs", values, count)
    _refuse_rows("action_probs", array, array <= 0, "above 0, since the action was taken")
    if isinstance(space, Discrete):
        _refuse_rows("action_probs", array, array > 1 + 1e-6, "at most 1")
    return array.astype(np.result_type(array, np.float32))


def _actions(
    actions: np.ndarray, space: Discrete | Box | None, count: int
) -> tuple[Discrete | Box, np.ndarray]:
    numeric = actions.dtype.kind in "biuf" or isinstance(space, Box)
    actions = (_numbers if numeric else _rows)("actions", actions, count)
    if space is None:
        if actions.shape[1] == 1 and actions.dtype.kind != "f":
            space = Discrete(tuple(np.unique(actions)))
        else:
            space = Box(tuple(actions.min(0)), tuple(actions.max(0)))
        log.warning("No action space was declared. From the data it is taken to be %s.", space)
    width = space.size if isinstance(space, Box) else 1
    if actions.shape[1] != width:
        raise OffrlError(f"actions has {actions.shape[1]} columns, but {space} needs {width}.")
    if isinstance(space, Box):
        slack = 1e-6 * np.maximum(np.abs(space.low), np.abs(space.high))  # 32-bit rounding
        outside = (actions < space.low - slack) | (actions > space.high + slack)
        _refuse_rows("actions", actions, outside, f"within {space}")
        return space, actions.astype(np.result_type(actions, np.float32))
    seen, inverse = np.unique(actions[:, 0], return_inverse=True)
    position = {label: index for index, label in enumerate(space.labels)}
    positions = np.array([position.get(label, -1) for label in seen.tolist()])[inverse]
    _refuse_rows("actions", actions[:, 0], positions < 0, f"one of {space.labels}")
    return space, positions.astype(np.min_scalar_type(space.size - 1))
