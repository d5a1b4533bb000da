"""Whether an agent's values are ones that any policy could earn."""

import numpy as np
import torch

from offrl.training.learner import Agent
from offrl.training.loop import Run

_SLACK = 0.1  # of the range, for ordinary errors of fit and for a bonus on entropy


def out_of_bounds(run: Run[Agent]) -> np.ndarray:
    """[M] whether the metric `value` ended outside what the rewards can add up to."""
    agent, value = run.learner, run.history[-1].get("value")
    if value is None or not hasattr(agent.cfg, "discount"):
        return np.zeros(len(agent.members), bool)
    low, high = (each[:, 0].cpu().numpy() for each in run.data.reward_range())
    # Networks start near 0, so that is never a sign of trouble.
    low, high = np.minimum(low, 0), np.maximum(high, 0)
    a_step = value * (1 - np.ravel(torch.as_tensor(agent.cfg.discount).cpu().numpy()))
    slack = _SLACK * ((high - low) + (high == low))
    return (a_step > high + slack) | ((a_step < low - slack) & (not agent.lowers_rewards))
