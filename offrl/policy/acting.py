"""A policy as an object that acts without the dataset."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from offrl.errors import OffrlError
from offrl.nn import Categorical, Greedy, Members
from offrl.policy.file import load_agent
from offrl.training import Agent


class Policy:
    """Raw observations in, actions in the user's own units or labels out.

    Each method takes one observation [D] or a batch [B, D], and answers alike. A mapping or a data
    frame is read by the log's column names, in whatever order they come.
    """

    def __init__(
        self,
        agent: Agent,
        observation_names: list[str] | None = None,
        reward_unit: float | None = None,
    ) -> None:
        self.agent, self.observation_names = agent, observation_names
        self.spec, self._reward_unit = agent.spec, reward_unit
        self._stream = agent.members.stream("acting")

    def start(self) -> "Policy":
        """What acts through a batch of episodes, from their first step. No policy has a memory."""
        return self

    @torch.no_grad()
    def act(self, obs: Any, deterministic: bool = False) -> Any:
        """A policy that sampled its actions when it was scored samples here too, unless
        `deterministic` asks for its likeliest action."""
        batch, single = self._batch(obs)
        policy = self.agent.on_raw(batch)
        chosen = policy.mode if deterministic or not batch.numel() else policy.sample(self._stream)
        actions = self.spec.actions.to_user(chosen[0].numpy())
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
        return self._reward_unit * (values[0, 0] if single else values[0]).numpy()

    def _batch(self, obs: Any) -> tuple[Tensor, bool]:
        """[1, B, D], and whether it was one observation."""
        size, names = self.spec.obs_dim, self.observation_names
        try:
            if hasattr(obs, "keys") and names:
                if missing := [name for name in names if name not in obs]:
                    raise OffrlError(f"The observation lacks {missing}.")
                obs = np.stack([obs[name] for name in names], -1)
            given = np.array(obs, np.float32, ndmin=1)
        except (TypeError, ValueError) as error:
            raise OffrlError(f"Observations must be numbers, {size} a row: {error}.") from error
        if given.ndim > 2 or given.shape[-1] != size:
            raise OffrlError(
                f"Observations must have shape ({size},) or (n, {size}): {given.shape}."
            )
        if not np.isfinite(given).all():
            raise OffrlError("An observation holds NaN or an infinite value.")
        return torch.from_numpy(given).reshape(1, -1, size), given.ndim == 1


def load_policy(
    path: str | os.PathLike[str], seed: int = 0, agent: type[Agent] | None = None
) -> Policy:
    """Open a `policy.safetensors`, or the trial folder that holds one. `seed` fixes its draws.

    `agent` is the class of an algorithm from outside offrl.
    """
    file = Path(path) / "policy.safetensors" if Path(path).is_dir() else Path(path)
    loaded, info = load_agent(file, Members([seed]), agent)
    return Policy(loaded, info.get("observation_names"), info.get("reward_unit"))
