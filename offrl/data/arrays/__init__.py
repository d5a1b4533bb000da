"""From arrays with one row a step to the fields of a Dataset. Every reader ends here."""

from typing import Any, NamedTuple

import numpy as np

from offrl.data.arrays import values
from offrl.data.arrays.actions import encode_actions
from offrl.data.arrays.ends import Flags, find_ends
from offrl.data.arrays.order import arrange
from offrl.data.arrays.steps import Declared, Steps
from offrl.data.arrays.values import counted
from offrl.data.spaces import Discrete, Spec
from offrl.errors import OffrlError


class Assembled(NamedTuple):
    fields: dict[str, Any]
    notes: list[str]
    unsettled: str | None


def assemble(steps: Steps, declared: Declared) -> Assembled:
    notes: list[str] = []
    obs, successors = _observations(steps)
    count = len(obs)
    rewards = values.real(values.column("rewards", values.numbers("rewards", steps.rewards, count)))
    flags = Flags(
        values.flags("terminated", steps.terminated, count),
        values.flags("truncated", steps.truncated, count),
        values.flags("done", steps.done, count),
    )
    space, actions = encode_actions(steps.actions, count, declared, notes)
    probs = None
    if steps.action_probs is not None:
        probs = values.probabilities(steps.action_probs, count, isinstance(space, Discrete))
    flagged = np.logical_or.reduce([np.zeros(count, bool), *flags.present()])
    order = arrange(*_ids_and_times(steps, count, declared.prefix), flagged, declared.prefix, notes)

    obs, jumps = obs[order.rows], None
    if successors is not None:
        successors = successors[order.rows]
        jumps = np.r_[_differ(successors[:-1], obs[1:]), True]
    ends = find_ends(flags.take(order.rows), order, jumps, successors, declared, notes)
    terminated, truncated, last = np.zeros((3, count), bool)
    terminated[ends.rows], truncated[ends.rows], last[ends.rows] = (
        ends.terminated,
        ends.truncated,
        True,
    )
    # Where rows are missing from the log, the episode is cut and then joined midway.
    gaps = ~last & (np.r_[order.skipped[1:] > 0, False] if jumps is None else jumps)
    stops = np.flatnonzero(last | gaps) + 1
    starts = np.r_[0, stops[:-1]]
    finals = (obs if successors is None else successors)[stops - 1]
    fields = {
        "spec": Spec(obs.shape[1], space),
        "observations": np.insert(
            obs.astype(np.result_type(obs, finals), copy=False), stops, finals, axis=0
        ),
        "actions": np.array(actions[order.rows]),
        "rewards": np.array(rewards[order.rows]),
        "terminated": terminated,
        "truncated": truncated,
        "episode_ends": stops,
        "starts_at_reset": np.r_[True, last[:-1]][starts] & (order.skipped[starts] == 0),
        "has_final_observation": np.full(len(stops), successors is not None),
        "action_probs": None if probs is None else np.array(probs[order.rows]),
    }
    notes += _boundary_notes(gaps, jumps, ends.rows, truncated)
    return Assembled(fields, notes, ends.unsettled)


def _observations(steps: Steps) -> tuple[np.ndarray, np.ndarray | None]:
    count = len(steps.observations) if np.iterable(steps.observations) else 1
    if not count:
        raise OffrlError("The arrays are empty: a dataset needs at least one step.")
    obs = values.numbers("observations", steps.observations, count)
    if steps.next_observations is None:
        return obs, None
    successors = values.numbers("next_observations", steps.next_observations, count)
    if successors.shape != obs.shape:
        raise OffrlError(
            f"next_observations has {successors.shape[1]} columns and observations "
            f"{obs.shape[1]}. They must have the same."
        )
    return obs, successors


def _ids_and_times(
    steps: Steps, count: int, prefix: str
) -> tuple[np.ndarray | None, np.ndarray | None]:
    episode = time = None
    if steps.episode is not None:
        episode = values.column("episode", values.rows("episode", steps.episode, count))
        values.refuse("episode", episode, episode != episode, "an episode's id")
    if steps.time is not None:
        ignore = f" (or keep the file's order with {prefix}columns.time=null)" * bool(prefix)
        rule = f"a number or a time such as 2024-01-31 08:00{ignore}"
        time = values.rows("time", steps.time, count)
        if time.dtype.kind == "M":
            values.refuse("time", time, np.isnat(time), rule)
            time = time.astype("M8[ns]").astype(np.int64)
        time = values.column("time", values.numbers("time", time, count, rule))
        if time.dtype.kind == "f" and ((time == time.round()) & (np.abs(time) < 2**62)).all():
            time = time.astype(np.int64)
    return episode, time


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """[N] whether rows differ by more than storing one of them in 32 bits would explain."""
    differ = (one != other).any(1)
    if one.dtype.kind == "f":
        differ[differ] = ~np.isclose(one[differ], other[differ], rtol=2e-7, atol=0).all(1)
    return differ


def _boundary_notes(
    gaps: np.ndarray, jumps: np.ndarray | None, last: np.ndarray, truncated: np.ndarray
) -> list[str]:
    notes = []
    if gaps.any():
        sign = (
            "The step count skips"
            if jumps is None
            else "The next observation is not the next row's"
        )
        notes.append(
            f"{sign} in {counted(int(gaps.sum()), 'place')}, so rows seem to be missing. The "
            "episode is split there, and its parts do not count towards the mean return."
        )
    timeouts = last[:-1][truncated[last[:-1]]]
    if jumps is not None and (joined := int((~jumps[timeouts]).sum())) > len(timeouts) / 2:
        notes.append(
            f"In {counted(joined, 'place')} an episode begins where the last one ended. Either "
            "those time limits were not resets, so that the start states are not real ones, or "
            "the logger stored the state after the reset as the next observation."
        )
    return notes
