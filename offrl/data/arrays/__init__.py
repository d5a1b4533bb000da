"""From arrays with one row a step to the fields of a Dataset. Every reader ends here."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from offrl.data.arrays import values
from offrl.data.arrays.actions import encode_actions
from offrl.data.arrays.ends import Flags, find_ends
from offrl.data.arrays.masks import mask_columns
from offrl.data.arrays.order import Clues, Order, arrange, differ
from offrl.data.arrays.steps import Declared, Steps
from offrl.data.arrays.values import counted
from offrl.data.spaces import Discrete, Spec
from offrl.errors import OffrlError

_SHUFFLED = (
    0.4  # the share of rows that lead elsewhere than to the next, beyond which none is in order
)


class Assembled(NamedTuple):
    fields: dict[str, Any]
    notes: list[str]
    unsettled: str | None
    allows: dict[str, int]  # the observations' last columns are masks, of these actions


def assemble(steps: Steps, declared: Declared) -> Assembled:
    notes: list[str] = []
    obs, successors = _observations(steps, declared)
    count = len(obs)
    rewards = np.zeros(count, np.float32) if steps.rewards is None else steps.rewards
    rewards = values.real(values.column("rewards", values.numbers("rewards", rewards, count)))
    flags = Flags(
        values.flags("terminated", steps.terminated, count),
        values.flags("truncated", steps.truncated, count),
        values.flags("done", steps.done, count),
    )
    after = (np.roll(each, -1) for each in obs.T[:8]) if successors is None else successors.T[:8]
    outcomes = () if steps.allowed else chain([rewards], obs.T[:8], after)
    space, actions = encode_actions(steps.actions, count, declared, notes, outcomes)
    probs = None
    if steps.action_probs is not None:
        probs = values.probabilities(steps.action_probs, count, isinstance(space, Discrete))
    taken = actions if steps.final is None else np.where(steps.final, -1, actions.T).T
    allows, mask = mask_columns(steps.allowed, space, taken, notes)

    order = Order(slice(None), np.ones(count, bool), True, np.zeros(count, int))
    if declared.ends != "each_row":
        flagged = np.logical_or.reduce([np.zeros(count, bool), *flags.present()])
        clues = Clues(flagged, [obs, actions, rewards], obs, successors, steps.time_is_guessed)
        order = arrange(
            *_ids_and_times(steps, count, declared.prefix), clues, declared.prefix, notes
        )
    closing = None
    if steps.final is not None:
        order, flags, closing = _fold_final_rows(order, flags, steps.final)

    seen, jumps = obs[order.rows], None
    if successors is not None:
        successors = successors[order.rows]
        jumps = np.r_[differ(successors[:-1], seen[1:]), True]
    ends = find_ends(flags.take(order.rows), order, jumps, successors, declared, notes)
    terminated, truncated, last = np.zeros((3, len(seen)), bool)
    terminated[ends.rows], truncated[ends.rows] = ends.terminated, ends.truncated
    last[ends.rows] = True
    # Where rows are missing from the log, the episode is cut and then joined midway.
    gaps = ~last & (np.r_[order.skipped[1:] > 0, False] if jumps is None else jumps)
    shuffled = jumps is not None and gaps.sum() > max(10, _SHUFFLED * (~last).sum())
    stops = np.flatnonzero(last | gaps) + 1
    starts = np.r_[0, stops[:-1]]
    finals = (seen if successors is None else successors)[stops - 1]
    has_final = np.full(len(stops), successors is not None)
    if closing is not None and successors is None:
        has_final = closing[stops - 1] >= 0
        finals[has_final] = obs[closing[stops - 1][has_final]]
    twice = np.insert(np.arange(len(seen)), stops, stops - 1)  # each episode's last row
    stored = seen.astype(np.result_type(seen, finals), copy=False).take(twice, axis=0)
    stored[stops + np.arange(len(stops))] = finals
    if allows:  # the mask after an episode's last step is taken to be the one before
        stored = np.hstack([stored, mask[order.rows][twice]])
    fields = {
        "spec": Spec(stored.shape[1], space),
        "observations": stored,
        "actions": np.array(actions[order.rows]),
        "rewards": np.array(rewards[order.rows]),
        "terminated": terminated,
        "truncated": truncated,
        "episode_ends": stops,
        "starts_at_reset": np.r_[True, last[:-1]][starts]
        & (order.skipped[starts] == 0)
        & (not shuffled),
        "has_final_observation": has_final,
        "action_probs": None if probs is None else np.array(probs[order.rows]),
    }
    if shuffled:
        notes.append(
            f"The rows are not in order: {gaps.sum():,} do not lead to the next. Policies can "
            "learn from them, but the episodes' starts and returns are unknown. Add columns for "
            "the episode and the step."
        )
    else:
        notes += _boundary_notes(gaps, jumps, ends.rows, truncated)
    return Assembled(fields, notes, ends.unsettled, allows)


def _observations(steps: Steps, declared: Declared) -> tuple[np.ndarray, np.ndarray | None]:
    count = len(steps.observations) if np.iterable(steps.observations) else 1
    if not count:
        raise OffrlError("The arrays are empty: a dataset needs at least one step.")

    def read(name: str, given: Any) -> np.ndarray:
        if declared.missing is None:
            return values.numbers(name, given, count)
        rule = (
            f"a finite number, or empty (add it to {declared.prefix}missing=[...] if it means that "
            f"there is none, or name the column in {declared.prefix}columns.categories=)"
        )
        array = values.numbers(name, given, count, rule, gaps=True)
        fillers = declared.fillers
        return np.where(np.isin(array, fillers), np.nan, array) if fillers else array

    obs = read("observations", steps.observations)
    if steps.next_observations is None:
        return obs, None
    successors = read("next_observations", steps.next_observations)
    if successors.shape != obs.shape:
        raise OffrlError(
            f"next_observations has {successors.shape[1]} columns and observations "
            f"{obs.shape[1]}. They must have the same."
        )
    return obs, successors


def _fold_final_rows(
    order: Order, flags: Flags, final: np.ndarray
) -> tuple[Order, Flags, np.ndarray]:
    """Such a row is no step, and ends the one before. Also gives each step's, or -1."""
    rows = np.arange(len(final))[order.rows]
    closes = final[rows]
    misplaced = closes & (np.r_[True, (order.last | closes)[:-1]] | (order.named & ~order.last))
    bad = np.isin(np.arange(len(final)), rows[misplaced])
    values.refuse("actions", final, bad, "an action: only an episode's last row may lack one")
    closing = np.r_[np.where(closes[1:], rows[1:], -1), -1]
    for each in flags.present():
        each[rows[closing >= 0]] |= each[closing[closing >= 0]]
    last = order.last | (closing >= 0)
    return (
        Order(rows[~closes], last[~closes], True, order.skipped[~closes]),
        flags,
        closing[~closes],
    )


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


def _boundary_notes(
    gaps: np.ndarray, jumps: np.ndarray | None, last: np.ndarray, truncated: np.ndarray
) -> list[str]:
    notes = []
    if gaps.any():
        sign = (
            "The step count or the clock skips"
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
