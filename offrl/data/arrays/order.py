"""Putting each episode's rows together and in the order of time."""

from dataclasses import dataclass

import numpy as np

from offrl.data.arrays import values
from offrl.data.arrays.clock import behaves_as_a_clock, pauses, without_clock_changes


@dataclass(frozen=True)
class Order:
    rows: np.ndarray | slice  # the log's rows as they should lie
    last: np.ndarray  # [N] where an episode's rows run out
    named: bool  # whether ids or a restarting count, and not only flags, delimit episodes
    skipped: np.ndarray  # [N] how many steps the count shows to be missing before each row


@dataclass(frozen=True)
class Clues:
    """What else the rows say of their order."""

    flagged: np.ndarray  # [N] an end flag is set
    content: list[np.ndarray]  # each [N, ...]; a repeated row is equal in all
    obs: np.ndarray
    successors: np.ndarray | None
    time_is_guessed: bool


def arrange(
    episode: np.ndarray | None, time: np.ndarray | None, clues: Clues, prefix: str, notes: list[str]
) -> Order:
    flagged, has_ids = clues.flagged, episode is not None
    group = np.zeros(len(flagged), int) if episode is None else _by_first_appearance(episode)
    if time is not None and clues.time_is_guessed and not behaves_as_a_clock(time, group):
        notes.append(
            "The column that looked like a time does not run like one, so the file's order is "
            f"kept. To sort by it, name it with {prefix}columns.time=."
        )
        time = None
    if episode is None and time is not None:
        episode = _restarts(time, flagged)
        group = group if episode is None else episode
    rows = np.argsort(group, kind="stable")
    if (np.diff(group) < 0).any():
        notes.append("The rows of different episodes were interleaved, and are regrouped.")
    if time is not None and not flagged.all():
        rows = _without_repeats(rows, group, time, clues.content, notes)
    last = np.r_[np.diff(group[rows]) != 0, True]
    skipped = np.zeros(len(rows), int)
    if time is not None:
        time, pieces = time.copy(), last
        time[rows] = without_clock_changes(time[rows], ~last[:-1])
        if _restarts_after_flags(time[rows], last, flagged[rows], has_ids):
            pieces = last | flagged[rows]
        rows = _in_time(rows, group, time, pieces, flagged, prefix, notes)
        skipped = _skipped(time[rows], pieces, flagged[rows])
    elif _newest_first(rows, last, clues, has_ids):
        notes.append("Each episode's rows ran from its end to its start, and are turned round.")
        rows = rows[np.lexsort((-np.arange(len(rows)), group[rows]))]
    if episode is not None and (inside := int((flagged[rows] & ~last).sum())):
        notes.append(
            f"An end flag is followed by more rows of the same episode id in "
            f"{values.counted(inside, 'place')}. A new episode is taken to begin there."
        )
    unmoved = len(rows) == len(flagged) and (np.diff(rows) == 1).all()
    return Order(slice(None) if unmoved else rows, last, episode is not None, skipped)


def _by_first_appearance(ids: np.ndarray) -> np.ndarray:
    runs = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]])
    _, first, inverse = np.unique(ids[runs], return_index=True, return_inverse=True)
    return first[inverse].repeat(np.diff(runs, append=len(ids)))


def _without_repeats(
    rows: np.ndarray,
    group: np.ndarray,
    time: np.ndarray,
    content: list[np.ndarray],
    notes: list[str],
) -> np.ndarray:
    """A row that was logged twice. Under a coarse clock, other rows tie too, and all are kept."""
    if (np.diff(time[rows])[np.diff(group[rows]) == 0] > 0).all():
        return rows
    ordered = np.lexsort((time, group))
    tied = (np.diff(time[ordered]) == 0) & (np.diff(group[ordered]) == 0)
    first, again = ordered[:-1][tied], ordered[1:][tied]
    if not tied.any() or any(differ(each[first], each[again]).any() for each in content):
        return rows
    notes.append(f"Left out as exact repeats, time and all: {values.counted(len(again), 'row')}.")
    return rows[~np.isin(rows, again)]


def differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """[N] whether rows differ by more than storing one of them in 32 bits would explain."""
    one, other = (each[:, None] if each.ndim == 1 else each for each in (one, other))
    found = (one != other).any(1)
    if one.dtype.kind == "f":
        found[found] = ~np.isclose(one[found], other[found], 2e-7, 0, equal_nan=True).all(1)
    return found


def _newest_first(rows: np.ndarray, last: np.ndarray, clues: Clues, has_ids: bool) -> bool:
    """Without a time, the next observations or the place of the end flags show the direction."""
    earlier, later = rows[:-1][~last[:-1]][:1000], rows[1:][~last[:-1]][:1000]
    if clues.successors is not None and len(earlier):
        broken = differ(clues.successors[earlier], clues.obs[later]).mean()
        return bool(broken > 0.5 > 2 * differ(clues.successors[later], clues.obs[earlier]).mean())
    flagged, first = clues.flagged[rows], np.r_[True, last[:-1]]
    return has_ids and bool((flagged & ~last).any()) and not (flagged & ~first).any()


def _restarts(time: np.ndarray, flagged: np.ndarray) -> np.ndarray | None:
    """Episode numbers, if the time keeps going back to its beginning."""
    begins = time == time.min()
    begins[1:] &= ~begins[:-1] | flagged[:-1] | (time.min() in (0, 1) and not flagged.any())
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
    whole = time.dtype.kind in "iu" and time.min() >= 0 and time.max() < 3 * 10**8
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
    moved = rows[np.lexsort((time[rows], group[rows]))] if backwards.any() else rows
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


def _skipped(time: np.ndarray, last: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    if not _is_count(time, last):
        return np.r_[0, pauses(time, ~(last | flagged)[:-1])]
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
