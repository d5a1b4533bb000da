"""What a world of the proving ground is: a simulator, the rule that wrote its log, and the best."""

from collections.abc import Callable, Iterator
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
import pandas as pd

State = dict[str, np.ndarray]  # each [n]. Names that begin with _ are hidden from the log
Dice = np.random.Generator
Controller = Callable[[State, Dice], np.ndarray]


class World:
    """All methods work on a batch of episodes. Each draws as many numbers whatever the actions."""

    episodes: ClassVar[int]  # in the log
    steps: ClassVar[int]  # at most, in one
    scored: ClassVar[int] = 2000  # episodes behind a true value
    options: ClassVar[Any] = MappingProxyType({})  # for offrl.read_log

    def start(self, count: int, dice: Dice) -> State:
        raise NotImplementedError

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple[State, Any, Any]:
        """The next state, the reward, and whether the episode is over."""
        raise NotImplementedError

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        raise NotImplementedError

    def best(self, state: State, dice: Dice) -> np.ndarray:
        """The best controller known that needs no more than the log's columns and their past."""
        raise NotImplementedError

    def _play(self, controller: Controller, count: int, seed: int) -> Iterator[tuple[Any, ...]]:
        nature, own = (np.random.default_rng([seed, part]) for part in range(2))
        state, alive = self.start(count, nature), np.ones(count, bool)
        for _ in range(self.steps):
            action = np.asarray(controller(state, own))
            following, reward, over = self.step(state, action, nature)
            yield state, action, reward * alive, over & alive, alive
            state, alive = following, alive & ~np.asarray(over)

    def returns(self, controller: Controller) -> np.ndarray:
        """Of episodes that are the same for every controller. Where nothing ends, a step's mean."""
        total = sum(each[2] for each in self._play(controller, self.scored, seed=10**6))
        return total / (self.steps if self.options.get("ends") == "continuing" else 1)

    def truth(self, policy: Any) -> np.ndarray:
        running = policy.start()
        return self.returns(lambda state, _: running.act(visible(state)))

    def table(self, seed: int = 0) -> pd.DataFrame:
        parts, played = [], self._play(self.rule, self.episodes, seed)
        for time, (state, action, reward, over, alive) in enumerate(played):
            several = {
                f"action_{index}": each for index, each in enumerate(np.atleast_2d(action.T))
            }
            columns = {
                "episode": np.arange(self.episodes),
                "step": time,
                **visible(state),
                **(several if action.ndim > 1 else {"action": action}),
                "reward": reward,
            }
            if "ends" not in self.options:
                columns |= {"terminated": over, "truncated": ~over & (time == self.steps - 1)}
            parts.append(pd.DataFrame(columns)[alive])
        return pd.concat(parts).sort_values(["episode", "step"], ignore_index=True)


def visible(state: State) -> State:
    """By the log's names for them."""
    return {
        name if name.startswith("allowed_") else f"obs_{name}": values
        for name, values in state.items()
        if not name.startswith("_")
    }


def sometimes(share: float, other: Any, usual: Any, dice: Dice) -> np.ndarray:
    return np.where(dice.random(len(usual)) < share, other, usual)
