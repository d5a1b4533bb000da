"""Why each episode ended: the task was over, or time ran out, or the log merely stops."""

from dataclasses import dataclass

import numpy as np

from offrl.data.arrays.order import Order
from offrl.data.arrays.steps import Declared
from offrl.data.arrays.values import counted


@dataclass(frozen=True)
class Flags:
    """Each is [N], or None where the log has no such column."""

    terminated: np.ndarray | None
    truncated: np.ndarray | None
    done: np.ndarray | None

    def present(self) -> list[np.ndarray]:
        return [each for each in vars(self).values() if each is not None]

    def take(self, rows: np.ndarray | slice) -> "Flags":
        return Flags(*(None if each is None else each[rows] for each in vars(self).values()))


@dataclass(frozen=True)
class Ends:
    rows: np.ndarray  # [E] each episode's last row
    terminated: np.ndarray  # [E]
    truncated: np.ndarray  # [E]
    unsettled: str | None


def find_ends(
    flags: Flags,
    order: Order,
    jumps: np.ndarray | None,
    successors: np.ndarray | None,
    declared: Declared,
    notes: list[str],
) -> Ends:
    """`jumps` marks the rows whose next observation is not the observation of the next row."""
    limit = declared.time_limit
    if declared.ends in ("continuing", "each_row"):
        rows = np.flatnonzero(order.last)
        if declared.ends == "continuing" and any(
            each[~order.last].any() for each in flags.present()
        ):
            notes.append(f"The end flags are not used, by {declared.prefix}ends=continuing.")
        over = np.full(len(rows), declared.ends == "each_row")
        return Ends(rows, over, ~over, None)
    last = np.logical_or.reduce([order.last, *flags.present()])
    if jumps is not None and not (flags.present() or order.named or limit):
        last |= jumps  # nothing else marks a reset
    single = len(flags.present()) < 2 and flags.truncated is None
    if limit and single and not order.named:
        last = _with_unflagged_limits(last, jumps, limit, notes)
    rows = np.flatnonzero(last)
    lengths = np.add.reduceat(order.skipped + 1, np.r_[0, rows[:-1] + 1])
    at_limit = lengths >= (limit or np.inf)
    if limit and (longer := int((lengths > limit).sum())):
        notes.append(
            f"The stated time limit of {limit:,} steps is exceeded by {counted(longer, 'episode')}"
            f", the longest with {lengths.max():,}. Each is kept whole, but check the limit."
        )
    flags, unsettled = flags.take(rows), None
    if not single:
        terminated, truncated = _from_two_flags(flags)
        return Ends(rows, terminated, truncated | (at_limit & ~terminated), None)

    (flagged,) = flags.present() or [np.ones(len(rows), bool)]
    if limit or declared.ends:
        terminated = flagged & ~at_limit & (declared.ends != "truncated")
    elif flags.terminated is not None:
        terminated = flagged
    else:
        unsettled = _doubt(flagged, lengths, flags.done is not None, declared.prefix)
        terminated = flagged & ~((lengths == lengths.max()) & bool(unsettled))
    if declared.terminal_rule and successors is not None and not declared.ends:
        terminated = terminated | np.asarray(declared.terminal_rule(successors[rows]), bool)
    truncated = ~terminated
    # An unflagged episode with which the log ends was still running, unless it is full length.
    truncated[-1] &= flagged[-1] | at_limit[-1] | (order.named & (lengths[-1] == lengths.max()))
    if (flags.terminated is None or limit) and not unsettled:
        notes.append(_decision(terminated, truncated, lengths, declared))
    return Ends(rows, terminated, truncated, unsettled)


def _with_unflagged_limits(
    last: np.ndarray, jumps: np.ndarray | None, limit: int, notes: list[str]
) -> np.ndarray:
    """With no ids and no flag for time limits, only counting steps finds the resets."""
    index = np.arange(len(last))
    first = np.maximum.accumulate(np.where(np.r_[True, last[:-1]], index, 0))
    resets = ((index - first + 1) % limit == 0) & ~last & (True if jumps is None else jumps)
    if resets.any():
        notes.append(
            f"Nothing marks the time limit in {counted(int(resets.sum()), 'place')}, so a new "
            f"episode is taken to begin after every {limit:,} steps."
        )
    return last | resets


def _from_two_flags(flags: Flags) -> tuple[np.ndarray, np.ndarray]:
    terminated, truncated, done = flags.terminated, flags.truncated, flags.done
    if terminated is None:
        assert truncated is not None
        terminated = np.zeros_like(truncated) if done is None else done
        # Some loggers set `done` at time limits too. One that leaves it clear at any does not.
        if terminated[truncated].all():
            terminated = terminated & ~truncated
    if truncated is None:
        truncated = np.zeros_like(terminated)
    return terminated, truncated if done is None else truncated | (done & ~terminated)


def _doubt(flagged: np.ndarray, lengths: np.ndarray, has_flag: bool, prefix: str) -> str | None:
    """A time limit shows as episodes piling up at the greatest length."""
    longest, total = int(lengths.max()), len(lengths)
    tied = int((flagged & (lengths == longest)).sum())
    unflagged = int((~flagged & (lengths == longest)).sum())
    piled = tied > max(1, unflagged) and (
        tied > (lengths == longest - 1).sum() or tied >= total / 20
    )
    if longest == 1 or (has_flag and not piled):
        return None
    cause = (
        "The log's single end flag does not tell a failure from a time limit"
        if has_flag
        else "The log does not say why its episodes end"
    )
    if piled:
        return (
            f"{cause}, and {tied:,} of {total:,} episodes end after exactly {longest:,} steps. If "
            f"that is a time limit, add {prefix}time_limit={longest}. If nothing more could be "
            f"earned after any end, add {prefix}ends=terminated instead."
        )
    return (
        f"{cause}, and what is learned depends on it. If nothing more could be earned after an "
        f"end, add {prefix}ends=terminated. If the process went on, add {prefix}ends=truncated "
        f"instead, or {prefix}ends=continuing if it has no episodes at all. If each row is a whole "
        f"decision, add {prefix}ends=each_row."
    )


def _decision(
    terminated: np.ndarray, truncated: np.ndarray, lengths: np.ndarray, declared: Declared
) -> str:
    limit, longest = declared.time_limit, lengths.max()
    if limit:
        reason = f"by the time limit of {limit:,} steps"
    elif declared.ends:
        reason = f"by {declared.prefix}ends={declared.ends}"
    else:
        reason = "since their lengths show no time limit"
    note = (
        f"Ends are read as {terminated.sum():,} terminal and {truncated.sum():,} timed out, "
        f"{reason}."
    )
    tied = (terminated & (lengths == longest)).sum()
    if limit and longest < limit and tied > max(1, len(lengths) / 20):
        note += (
            f" Yet {tied:,} end after exactly {longest:,} steps. If that was the log's limit, add "
            f"{declared.prefix}time_limit={longest}."
        )
    return note
