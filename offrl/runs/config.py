"""What a trial's resolved config may hold. Learners' settings are checked by their own classes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from offrl.data.coverage import Counter
from offrl.data.readers import ReadOptions
from offrl.runs.options import listed
from offrl.training.settings import STRICT, Count

Tree = dict[str, Any]
Seed = Annotated[int, Field(ge=0, lt=2**62)]
Share = Annotated[float, Field(ge=0, le=1)]


class EnvConfig(BaseModel):
    model_config = ConfigDict(extra="allow")  # the rest are the environment's own arguments

    name: str
    family: str
    discount: Share
    termination: str
    random_scales: bool
    level_noise: Share


class DatasetConfig(ReadOptions):
    model_config = STRICT

    name: str
    seed: Seed
    transitions: Count
    held_out: Annotated[float, Field(ge=0, lt=1)]
    counter: Counter
    edges: Annotated[int, Field(ge=2, lt=2**16)] | None
    acting: str
    trajectories: Count | None = None
    epsilon: Share | None = None
    random_share: Share | None = None
    path: str | None = None
    test_path: str | None = None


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
    env: EnvConfig
    dataset: DatasetConfig
    behaviour: BehaviourConfig
    evaluation: EvaluationConfig
    estimators: Tree
    algo: Tree
    budget: Tree

    @property
    def protocol(self) -> Tree:
        """How every learner of this trial is to see its data."""
        return self.model_dump(include={"time_limits", "normalize_observations", "rescale_rewards"})
