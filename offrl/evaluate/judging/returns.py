"""What a play earns, and what it loses by leaving the log."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from offrl.evaluate.judging.rollouts import Play, to_go
from offrl.evaluate.judging.yardstick import Yardstick

# How many steps an unknown one is taken to spoil, for a policy with these shares of such steps.
# One that seldom strays soon comes back. For a claim, it is feared to spoil the middle number.
_SPOILED, _STRAYING = (1, 10, 100), (0.05, 0.4, 0.9)


class Returns(NamedTuple):
    plain: np.ndarray  # [2, E, B] taking the models at their word
    likely_loss: np.ndarray  # [2] of each jury's mean
    feared_loss: np.ndarray
    outside: float  # the share of the steps that leave the log


def _hazard(play: Play, usual: Play) -> Tensor:
    """The models' noise makes the clone stray too. Only what comes on top of that counts."""
    count = int(max(play.edges.max(), usual.edges.max())) + 1

    def rates(each: Play) -> Tensor:
        """Of reaching each edge, and in place 0 of straying."""
        found = each.edges.flatten().bincount((each.alive * each.going_on).flatten(), count)
        found[0] = (each.alive * each.hazard).sum()
        return found / each.alive.sum()

    excess = (1 - rates(usual) / rates(play)).nan_to_num().clamp(min=0)
    return (excess[0] * play.hazard).maximum(excess[play.edges] * play.going_on * (play.edges > 0))


def returns(play: Play, usual: Play, measure: Yardstick) -> Returns:
    """Play that leaves the log earns the log's worst, or what the models say if that is less.

    `usual` is the clone's play.
    """
    steps, alive, hazard = len(play.rewards), play.alive, _hazard(play, usual)
    weights, floor = (
        play.rewards.new_tensor(each)[:, None, None, None]
        for each in (measure.weights, measure.floor)
    )
    plain, left = to_go(play, weights[:steps] * play.rewards), to_go(play, torch.ones_like(alive))
    at_stake = (plain - floor[:steps]).clamp(min=0)

    def loss(spoiled: int) -> np.ndarray:
        kept = (1 - hazard * (spoiled / left).clamp(max=1)).cumprod(0)
        leaving = alive * -kept.diff(dim=0, prepend=torch.ones_like(kept[:1]))
        outlasting = alive[-1] * kept[-1] * play.going_on[-1] * floor[-1]
        return ((leaving * at_stake).sum(0) - outlasting).mean((1, 2)).cpu().numpy()

    outside = float((alive * hazard).sum() / alive.sum())
    losses = np.array([loss(each) for each in _SPOILED])
    likely = np.array([np.interp(outside, _STRAYING, jury) for jury in losses.T])
    feared = losses[1] if outside <= _STRAYING[1] else likely
    return Returns(plain[0].cpu().numpy(), likely, feared, outside)
