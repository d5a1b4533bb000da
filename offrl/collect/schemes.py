"""The dataset schemes: each way to make a dataset from one online run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from offrl.checks import Share
from offrl.collect.behaviour_run import BehaviourRun
from offrl.collect.behaviours import in_turn, noisy, uniform
from offrl.collect.episodes import Behaviour
from offrl.data.dataset import Dataset, concatenate
from offrl.errors import OffrlError
from offrl.plugins import Registry
from offrl.training import Count

Inputs = Mapping[str, Dataset]


class Made(NamedTuple):
    dataset: Dataset
    test: Dataset | None = None  # if the scheme `has_test_set`
    players: Sequence[int] = ()  # the run's policies that made the dataset


@dataclass(frozen=True)
class Scheme:
    """A subclass is a frozen dataclass of its own settings, which are keys under `dataset.`."""

    recipe: ClassVar[int] = 1  # as for a Learner
    has_test_set: ClassVar[bool] = False
    has_probs: ClassVar[bool] = True  # of discrete actions, as every played behaviour gives them

    def inputs(self) -> dict[str, "Scheme"]:
        """Other datasets of the same run that `make` needs. It gets `random` unasked."""
        return {}

    def size(self, time_limit: int, online_steps: int) -> int:
        """About how many transitions it makes. It may refuse its settings, before any work."""
        return getattr(self, "transitions", online_steps)

    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        raise NotImplementedError


@dataclass(frozen=True)
class Random(Scheme):
    transitions: Count

    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        return Made(run.play(uniform(run.env.spec), transitions=self.transitions))


@dataclass(frozen=True)
class ByExpert(Scheme):
    transitions: Count
    expert: Literal["best", "last"] = field(default="last", kw_only=True)


@dataclass(frozen=True)
class Expert(ByExpert):
    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        return Noisy(self.transitions, epsilon=0, expert=self.expert).make(run, inputs)


@dataclass(frozen=True)
class Noisy(ByExpert):
    epsilon: Share

    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        player = run.summary.best if self.expert == "best" else run.summary.expert
        behaviour = noisy(run.policy(player), self.epsilon)
        return Made(run.play(behaviour, transitions=self.transitions), None, [player])


@dataclass(frozen=True)
class Mixed(ByExpert):
    random_share: Share

    def inputs(self) -> dict[str, Scheme]:
        return {"expert": Expert(self.transitions)}

    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        return Made(mix(inputs["random"], inputs["expert"], self.random_share))


@dataclass(frozen=True)
class Replay(Scheme):
    transitions: Count

    def size(self, time_limit: int, online_steps: int) -> int:
        if self.transitions > online_steps:
            raise OffrlError(
                f"dataset=replay has only behaviour.steps={online_steps} transitions, not "
                f"{self.transitions}. Raise behaviour.steps."
            )
        return self.transitions

    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        return Made(run.replay.section(0, self.transitions))


@dataclass(frozen=True)
class Level(Scheme):
    """The one of NeoRL's levels whose name it goes by."""

    trajectories: Count
    epsilon: Share
    has_test_set = True

    def size(self, time_limit: int, online_steps: int) -> int:
        return self.trajectories * time_limit

    def make(self, run: BehaviourRun, inputs: Inputs) -> Made:
        def behaviour(players: list[int]) -> Behaviour:
            return in_turn([noisy(run.policy(each), self.epsilon, True) for each in players])

        level = run.summary.levels[run.scheme]
        train = run.play(behaviour(level["train"]), episodes=self.trajectories)
        test = run.play(behaviour(level["test"]), "test", episodes=max(1, self.trajectories // 10))
        return Made(train, test, level["train"])


def mix(random: Dataset, expert: Dataset, random_share: float) -> Dataset:
    """The first steps of the random data, then the last steps of the expert's."""
    seam = round(random_share * len(random))
    parts = [(random, 0, seam), (expert, seam, len(expert))]
    return concatenate([each.section(start, stop) for each, start, stop in parts if start < stop])


_CLASSES = {"low": "Level", "medium": "Level", "high": "Level"} | {
    name.lower(): name for name in ("Random", "Mixed", "Replay", "Noisy", "Expert")
}
SCHEMES = Registry("dataset", Scheme, {key: f"{__name__}:{name}" for key, name in _CLASSES.items()})
