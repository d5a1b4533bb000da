"""What a trial's resolved config may hold. Learners' settings are checked by their own classes."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from offrl.checks import STRICT, Seed, Share, Tree, listed
from offrl.data.coverage import Counter
from offrl.data.readers import ReadOptions
from offrl.data.termination import Termination
from offrl.training.logged import Protocol
from offrl.training.settings import Count


class Choice(BaseModel):
    """A class by its name, or by its `target`. The other keys are the class's own settings."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")]  # it becomes part of a folder's
    target: str | None = None
    by_budget: Tree = {}

    @property
    def own(self) -> Tree:
        return dict(self.model_extra or {})


class AlgoConfig(Choice):
    steps: object = None  # the default of the top-level key
    by_form: Tree = {}


class EnvConfig(BaseModel):
    model_config = ConfigDict(extra="allow")  # the rest are the environment's own arguments

    name: str
    family: str
    discount: Annotated[Share, BeforeValidator(lambda given: 1 if given == "auto" else given)]
    termination: Termination
    random_scales: bool
    level_noise: Share


class DatasetConfig(Choice):
    seed: Seed
    transitions: Count
    expert: Literal["best", "last"] = "last"
    held_out: Annotated[float, Field(ge=0, lt=1)]
    counter: Counter
    edges: Annotated[int, Field(ge=2, lt=2**16)] | None
    acting: str
    loss: str
    spare_ends: bool = False


class FileConfig(ReadOptions):
    """The own settings of `dataset=file`."""

    path: str | list[str]
    test_path: str | list[str] | None


class EstimatorsConfig(BaseModel):
    model_config = ConfigDict(extra="allow")  # the rest are checked by the estimators' classes

    seeds: Annotated[list[Seed], Field(min_length=1)]
    discount: Share


class BehaviourConfig(BaseModel):
    model_config = STRICT

    steps: Count
    points: Count
    episodes: Count
    normalize: bool
    policies: Annotated[list[str], BeforeValidator(listed)]
    dqn: Tree
    sac: Tree


class EvaluationConfig(BaseModel):
    model_config = STRICT

    points: Count
    episodes: Count
    final_episodes: Count
    snapshots: Annotated[int, Field(ge=0, le=20)]


class TrialConfig(BaseModel):
    model_config = STRICT

    seed: Seed
    steps: Count
    time_limits: Literal["bootstrap", "terminal"]
    normalize_observations: bool
    rescale_rewards: bool
    follow_horizon: bool
    form: Literal["safe", "paper"]
    unfit: Literal["refuse", "skip"]
    env: EnvConfig
    dataset: DatasetConfig
    behaviour: BehaviourConfig
    evaluation: EvaluationConfig
    estimators: Tree
    algo: AlgoConfig
    budget: Tree

    @property
    def protocol(self) -> Protocol:
        return Protocol(self.time_limits, self.normalize_observations, self.rescale_rewards)
