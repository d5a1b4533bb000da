"""A trained policy as one file. Opening one never imports the code that it names."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from offrl import archive
from offrl.algos import ALGORITHMS
from offrl.archive import Arrays
from offrl.checks import Tree
from offrl.data.spaces import Spec
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.plugins import Registry, is_ours, target_of
from offrl.training import Agent
from offrl.training.settings import checked, declared

_BEHAVIOURS = {
    "clone": "offrl.models.clone:Clone",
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
    if not is_ours(type(agent)):
        description["answers"] = _answers(type(agent), path, arrays, description)
    archive.save(path, "policy", arrays, description)


@torch.no_grad()
def _answers(kind: type[Agent], path: Path, arrays: Arrays, info: Tree) -> list[float]:
    """To a few fixed questions. They show whether an edit of a user's class changed the policy."""
    agent = _built(kind, path, arrays, info, Members([0]))
    policy = agent.policy(torch.arange(4 * agent.spec.obs_dim).sin().view(1, 4, -1))
    (answer,) = vars(policy).values() if agent.spec.actions.kind == "discrete" else [policy.mode]
    return answer[..., :16].flatten().nan_to_num().tolist()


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
    if kind and not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise OffrlError(f"agent= must be the algorithm's class itself, not {kind!r}.")
    kind = kind or _kind(path, info["algo"])
    if then := info.get("answers"):
        now = _answers(kind, path, arrays, info)
        if len(now) != len(then) or not np.allclose(now, then, rtol=1e-3, atol=1e-3):
            raise OffrlError(
                f"With the weights in {path}, {kind.__name__} now acts otherwise than when they "
                "were saved. Go back to that code, or train again in another out=."
            )
    return _built(kind, path, arrays, info, members), info


def _built(kind: type[Agent], path: Path, arrays: Arrays, info: Tree, members: Members) -> Agent:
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
    return agent
