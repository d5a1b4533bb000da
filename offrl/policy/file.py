"""A trained policy as one file. Opening one never imports the code that it names."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from offrl import archive
from offrl.algos import ALGORITHMS
from offrl.checks import Tree
from offrl.data.spaces import Spec
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.plugins import Registry, target_of
from offrl.training import Agent
from offrl.training.settings import checked, declared

_BEHAVIOURS = {
    "sac": "offrl.algos.continuous.sac:SAC",
    "imported": "offrl.policy.imported:ImportedActor",
}
_AGENTS = Registry("algo", Agent, {**ALGORITHMS.own, **_BEHAVIOURS})


def _acting_state(agent: Agent) -> dict[str, Tensor]:
    parts = ("scaler", *agent.acting)
    return {name: each for name, each in agent.state_dict().items() if name.split(".")[0] in parts}


def save_policy(
    path: Path, agent: Agent, member: int, values: Mapping[str, Any], **info: Any
) -> None:
    """Store one member, whose settings are `values`."""
    name = _AGENTS.name_of(type(agent)) or target_of(type(agent))
    arrays = {key: tensor[member].cpu().numpy() for key, tensor in _acting_state(agent).items()}
    settings = {key: values[key] for key in declared(agent.config()) if key in values}
    description = {"algo": name, "settings": settings, "spec": agent.spec.to_json(), **info}
    archive.save(path, "policy", arrays, description)


def _kind(path: Path, name: str) -> type[Agent]:
    if name in _AGENTS:
        return _AGENTS[name]
    module, _, own = name.partition(":")
    if not own:
        raise OffrlError(f"{path} needs the algorithm '{name}'. Upgrade offrl.")
    kind = vars(sys.modules[module]).get(own) if module in sys.modules else None
    if isinstance(kind, type) and issubclass(kind, Agent):
        return kind
    raise OffrlError(
        f"{path} is a policy of {name}, and opening a file imports no code. If you trust that "
        f"class, import it and call load_policy(path, agent={own})."
    )


def load_agent(path: Path, members: Members, kind: type[Agent] | None = None) -> tuple[Agent, Tree]:
    """A saved policy as a pack of one that can act, and the file's description."""
    arrays, info = archive.load(path, "policy")
    kind = kind or _kind(path, info["algo"])
    try:
        values = checked(kind.config(), info["settings"])
    except OffrlError as error:
        raise OffrlError(
            f"{path} was saved with other settings than {kind.__name__} has now ({error}) A new "
            "setting needs a default that says what earlier policies meant."
        ) from error
    agent = kind.build([values], Spec.from_json(info["spec"]), members)
    state = _acting_state(agent)
    if {name: each.shape[1:] for name, each in state.items()} != {
        name: each.shape for name, each in arrays.items()
    }:
        raise OffrlError(f"{path} holds other networks than {kind.__name__} has now.")
    for name, tensor in state.items():
        tensor[0] = torch.from_numpy(arrays[name])
    return agent, info
