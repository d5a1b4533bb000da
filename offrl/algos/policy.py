"""A trained policy as one file, and as an object that acts without the dataset."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from offrl import archive
from offrl.algos import ALGORITHMS
from offrl.algos.continuous.sac import SAC
from offrl.algos.imported import ImportedActor
from offrl.data.spaces import Spec
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.training import Agent

_AGENTS: dict[str, type[Agent]] = {**ALGORITHMS, "sac": SAC, "imported": ImportedActor}


def _acting_state(agent: Agent) -> dict[str, Tensor]:
    parts = ("scaler", *agent.acting)
    return {name: each for name, each in agent.state_dict().items() if name.split(".")[0] in parts}


def save_policy(
    path: Path, agent: Agent, member: int, values: Mapping[str, Any], **info: Any
) -> None:
    """Store one member, whose settings are `values`."""
    name = next(name for name, kind in _AGENTS.items() if type(agent) is kind)
    arrays = {key: tensor[member].cpu().numpy() for key, tensor in _acting_state(agent).items()}
    description = {"algo": name, "settings": values, "spec": agent.spec.to_json(), **info}
    archive.save(path, "policy", arrays, description)


def load_agents(paths: list[Path], members: Members) -> Agent:
    """Saved policies of one algorithm and shape, as a pack that can act."""
    files = [archive.load(path, "policy") for path in paths]
    info = files[0][1]
    if info["algo"] not in _AGENTS:
        raise OffrlError(f"{paths[0]} needs the algorithm '{info['algo']}'. Upgrade offrl.")
    values = [each["settings"] for _, each in files]
    agent = _AGENTS[info["algo"]].build(values, Spec.from_json(info["spec"]), members)
    for name, tensor in _acting_state(agent).items():
        tensor.copy_(torch.from_numpy(np.stack([arrays[name] for arrays, _ in files])))
    return agent


class Policy:
    """Raw observations in, actions in the user's own units or labels out."""

    def __init__(self, agent: Agent, observation_names: list[str] | None = None) -> None:
        self.agent, self.observation_names = agent, observation_names
        self.spec = agent.spec
        self._stream = agent.members.stream("acting")

    @torch.no_grad()
    def act(self, obs: Any, deterministic: bool = False) -> Any:
        """The action for one observation [D], or the actions for a batch [B, D].

        A mapping or a data frame is read by the log's column names, in whatever order they come.
        A policy that sampled its actions when it was scored samples here too, unless
        `deterministic` asks for its likeliest action.
        """
        if hasattr(obs, "keys") and self.observation_names:
            if missing := [name for name in self.observation_names if name not in obs]:
                raise OffrlError(f"The observation lacks {missing}.")
            obs = np.stack([obs[name] for name in self.observation_names], -1)
        given = np.array(obs, np.float32, ndmin=1)
        if given.ndim > 2 or given.shape[-1] != self.spec.obs_dim:
            size = self.spec.obs_dim
            raise OffrlError(
                f"Observations must have shape ({size},) or (n, {size}): {given.shape}."
            )
        if not np.isfinite(given).all():
            raise OffrlError("An observation holds NaN or an infinite value.")
        batch = torch.from_numpy(given).reshape(1, -1, self.spec.obs_dim)
        policy = self.agent.policy(self.agent.scaler(batch))
        chosen = policy.mode if deterministic or not given.size else policy.sample(self._stream)
        actions = self.spec.actions.to_user(chosen[0].numpy())
        if given.ndim == 2:
            return actions
        return actions[0] if actions.ndim == 2 else actions.tolist()[0]


def load_policy(path: str | os.PathLike[str], seed: int = 0) -> Policy:
    """Open a `policy.safetensors`, or the trial folder that holds one. `seed` fixes its draws."""
    file = Path(path) / "policy.safetensors" if Path(path).is_dir() else Path(path)
    agent = load_agents([file], Members([seed]))
    return Policy(agent, archive.read_info(file, "policy").get("observation_names"))
