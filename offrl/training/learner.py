"""What the loop needs from anything that it trains."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_type_hints

import numpy as np
import torch
from torch import Tensor, nn

from offrl.data.spaces import Box, Spec
from offrl.nn import Distribution, Greedy, Members, Scaler, Stream
from offrl.training import settings
from offrl.training.source import Needs, Source, decode

Metrics = dict[str, Tensor]  # each [M, ...]; the loop averages them within a member


class Learner(nn.Module):
    """All state is in parameters and buffers, and each of them leads with the member axis."""

    cfg: Any  # a subclass annotates this with its dataclass of settings
    # Raise it when a change to the code changes results, so that old ones are not reused.
    recipe: ClassVar[int] = 1
    needs: ClassVar[Needs] = "next_obs"
    wants_held_out: ClassVar[bool] = False  # if so, `validate` can read `data.held_out`
    keeps: ClassVar[str] = ""  # the submodule that is stored, where it is trained as a shared model
    steps_per_update: ClassVar[int] = 1
    capturable: ClassVar[bool] = True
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


class Pretrained(NamedTuple):
    """A model that an agent starts from. It is trained once for each dataset and seed."""

    key: str  # of the agent's settings, which holds the learner's and its `steps`
    attribute: str  # of the agent, which is filled with what the learner `keeps`
    learner: type[Learner] | None = None  # by default, the built-in model that `key` names


class Agent(Learner):
    """A learner that can act."""

    actions: ClassVar[Literal["discrete", "continuous"]]
    acting: ClassVar[tuple[str, ...]]  # the attributes that `policy` reads, for the saved policy
    pretrained: ClassVar[tuple[Pretrained, ...]] = ()

    def q_values(self, obs: Tensor) -> Tensor | None:
        """[M, B, D] scaled observations -> [M, B, A], where it acts on the actions' values."""
        return None

    def policy(self, obs: Tensor) -> Distribution:
        """[M, B, D] scaled observations -> what the agent does when it is deployed."""
        if (values := self.q_values(obs)) is None:
            raise NotImplementedError(f"{type(self).__name__} needs `policy` or `q_values`.")
        return Greedy(values)

    def on_raw(self, obs: Tensor) -> Distribution:
        """`policy`, of observations in the user's own units."""
        return self.policy(self.scaler(obs))

    def exploring(self, obs: Tensor) -> Distribution:
        """What it does to gather data."""
        return self.policy(obs)

    @torch.no_grad()
    def act_on_codes(
        self, codes: np.ndarray, stream: Stream | None = None, explore: bool = False
    ) -> np.ndarray:
        """From observations to actions, both in the form that simulators and datasets use.

        Without a stream, it takes the likeliest action.
        """
        obs = decode(torch.from_numpy(codes).to(self.members.device), self.spec.encoding)
        choice = self.exploring(self.scaler(obs)) if explore else self.on_raw(obs)
        action = (choice.mode if stream is None else choice.sample(stream)).cpu().numpy()
        space = self.spec.actions
        return space.to_user(np.nan_to_num(action)) if isinstance(space, Box) else action
