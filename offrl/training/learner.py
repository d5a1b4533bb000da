"""What the loop needs from anything that it trains."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self, get_type_hints

import numpy as np
import torch
from torch import Tensor, nn

from offrl.data.spaces import Box, Spec
from offrl.nn import Distribution, Members, Scaler, Stream
from offrl.training import settings
from offrl.training.source import Needs, Source, decode

Metrics = dict[str, Tensor]  # each [M, ...]; the loop averages them within a member


class Learner(nn.Module):
    """All state is in parameters and buffers, and each of them leads with the member axis."""

    cfg: Any  # a subclass annotates this with its dataclass of settings
    needs: ClassVar[Needs] = "next_obs"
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


class Agent(Learner):
    """A learner that can act."""

    acting: ClassVar[tuple[str, ...]]  # the attributes that `policy` reads, for the saved policy
    # For each cached model that it starts from: its key in the settings, and the attribute to fill.
    pretrained: ClassVar[tuple[tuple[str, str], ...]] = ()

    def policy(self, obs: Tensor) -> Distribution:
        """[M, B, D] scaled observations -> what the agent does when it is deployed."""
        raise NotImplementedError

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
        choice = (self.exploring if explore else self.policy)(self.scaler(obs))
        action = (choice.mode if stream is None else choice.sample(stream)).cpu().numpy()
        space = self.spec.actions
        return space.to_user(np.nan_to_num(action)) if isinstance(space, Box) else action
