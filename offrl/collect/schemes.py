"""The behaviours behind the dataset schemes."""

from collections.abc import Sequence

import numpy as np

from offrl.collect.episodes import Behaviour, Choices
from offrl.data.dataset import Dataset, concatenate
from offrl.data.spaces import Box, Spec
from offrl.training import Agent

# NeoRL's levels: where each lies between the random return and the best.
LEVELS = {"low": 0.25, "medium": 0.5, "high": 0.75}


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


def mix(random: Dataset, expert: Dataset, random_share: float) -> Dataset:
    """The first steps of the random data, then the last steps of the expert's."""
    seam = round(random_share * len(random))
    parts = [(random, 0, seam), (expert, seam, len(expert))]
    return concatenate([each.section(start, stop) for each, start, stop in parts if start < stop])


def level_policies(
    returns: Sequence[float], random_return: float
) -> dict[str, dict[str, list[int]]]:
    """For each level, the policies that make its training set and its test set.

    The three nearest take turns and the fourth makes the test set. Where there are fewer than
    twelve, fewer serve each level, so that the levels still differ.
    """
    high = max(returns)
    low = random_return if random_return < high else min(returns)
    count = max(1, min(4, len(returns) // 3))
    levels = {}
    for name, share in LEVELS.items():
        distance = np.abs(np.array(returns) - low - share * (high - low))
        nearest = distance.argsort(kind="stable")[:count].tolist()
        levels[name] = {"train": nearest[:3], "test": nearest[-1:]}
    return levels
