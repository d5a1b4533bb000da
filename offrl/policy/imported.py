"""A behaviour policy that was trained elsewhere, from a NumPy archive of its weights."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from offrl.data.spaces import Box, Spec
from offrl.errors import OffrlError
from offrl.models.actors import SquashedActor
from offrl.nn import Distribution, Fixed, Members
from offrl.training import Agent, Widths


@dataclass(frozen=True)
class Config:
    hidden: Widths


class ImportedActor(Agent):
    """ReLU layers and a squashed Gaussian, as most SAC implementations have."""

    cfg: Config
    actions = "continuous"
    acting = ("actor",)

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = SquashedActor(members, spec, cfg.hidden, least_log_std=-20)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).mode)

    def exploring(self, obs: Tensor) -> Distribution:
        return self.actor(obs)


def import_actor(path: Path, spec: Spec, without_position: bool) -> tuple[Agent, dict[str, Any]]:
    """The agent and its settings. `without_position` lets the first observation go unread."""
    try:
        with np.load(path, allow_pickle=False) as file:
            depth = sum(name[0] == "W" and name[1:].isdigit() for name in file.files)
            layers = [(file[f"W{index}"], file[f"b{index}"]) for index in range(depth)]
            heads = [
                np.concatenate([file[f"{kind}_mean"], file[f"{kind}_logstd"]]) for kind in "Wb"
            ]
    except (OSError, KeyError, ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise OffrlError(
            f"Cannot read the actor {path}: {error}. It needs the arrays W0, b0, W1, b1, ..., "
            "W_mean, b_mean, W_logstd and b_logstd."
        ) from error
    layers.append((heads[0], heads[1]))
    if without_position and layers[0][0].shape[-1] == spec.obs_dim - 1:
        layers[0] = (np.insert(layers[0][0], 0, 0, axis=-1), layers[0][1])
    values = {"hidden": [len(bias) for _, bias in layers[:-1]]}
    agent = ImportedActor.build([values], spec, Members([0]))
    network: Any = agent.actor.network
    for layer, (weight, bias) in zip([*network.hidden, network.last], layers, strict=True):
        needed = tuple(layer.weight.shape[:0:-1])
        if not isinstance(spec.actions, Box) or (weight.shape, bias.shape) != (needed, needed[:1]):
            raise OffrlError(
                f"The actor {path} has a matrix of shape {weight.shape} where this task, with "
                f"its {spec.actions.kind} actions, needs {needed}."
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise OffrlError(f"The actor {path} has weights that are not finite.")
        layer.weight.data[0], layer.bias.data[0] = torch.tensor(weight.T), torch.tensor(bias)
    return agent, values
