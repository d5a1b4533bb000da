"""How much memory one member of a pack needs, measured on one update."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from offrl.data.spaces import Discrete, Spec
from offrl.nn import Members
from offrl.training.learner import Learner
from offrl.training.settings import static_part
from offrl.training.source import Batch, Source


@dataclass(frozen=True)
class Footprint:
    state: int  # bytes of weights, targets and optimisers
    saved: int  # bytes that autograd keeps for the backward passes

    @property
    def total(self) -> int:
        # The check of a captured graph holds two more copies of the state, and gradients are
        # about one. Temporaries double what is saved, and a graph keeps its own set of both.
        return 4 * self.state + 4 * self.saved


class _Zeros(Source):
    def sample(self, size: int) -> Batch:
        obs, value = torch.zeros(1, size, self.spec.obs_dim), torch.zeros(1, size)
        discrete = isinstance(self.spec.actions, Discrete)
        action = value.long() if discrete else torch.zeros(1, size, self.spec.num_actions)
        return Batch(obs, action, value, obs, value.bool(), action, value)


_measured: dict[tuple[type, Spec, str], Footprint] = {}


def footprint(kind: type[Learner], values: Mapping[str, Any], spec: Spec) -> Footprint:
    key = (kind, spec, json.dumps(static_part(kind.config(), values)))
    if key not in _measured:
        _measured[key] = _measure(kind, values, spec)
    return _measured[key]


def _measure(kind: type[Learner], values: Mapping[str, Any], spec: Spec) -> Footprint:
    members = Members([0])
    learner = kind.build([values], spec, members)
    saved = 0

    def count(tensor: Tensor) -> Tensor:
        nonlocal saved
        saved += tensor.nbytes
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        learner.update(_Zeros(spec, members, "footprint"))
    return Footprint(sum(each.nbytes for each in learner.state_dict().values()), saved)
