"""Putting each episode's rows together and in the order of time."""

from dataclasses import dataclass

import numpy as np

from offrl.data.arrays import values


@dataclass(frozen=True)
class Order:
    rows: np.ndarray | slice  # the log's rows as they should lie
    last: np.ndarray  # [N] where an episode's rows run out
    named: bool  # whether ids or a restarting count, and not only flags, delimit episodes
    skipped: np.ndarray  # [N] how many steps the count shows to be missing before each row


def arrange(
    episode: np.ndarray | None,
    time: np.ndarray | None,
    flagged: np.ndarray,
    prefix: str,
    notes: list[str],
) -> Order:
    count, has_ids = len(flagged), episode is not None
    if episode is None and time is not None:
        episode = _restarts(time)
    group = np.zeros(count, int) if episode is None else _by_first_appearance(episode)
    rows = np.argsort(group, kind="stable")
    if (np.diff(group) < 0).any():
        notes.append("The rows of different episodes were interleaved, and are regrouped.")
    last = np.r_[np.diff(group[rows]) != 0, True]
    skipped = np.zeros(count, int)
    pieces = last
    if time is not None:
        if _restarts_after_flags(time[rows], last, flagged[rows], has_ids):
            pieces = last | flagged[rows]
        rows = _in_time(rows, group, time, pieces, flagged, prefix, notes)
        skipped = _skipped(time[rows], pieces)
    if episode is not None and (inside := int((flagged[rows] & ~last).sum())):
        notes.append(
            f"An end flag is followed by more rows of the same episode id in "
            f"{values.counted(inside, 'place')}. A new episode is taken to begin there."
        )
    unmoved = (np.diff(rows) == 1).all()
    return Order(slice(None) if unmoved else rows, last, episode is not None, skipped)


def _by_first_appearance(ids: np.ndarray) -> np.ndarray:
    runs = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]])
    _, first, inverse = np.unique(ids[runs], return_index=True, return_inverse=True)
    return first[inverse].repeat(np.diff(runs, append=len(ids)))


def _restarts(time: np.ndarray) -> np.ndarray | None:
    """Episode numbers, if the time keeps going back to its beginning."""
    begins = time == time.min()
    if begins.sum() < 2 or not ((time[1:] < time[:-1]).any() or time.min() in (0, 1)):
        return None
    return np.cumsum(begins)


def _restarts_after_flags(
    time: np.ndarray, last: np.ndarray, flagged: np.ndarray, has_ids: bool
) -> bool:
    """Whether time goes back only where a flag ends an episode, so that sorting would mix them."""
    back = np.flatnonzero(~last[:-1] & (time[1:] <= time[:-1]))
    if not len(back) or not flagged[back].all():
        return False
    # An id that is used again counts from the same beginning again.
    firsts = np.flatnonzero(np.r_[True, last[:-1]])
    began = time[firsts[np.searchsorted(firsts, back, side="right") - 1]]
    return not has_ids or bool((time[back + 1] == began).all())


def _is_count(time: np.ndarray, last: np.ndarray) -> bool:
    """Whether times, in order, number the steps rather than tell the clock."""
    advance = np.diff(time)[~last[:-1]]
    whole = time.dtype.kind in "iu" and time.min() >= 0 and time.max() < 10**9
    return bool(whole and 2 * (advance == 1).sum() > (advance > 0).sum())


def _in_time(
    rows: np.ndarray,
    group: np.ndarray,
    time: np.ndarray,
    last: np.ndarray,
    flagged: np.ndarray,
    prefix: str,
    notes: list[str],
) -> np.ndarray:
    within = ~last[:-1]
    backwards = within & (time[rows[1:]] < time[rows[:-1]])
    moved = np.lexsort((time, group)) if backwards.any() else rows
    remedy = (
        f" (name the columns that tell episodes apart with {prefix}columns.episode=, or keep the "
        f"file's order with {prefix}columns.time=null)"
    ) * bool(prefix)

    def refuse(found: np.ndarray, rule: str) -> None:
        bad = np.zeros(len(time), bool)
        bad[found] = True
        values.refuse("time", time, bad, rule + remedy)

    # A coarse clock may tie, but then only the file's order can say which row came first.
    if backwards.any() or _is_count(time[moved], last):
        tied = within & (time[moved[1:]] == time[moved[:-1]])
        refuse(moved[1:][tied], "different in each row of an episode")
    if backwards.any():
        # An hour of the day wraps round, and sorting by it would move the end into the middle.
        ended_last = flagged[rows[last]] & ~flagged[moved[last]]
        suspect = np.isin(group[rows[1:]], group[rows[last]][ended_last])
        refuse(rows[1:][backwards & suspect], "later than in the episode's row before it")
        notes.append("Rows were out of the order of time, and are sorted.")
    return moved


def _skipped(time: np.ndarray, last: np.ndarray) -> np.ndarray:
    if not _is_count(time, last):
        return np.zeros(len(time), int)
    time = time.astype(np.int64)
    first = np.r_[True, last[:-1]]
    skipped = np.where(first, 0, np.diff(time, prepend=0) - 1)
    origin = time[first].min()
    if (time[first] == origin).sum() > max(1, first.sum() / 2):
        skipped[first] = time[first] - origin
    elif skipped.any() and (np.diff(np.sort(time)) > 0).all():
        # One count may run across interleaved episodes, so that another holds the missing step.
        gaps = np.flatnonzero(skipped)
        skipped[gaps[np.isin(time[gaps] - 1, time)]] = 0
    return skipped
