"""The online learners, with their settings and their ways to explore."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from offrl.algos.bellman import PolyakConfig, TargetConfig
from offrl.algos.continuous.sac import SAC
from offrl.algos.discrete.dqn import DQN
from offrl.checks import Share
from offrl.collect.behaviours import epsilon_greedy_probs
from offrl.collect.episodes import Choices
from offrl.training import Agent, Count


@dataclass(frozen=True)
class Online:
    """What an online run has beside its agent's settings."""

    buffer: Count
    warm_up: Annotated[int, Field(ge=0)]
    name: ClassVar[str]
    agent: ClassVar[type[Agent]]

    def explore(self, agent: Agent, codes: np.ndarray, updates: int) -> Choices:
        raise NotImplementedError


@dataclass(frozen=True)
class OnlineDQN(Online, TargetConfig):
    final_epsilon: Share
    epsilon_updates: Count
    name, agent = "dqn", DQN

    def explore(self, agent: Agent, codes: np.ndarray, updates: int) -> Choices:
        final, choices = self.final_epsilon, agent.spec.num_actions
        epsilon = max(final, 1 - (1 - final) * updates / self.epsilon_updates)
        greedy = agent.act_on_codes(codes[:, None])[:, 0]
        coin, die = agent.noise.uniform(2).cpu().numpy().astype(float).T
        actions = np.where(coin < epsilon, (die * choices).astype(int), greedy)
        return actions, epsilon_greedy_probs(actions, greedy, epsilon, choices)


@dataclass(frozen=True)
class OnlineSAC(Online, PolyakConfig):
    name, agent = "sac", SAC

    def explore(self, agent: Agent, codes: np.ndarray, updates: int) -> Choices:
        if updates:
            actions = agent.act_on_codes(codes[:, None], agent.noise, explore=True)[:, 0]
        else:
            unit = 2 * agent.noise.uniform(agent.spec.num_actions).cpu().numpy() - 1
            actions = agent.spec.actions.to_user(unit)
        return actions, np.full(len(codes), np.nan)


LEARNERS: dict[str, type[Online]] = {"discrete": OnlineDQN, "continuous": OnlineSAC}
