"""What the loop needs from anything that it trains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_type_hints

import numpy as np
import torch
from torch import Tensor, nn

from offrl.data.spaces import Box, Spec
from offrl.nn import Categorical, Distribution, Greedy, Members, Scaler, Stream, only_allowed
from offrl.training import settings
from offrl.training.encoder import Encoder
from offrl.training.source import Needs, Source
from offrl.training.work import Work

Metrics = dict[str, Tensor]  # each [M, ...]; the loop averages them within a member
Actions = Literal["discrete", "continuous", "any"]


class Learner(nn.Module):
    """All state is in parameters and buffers, and each of them leads with the member axis."""

    cfg: Any  # a subclass annotates this with its dataclass of settings
    # Raise it when a change to the code changes results, so that old ones are not reused.
    recipe: ClassVar[int] = 1
    needs: ClassVar[Needs] = "next_obs"
    wants_held_out: ClassVar[bool] = False  # if so, `validate` can read `data.held_out`
    keeps: ClassVar[str] = ""  # the submodule that is stored, where it is trained as a shared model
    grows_with_log: ClassVar[bool] = False  # its `steps` are for a large log, and fewer for a small
    capturable: ClassVar[bool] = True
    steps_per_update = 1
    refresh_every: int | None = None
    validate_every: int | None = None

    def __init__(self, cfg: Any, spec: Spec, members: Members) -> None:
        super().__init__()
        self.cfg, self.spec, self.members = cfg, spec, members
        self.scaler = Scaler(members, spec.obs_dim)  # the loop copies it from the data
        self.noise = members.stream("learner")

    @classmethod
    @cache
    def config(cls) -> type:
        return get_type_hints(cls)["cfg"]

    @classmethod
    def build(cls, values: Sequence[Mapping[str, Any]], spec: Spec, members: Members) -> Self:
        """A pack, from each member's settings."""
        return cls(settings.stack(cls.config(), values, members.device), spec, members)

    def update(self, data: Source) -> Metrics:
        """Advance every member: fixed shapes, state changed in place, nothing read on the host."""
        raise NotImplementedError

    def refresh(self, data: Source) -> None:
        """Work outside the captured update: before the first, then every `refresh_every` steps."""

    def validate(self, data: Source) -> bool:
        """Called every `validate_every` steps and after the last. True ends the pack's run."""
        return False

    def scratch_bytes(self) -> int:
        """The memory that one member needs for work that is not captured."""
        return 0

    def uncaptured_work(self) -> Work:
        """Roughly that work, for each update. It only serves to cut packs and to foresee times."""
        return Work()


class Pretrained(NamedTuple):
    """A model that an agent starts from. It is trained once for each dataset and seed."""

    key: str  # of the agent's settings, which holds the learner's and its `steps`
    attribute: str  # of the agent, which is filled with what the learner `keeps`
    learner: type[Learner] | None = None  # by default, the built-in model that `key` names


class Agent(Learner):
    """A learner that can act."""

    actions: ClassVar[Actions]
    acting: ClassVar[tuple[str, ...]]  # the attributes that `policy` reads, for the saved policy
    pretrained: ClassVar[tuple[Pretrained, ...]] = ()
    lowers_rewards: ClassVar[bool] = False  # by a penalty, so that no value is too low to be right

    @classmethod
    def takes(cls, kind: str) -> bool:
        return cls.actions in (kind, "any")

    def q_values(self, obs: Tensor) -> Tensor | None:
        """[M, B, D] scaled observations -> [M, B, A], where it acts on the actions' values."""
        return None

    def policy(self, obs: Tensor) -> Distribution:
        """[M, B, D] scaled observations -> what the agent does when it is deployed."""
        if (values := self.q_values(obs)) is None:
            raise NotImplementedError(f"{type(self).__name__} needs `policy` or `q_values`.")
        return Greedy(values)

    def on_raw(self, obs: Tensor) -> Distribution:
        """`policy`, of observations that are encoded but not scaled. It keeps to their mask."""
        policy = self.policy(self.scaler(obs))
        if self.spec.masked and isinstance(policy, Categorical | Greedy):
            (scores,) = vars(policy).values()
            return type(policy)(only_allowed(scores, obs))
        return policy

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.spec, self.members.device)

    def exploring(self, obs: Tensor) -> Distribution:
        """What it does to gather data."""
        return self.policy(obs)

    def act_on_codes(
        self, codes: np.ndarray, stream: Stream | None = None, explore: bool = False
    ) -> np.ndarray:
        """At a first step, or at any without `history`. See `Playing`."""
        return Playing(self, stream, explore).act(codes)


@dataclass
class Playing:
    """An agent in a batch of episodes [M, B], from their first step."""

    agent: Agent
    stream: Stream | None = None  # without one, it takes the likeliest action
    explore: bool = False
    memory: Tensor | None = None

    @torch.no_grad()
    def act(self, codes: np.ndarray) -> np.ndarray:
        """From observations to actions, both in the form that simulators and datasets use."""
        agent, encoder = self.agent, self.agent.encoder
        obs = encoder(
            torch.from_numpy(encoder.shifted(codes)).to(agent.members.device), self.memory
        )
        choice = agent.exploring(agent.scaler(obs)) if self.explore else agent.on_raw(obs)
        action = choice.mode if self.stream is None else choice.sample(self.stream)
        if agent.spec.history:
            self.memory = encoder.memory(obs, action)
        space, taken = agent.spec.actions, action.cpu().numpy()
        return space.to_user(np.nan_to_num(taken)) if isinstance(space, Box) else taken
