"""Whether the models, given the logged actions, earn the logged rewards over many steps."""

import numpy as np
import torch

from offrl.data.dataset import Dataset
from offrl.data.lengths import closing
from offrl.models.world import NETWORKS, World
from offrl.nn import Members
from offrl.records.estimate import Interval
from offrl.training.encoder import Observations, join, unit_actions

# Logged actions answer chance events that the models draw anew, so a replay cannot go on for long.
_STEPS, _MOST_STRETCHES = 20, 500


@torch.no_grad()
def replay_error(world: World, dataset: Dataset, members: Members) -> Interval:
    """By how much a step's reward is overrated, over stretches of the dataset's episodes."""
    lengths, device = dataset.episode_lengths, members.device
    time = np.arange(len(dataset)) - dataset.episode_starts.repeat(lengths)
    first = np.random.default_rng(0).permutation(np.flatnonzero(time % _STEPS == 0))
    first = first[:_MOST_STRETCHES]
    stop = dataset.episode_ends.repeat(lengths)[first]
    shape, noise = (len(members), NETWORKS, len(first)), members.stream("replay")

    def dealt(values: np.ndarray) -> torch.Tensor:
        return join([values], device).expand(*shape, *values.shape[1:])

    obs = Observations([dataset], device).at(dealt(dataset.observation_rows[first]))
    actions, closes, errors = unit_actions(dataset), closing(dataset), np.zeros(len(first))
    for offset in range(min(_STEPS, lengths.max())):
        steps = np.minimum(first + offset, stop - 1)
        step = world.step(obs, dealt(actions[steps]), dealt(closes[steps]), noise)
        expected, obs = step.reward.mean((0, 1)).cpu().numpy(), step.next_obs
        errors += (first + offset < stop) * (expected - dataset.rewards[steps])
    return Interval.of_mean(errors / np.minimum(stop - first, _STEPS).mean())
