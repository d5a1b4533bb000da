"""Trajectory quality and state-action coverage (Schweighofer et al. 2021, arXiv:2111.04714)."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class References:
    """What one online run gives to measure its datasets against."""

    random_return: float | None
    online_return: float  # the best evaluation during online training
    replay_state_actions: int


def normalize(value: float | None, random: float | None, online: float | None) -> float | None:
    """0 at the worse of the two references and 1 at the better. None if they are equal."""
    if value is None or random is None or online is None or random == online:
        return None
    return (value - min(random, online)) / abs(online - random)


def measure(
    mean_return: float | None, state_actions: int, references: References
) -> dict[str, float | None]:
    replay = references.replay_state_actions
    return {
        "dataset_return": mean_return,
        "unique_state_actions": state_actions,
        "tq": normalize(mean_return, references.random_return, references.online_return),
        "saco": state_actions / replay,
        "log_saco": math.log(state_actions) / math.log(replay) if replay > 1 else None,
        **vars(references),
    }
