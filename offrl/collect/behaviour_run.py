"""What an online run, or a user's policies, leave for the dataset schemes to draw on."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from offrl.collect.episodes import AT_ONCE, Behaviour, collect, generator
from offrl.data.dataset import Dataset
from offrl.data.file import load_dataset
from offrl.envs.environment import Environment
from offrl.envs.rollouts import Watch
from offrl.envs.workers import open_simulators
from offrl.files import read_json
from offrl.nn import Members
from offrl.policy.file import load_agent
from offrl.training import Agent

REPLAY, SUMMARY = "replay.safetensors", "behaviour.json"
# NeoRL's levels: where each lies between the random return and the best.
LEVELS = {"low": 0.25, "medium": 0.5, "high": 0.75}


class BehaviourSummary(BaseModel):
    """Policies are known by their place in `returns`. The expert and the levels' are kept."""

    steps: list[int] | None = None  # at which an online run saved each
    returns: list[float]
    expert: int  # an online run's last, or the best of a user's
    levels: dict[str, dict[str, list[int]]] = {}

    @property
    def best(self) -> int:
        """It is kept too, but was not by 0.1.0. Of equals, the later is the steadier."""
        return max(range(len(self.returns)), key=lambda index: (self.returns[index], index))

    @property
    def kept(self) -> set[int]:
        parts = (part for level in self.levels.values() for part in level.values())
        return {self.expert}.union(*parts)


def policy_file(folder: Path, index: int) -> Path:
    return folder / "policies" / f"{index}.safetensors"


@dataclass(frozen=True)
class BehaviourRun:
    env: Environment
    folder: Path
    seed: int
    scheme: str  # each one draws its own random numbers
    cores: int
    watch: Watch

    @cached_property
    def summary(self) -> BehaviourSummary:
        return BehaviourSummary(**read_json(self.folder / SUMMARY))

    @cached_property
    def replay(self) -> Dataset:
        """Every step of the run."""
        return load_dataset(self.folder / REPLAY)

    def policy(self, index: int) -> Agent:
        return load_agent(policy_file(self.folder, index), Members([self.seed + index]))[0]

    def play(self, behaviour: Behaviour, purpose: str = "", **size: int) -> Dataset:
        """So many `transitions` or `episodes`. Another `purpose` gives other episodes."""
        random = generator(self.seed, f"{self.scheme} {purpose}".strip())
        with closing(open_simulators(self.env, self.cores, AT_ONCE)) as simulators:
            return collect(simulators, behaviour, random, self.watch, **size)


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
