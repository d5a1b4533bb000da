"""Playing a policy in the juries' models. Every policy meets the same starts and random numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.evaluate.judging.yardstick import Yardstick
from offrl.models.territory import Territory
from offrl.models.world import NETWORKS, World
from offrl.nn import Distribution, Members
from offrl.training.encoder import Observations

# Starts a batch of episodes, in which it answers encoded observations [1, n, D] step by step.
Actor = Callable[[], Callable[[Tensor], Distribution]]
_STEPS_A_ROLLOUT = 1600  # shorter episodes are played more often
_CELLS_A_STEP, _KEPT_CELLS = 2**22, 2**22


@dataclass(frozen=True)
class Play:
    """The first four are [T, 2, E, B]."""

    rewards: Tensor
    going_on: Tensor  # the chance that the episode outlasts the step, if it has come so far
    hazard: Tensor  # the chance that the step leaves what the log shows
    edges: Tensor  # which edge of the logged values the step reaches, or 0
    moves: Tensor  # [E, H] the second jury's traces, summed over an episode
    pays: Tensor
    visited: Tensor  # [T // stride, E, B, D] its observations
    stride: int

    @property
    def alive(self) -> Tensor:
        return torch.cat([torch.ones_like(self.going_on[:1]), self.going_on[:-1].cumprod(0)])


class Course:
    def __init__(
        self,
        world: World,
        dataset: Dataset,
        measure: Yardstick,
        territory: Territory,
        rollouts: int,
        members: Members,
        watch: Callable[[], None],
    ) -> None:
        self.world, self.measure, self.territory = world, measure, territory
        self.members, self.watch = members, watch
        width = world.moves.prior.shape[-1] + dataset.spec.obs_dim + dataset.spec.num_actions
        wanted = min(rollouts * _STEPS_A_ROLLOUT // max(measure.steps, 6), _CELLS_A_STEP // width)
        self.shape = (2, NETWORKS, max(2, max(2 * rollouts, wanted) // (2 * NETWORKS)))
        random, each = np.random.default_rng(members.seeds[0]), self.shape[1] * self.shape[2]
        # Each jury goes through the log's starts in turn, so that none is left to chance.
        turns = [np.resize(random.permutation(len(measure.starts)), each) for _ in range(2)]
        self.start = np.reshape(turns, self.shape)
        rows = torch.from_numpy(measure.starts[self.start]).to(members.device)
        self.first = Observations([dataset], members.device).at(rows)
        self.limits = torch.from_numpy(random.choice(measure.limits, self.shape)).to(rows.device)

    @torch.no_grad()
    def play(self, actor: Actor, stands_in: bool = False) -> Play:
        """The actions of the log's stand-in count as the log's own."""
        noise, act, obs = self.members.stream("world"), actor(), self.first
        dice = Members(self.members.seeds[:1], obs.device).stream("actions")
        stride = self.measure.steps * obs[1].numel() // _KEPT_CELLS + 1
        alive, steps, visited = torch.ones_like(obs[..., 0]), [], []
        moves = pays = obs.new_zeros(())
        for time, weight in enumerate(self.measure.weights.tolist()):
            self.watch()
            flat = obs.flatten(0, 2)[None]
            action = self.world.layout.as_answered(act(flat).sample(dice))
            hazard = self.territory.hazard(flat, None if stands_in else action).view(self.shape)
            action = action[0].unflatten(0, self.shape)
            step = self.world.step(obs, action, self.limits == time + 1, noise)
            share = alive[1, :, None] * (weight / self.shape[2])
            moves, pays = moves + share @ step.moves[1], pays + share @ step.pays[1]
            edge = self.territory.edge(step.next_obs.flatten(0, 2)[None]).view(self.shape)
            steps.append(torch.stack([step.reward, 1 - step.ending, hazard, edge]))
            if time % stride == 0:
                visited.append(obs[1])
            obs, alive = step.next_obs, alive * (1 - step.ending)
            if alive.max() < 1e-4:
                break
        rewards, going_on, hazards, edges = torch.stack(steps, 1).double()
        return Play(
            rewards,
            going_on,
            hazards,
            edges.long(),
            moves[:, 0],
            pays[:, 0],
            torch.stack(visited),
            stride,
        )


def to_go(play: Play, rewards: Tensor, discount: float = 1) -> Tensor:
    """[T, 2, E, B] the sum of such `rewards` from each step on."""
    later, found = torch.zeros_like(rewards[0]), []
    for time in reversed(range(len(rewards))):
        later = rewards[time] + discount * play.going_on[time] * later
        found.append(later)
    return torch.stack(found[::-1])
