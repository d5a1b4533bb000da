"""The behaviours and the mixture behind the dataset study's schemes."""

import numpy as np

from offrl.collect.episodes import Behaviour
from offrl.data.dataset import Dataset, concatenate
from offrl.data.spaces import Spec
from offrl.training import Agent


def uniform(spec: Spec) -> Behaviour:
    def behave(codes: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        count = len(codes)
        return random.integers(spec.num_actions, size=count), np.full(count, 1 / spec.num_actions)

    return behave


def epsilon_greedy_probs(
    taken: np.ndarray, greedy: np.ndarray, epsilon: float, choices: int
) -> np.ndarray:
    return epsilon / choices + (1 - epsilon) * (taken == greedy)


def epsilon_greedy(agent: Agent, epsilon: float) -> Behaviour:
    """The agent's action, replaced with probability `epsilon` by any action."""
    explore, stream = uniform(agent.spec), agent.members.stream("collection")

    def behave(codes: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        greedy = agent.act_on_codes(codes[None], stream)[0]
        actions = np.where(random.random(len(codes)) < epsilon, explore(codes, random)[0], greedy)
        return actions, epsilon_greedy_probs(actions, greedy, epsilon, agent.spec.num_actions)

    return behave


def mix(random: Dataset, expert: Dataset, random_share: float) -> Dataset:
    """The first steps of the random data, then the last steps of the expert's."""
    seam = round(random_share * len(random))
    parts = [(random, 0, seam), (expert, seam, len(expert))]
    return concatenate([each.section(start, stop) for each, start, stop in parts if start < stop])
