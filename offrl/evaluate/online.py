"""The returns that a pack of agents earns in a simulator."""

import numpy as np

from offrl.envs.rollouts import Actor, Watch, episode_returns
from offrl.envs.simulators import Simulators
from offrl.training import Agent
from offrl.training.learner import Playing


def online_returns(
    agent: Agent, simulators: Simulators, playing: np.ndarray, episodes: int, watch: Watch
) -> np.ndarray:
    """[M, episodes]. It draws from its own streams, so evaluating never changes the training."""

    def start_actor(first_episode: int) -> Actor:
        stream = agent.members.stream(f"evaluation from episode {first_episode}")
        return Playing(agent, stream).act

    return episode_returns(simulators, start_actor, playing, episodes, watch)
