"""Whether the models, given the logged actions, earn the logged rewards over many steps."""

from dataclasses import dataclass

import numpy as np
import torch

from offrl.data.dataset import Dataset
from offrl.data.lengths import closing
from offrl.models.world import NETWORKS, World
from offrl.nn import Members
from offrl.records.estimate import Details, Interval
from offrl.training.encoder import Observations, join, unit_actions

# Logged actions answer chance events that the models draw anew, so a replay cannot go on for long.
_STEPS, _MOST_STRETCHES = 20, 500
_GROUPS = 8


@dataclass(frozen=True)
class Replay:
    """The rewards a step, in each stretch."""

    said: np.ndarray
    real: np.ndarray

    @property
    def error(self) -> Interval:
        """By how much a step's reward is overrated."""
        return Interval.of_mean(self.said - self.real)

    def grouped(self) -> Details:
        """By what the models say, with the error that chance would explain."""
        groups = np.array_split(self.said.argsort(), np.clip(len(self.said) // 4, 1, _GROUPS))
        return {
            "replay_said": [float(self.said[each].mean()) for each in groups],
            "replay_real": [float(self.real[each].mean()) for each in groups],
            "replay_chance": [
                Interval.of_mean((self.said - self.real)[each]).half_width for each in groups
            ],
        }


@torch.no_grad()
def replay(world: World, dataset: Dataset, members: Members) -> Replay:
    lengths, device = dataset.episode_lengths, members.device
    time = np.arange(len(dataset)) - dataset.episode_starts.repeat(lengths)
    first = np.random.default_rng(0).permutation(np.flatnonzero(time % _STEPS == 0))
    first = first[:_MOST_STRETCHES]
    stop = dataset.episode_ends.repeat(lengths)[first]
    shape, noise = (len(members), NETWORKS, len(first)), members.stream("replay")

    def dealt(values: np.ndarray) -> torch.Tensor:
        return join([values], device).expand(*shape, *values.shape[1:])

    obs = Observations([dataset], device).at(dealt(dataset.observation_rows[first]))
    actions, closes, sums = unit_actions(dataset), closing(dataset), np.zeros((2, len(first)))
    for offset in range(min(_STEPS, lengths.max())):
        steps = np.minimum(first + offset, stop - 1)
        step = world.step(obs, dealt(actions[steps]), dealt(closes[steps]), noise)
        expected, obs = step.reward.mean((0, 1)).cpu().numpy(), step.next_obs
        sums += (first + offset < stop) * np.array([expected, dataset.rewards[steps]])
    return Replay(*sums / np.minimum(stop - first, _STEPS).mean())
