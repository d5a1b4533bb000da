"""The online learners, with their settings and their ways to explore."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from offrl.algos.bellman import PolyakConfig, TargetConfig
from offrl.algos.continuous.sac import SAC
from offrl.algos.discrete.dqn import DQN
from offrl.collect.episodes import Choices
from offrl.collect.online import Explore
from offrl.collect.schemes import epsilon_greedy_probs
from offrl.training import Agent, Count


@dataclass(frozen=True)
class OnlineDQN(TargetConfig):
    buffer: Count
    warm_up: Annotated[int, Field(ge=0)]
    final_epsilon: Annotated[float, Field(ge=0, le=1)]
    epsilon_updates: Count


@dataclass(frozen=True)
class OnlineSAC(PolyakConfig):
    buffer: Count
    warm_up: Annotated[int, Field(ge=0)]


def decaying_epsilon(final: float, updates_to_final: int) -> Explore:
    def explore(agent: Agent, codes: np.ndarray, updates: int) -> Choices:
        epsilon = max(final, 1 - (1 - final) * updates / updates_to_final)
        choices = agent.spec.num_actions
        greedy = agent.act_on_codes(codes[:, None])[:, 0]
        coin, die = agent.noise.uniform(2).cpu().numpy().astype(float).T
        actions = np.where(coin < epsilon, (die * choices).astype(int), greedy)
        return actions, epsilon_greedy_probs(actions, greedy, epsilon, choices)

    return explore


def sample_after_warm_up(agent: Agent, codes: np.ndarray, updates: int) -> Choices:
    if updates:
        actions = agent.act_on_codes(codes[:, None], agent.noise, explore=True)[:, 0]
    else:
        unit = 2 * agent.noise.uniform(agent.spec.num_actions).cpu().numpy() - 1
        actions = agent.spec.actions.to_user(unit)
    return actions, np.full(len(codes), np.nan)


@dataclass(frozen=True)
class OnlineLearner:
    name: str
    config: type
    agent: type[Agent]

    def agent_values(self, values: dict[str, Any]) -> dict[str, Any]:
        return {each.name: values[each.name] for each in fields(self.agent.config())}

    def explore(self, values: dict[str, Any]) -> Explore:
        if self.agent is SAC:
            return sample_after_warm_up
        return decaying_epsilon(values["final_epsilon"], values["epsilon_updates"])


LEARNERS = {
    "discrete": OnlineLearner("dqn", OnlineDQN, DQN),
    "continuous": OnlineLearner("sac", OnlineSAC, SAC),
}
