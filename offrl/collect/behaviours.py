"""Ways to act while a dataset is recorded."""

from collections.abc import Sequence

import numpy as np

from offrl.collect.episodes import Behaviour, Choices
from offrl.data.spaces import Box, Spec
from offrl.training import Agent


def uniform(spec: Spec) -> Behaviour:
    def behave(codes: np.ndarray, episodes: np.ndarray, random: np.random.Generator) -> Choices:
        count, space = len(codes), spec.actions
        if isinstance(space, Box):
            return space.to_user(random.uniform(-1, 1, (count, space.size))), np.full(count, np.nan)
        return random.integers(space.size, size=count), np.full(count, 1 / space.size)

    return behave


def epsilon_greedy_probs(
    taken: np.ndarray, greedy: np.ndarray, epsilon: float, choices: int
) -> np.ndarray:
    return epsilon / choices + (1 - epsilon) * (taken == greedy)


def noisy(agent: Agent, epsilon: float, own_noise: bool = False) -> Behaviour:
    """The agent's likeliest action, replaced with probability `epsilon` by a uniform one.

    With `own_noise`, a real-valued action is replaced by a draw from the agent's own Gaussian.
    """
    explore, stream = uniform(agent.spec), agent.members.stream("collection")
    real = isinstance(agent.spec.actions, Box)

    def behave(codes: np.ndarray, episodes: np.ndarray, random: np.random.Generator) -> Choices:
        greedy = agent.act_on_codes(codes[None])[0]
        replaced = random.random(len(codes)) < epsilon
        if real and own_noise:
            other = agent.act_on_codes(codes[None], stream, explore=True)[0]
        else:
            other = explore(codes, episodes, random)[0]
        if real:  # a mixture with a point has no density
            return np.where(replaced[:, None], other, greedy), np.full(len(codes), np.nan)
        actions = np.where(replaced, other, greedy)
        return actions, epsilon_greedy_probs(actions, greedy, epsilon, agent.spec.num_actions)

    return behave


def in_turn(behaviours: Sequence[Behaviour]) -> Behaviour:
    """Each episode is played by the next behaviour."""

    def behave(codes: np.ndarray, episodes: np.ndarray, random: np.random.Generator) -> Choices:
        shares = [
            np.flatnonzero(episodes % len(behaviours) == turn) for turn in range(len(behaviours))
        ]
        parts = [
            behaviour(codes[rows], episodes[rows], random)
            for behaviour, rows in zip(behaviours, shares, strict=True)
            if len(rows)
        ]
        order = np.concatenate(shares).argsort()
        actions, probs = (np.concatenate(column)[order] for column in zip(*parts, strict=True))
        return actions, probs

    return behave
