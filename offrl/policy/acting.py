"""A policy as an object that acts without the dataset."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from offrl.data.spaces import Box
from offrl.errors import OffrlError
from offrl.nn import Categorical, Greedy, Members
from offrl.policy import rows
from offrl.policy.file import load_agent
from offrl.training import Agent

_LARGEST = np.finfo(np.float32).max


class Policy:
    """Raw observations in, actions in the user's own units or labels out.

    Each method takes one observation [D] or a batch [B, D], and answers alike. Mappings, data
    frames and record arrays are read by the log's column names, in whatever order they come.
    """

    def __init__(
        self,
        agent: Agent,
        observation_names: list[str] | None = None,
        reward_unit: float | None = None,
        value_offset: float = 0,
        held_out: dict[str, Any] | None = None,
    ) -> None:
        self.held_out = held_out  # the `share` and `seed` of the episodes that it never saw
        self.agent, self.spec, self.observation_names = agent, agent.spec, observation_names
        self.features = agent.spec.features_named(observation_names)
        self.codes = rows.Codes(self.features)
        self._reward_unit, self._value_offset = reward_unit, value_offset
        self._stream = agent.members.stream("acting")
        self._started = False
        self._memory: Tensor | None = None

    def start(self) -> "Policy":
        """What acts through one batch of episodes from their first step, and remembers them."""
        running = copy.copy(self)
        running._started, running._memory = True, None
        return running

    @torch.no_grad()
    def act(self, obs: Any, deterministic: bool = False) -> Any:
        """A policy that sampled its actions when it was scored samples here too, unless
        `deterministic` asks for its likeliest action."""
        batch, single = self._batch(obs)
        policy = self.agent.on_raw(batch)
        chosen = policy.mode if deterministic or not batch.numel() else policy.sample(self._stream)
        space = self.spec.actions
        actions = space.to_user(chosen[0].numpy())
        if self.spec.history:
            taken = (
                torch.from_numpy(space.to_unit(actions))[None] if isinstance(space, Box) else chosen
            )
            self._memory = self.agent.encoder.memory(batch, taken)
        if not single:
            return actions
        return actions[0] if actions.ndim == 2 else actions.tolist()[0]

    @torch.no_grad()
    def probabilities(self, obs: Any) -> np.ndarray:
        """With which `act` takes each of `spec.actions.labels`."""
        batch, single = self._batch(obs)
        if not isinstance(policy := self.agent.on_raw(batch), Categorical | Greedy):
            raise OffrlError("Only a choice among discrete actions has probabilities.")
        return (policy.probs[0, 0] if single else policy.probs[0]).numpy()

    @torch.no_grad()
    def q_values(self, obs: Any) -> np.ndarray:
        """The learner's discounted value of each of `spec.actions.labels`, in the log's units."""
        batch, single = self._batch(obs)
        if (values := self.agent.q_values(self.agent.scaler(batch))) is None:
            raise OffrlError(f"A policy of {type(self.agent).__name__} holds no action values.")
        if self._reward_unit is None:
            raise OffrlError(
                "This policy's file does not record the unit of its values. Train it again, in "
                "another out=."
            )
        values = self._reward_unit * values.double() + self._value_offset
        if self.spec.masked:
            values[batch[..., -self.spec.num_actions :] < 0.5] = -torch.inf
        return (values[0, 0] if single else values[0]).numpy()

    def _batch(self, obs: Any) -> tuple[Tensor, bool]:
        """[1, B, obs_dim], and whether it was one observation."""
        if self.spec.history and not self._started:
            raise OffrlError(
                f"This policy sees the last {self.spec.history} steps. Call running = "
                "policy.start() when episodes begin, and then running.act(obs) at each step."
            )
        try:
            cells, single = rows.table(obs, self.features, bool(self.observation_names))
            numbers = rows.as_numbers(cells, self.features)
        except (TypeError, ValueError, LookupError, StopIteration) as error:
            raise OffrlError(f"Cannot read the observations: {error!r}.") from error
        if not self.spec.features and np.abs(numbers).max(initial=0) < _LARGEST:
            return torch.from_numpy(numbers.astype(np.float32))[None], single  # the quick way
        codes, refused = self.codes(torch.from_numpy(numbers))
        for row, index in refused.nonzero()[:1].tolist():
            is_gap = bool(codes[row, index].isnan())
            raise rows.refusal(cells[row].tolist()[index], self.features.columns[index], is_gap)
        if self._memory is not None and self._memory.shape[1] != len(codes):
            raise OffrlError(
                f"These episodes began as a batch of {self._memory.shape[1]}, not of {len(codes)}. "
                "Give a row for each at every step, or start() anew."
            )
        batch = self.agent.encoder(codes[None], self._memory)
        if self.spec.masked and not batch[..., -self.spec.num_actions :].any(-1).all():
            raise OffrlError("An observation allows no action at all.")
        return batch, single


def load_policy(
    path: str | os.PathLike[str], seed: int = 0, agent: type[Agent] | None = None
) -> Policy:
    """Open a `policy.safetensors`, or the trial folder that holds one. `seed` fixes its draws.

    `agent` is the class of an algorithm from outside offrl.
    """
    file = Path(path) / "policy.safetensors" if Path(path).is_dir() else Path(path)
    loaded, info = load_agent(file, Members([seed]), agent)
    known = info.keys() & {"observation_names", "reward_unit", "value_offset", "held_out"}
    return Policy(loaded, **{key: info[key] for key in known})
