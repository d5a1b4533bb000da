"""Any policy as a function from a table of observations to actions: a file's, or a user's own."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from offrl.data.arrays.actions import encode_actions
from offrl.data.arrays.steps import Declared
from offrl.data.spaces import Box, Discrete
from offrl.errors import OffrlError
from offrl.policy.acting import load_policy

Answer = Callable[[pd.DataFrame], Any]
Rule = Callable[[], Answer]  # starts a batch of episodes
_ANY_AMOUNT = 1e30


def opened(given: Any) -> Any:
    """The policy that a path names, or the function that `module:function` does."""
    if not isinstance(given, str | os.PathLike):
        return given
    if Path(given).exists() or not re.fullmatch(r"[\w.]+:[\w.]+", name := os.fspath(given)):
        return load_policy(given)
    sys.path.append(here := str(Path.cwd()))
    try:
        return resolve_name(name)
    except Exception as error:
        raise OffrlError(f"Cannot import {name}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(here)


def as_rule(policy: Any) -> Rule:
    """Of a function, or of anything with `act`. One with `start` is started for each batch."""
    if not any(
        map(callable, (policy, getattr(policy, "act", None), getattr(policy, "start", None)))
    ):
        raise OffrlError(
            "A policy is a policy file, or a function from a DataFrame of observations to actions, "
            f"not a {type(policy).__name__}."
        )

    def start() -> Answer:
        running = policy.start() if hasattr(policy, "start") else policy
        return getattr(running, "act", running)

    return start


def answers(
    answer: Answer, table: Any, space: Discrete | Box, names: Sequence[str] = ()
) -> np.ndarray:
    """Positions among the labels [n], or amounts [n, A], which may lie beyond the bounds.

    An answer whose columns have the log's `names` for the actions may give them in any order.
    """
    try:
        given = answer(table)
    except OffrlError:
        raise
    except Exception as error:
        raise OffrlError(
            f"The policy raised {type(error).__name__}: {error}. It is given a DataFrame with one "
            f"row an observation, and the columns {list(table.columns[:20])}."
        ) from error
    if isinstance(given, pd.DataFrame | Mapping) and names and {*given} >= {*names}:
        given = pd.DataFrame({each: np.broadcast_to(given[each], len(table)) for each in names})
    if isinstance(space, Box):
        space = Box((-_ANY_AMOUNT,) * space.size, (_ANY_AMOUNT,) * space.size)
    try:
        actions = np.asarray(given)
        actions = actions if actions.ndim else np.full(len(table), actions)
        found = encode_actions(actions, len(table), Declared(space), [])[1]
    except (OffrlError, ValueError) as error:
        raise OffrlError(
            f"The policy's answer to {len(table):,} rows does not fit. {error}"
        ) from error
    return found if isinstance(space, Box) else found.astype(np.int64)
