"""How much memory one member of a pack needs, from an update that only works out shapes."""

import json
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from offrl.data.spaces import Spec
from offrl.nn import Members
from offrl.training.buffer import Buffer, changing_state
from offrl.training.declarations import blaming
from offrl.training.learner import Agent, Learner
from offrl.training.settings import static_part
from offrl.training.source import Batch


@dataclass(frozen=True)
class Footprint:
    """In bytes."""

    state: int  # weights, targets, optimisers and buffers
    changing: int  # the part of that which an update changes
    temporary: int  # the most that an update or a refresh holds at once
    product: int  # what is stored at the end

    @property
    def total(self) -> int:
        # Checking a captured graph holds two more copies of what changes, and the graph keeps its
        # own temporaries beside those of the eager steps.
        return self.state + 2 * self.changing + 2 * self.temporary


class _Peak(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.live: dict[int, int] = {}
        self.most = 0

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operation(*args, **(kwargs or {}))
        if not operation.is_view and not operation._schema.is_mutable:
            results = result if isinstance(result, tuple | list) else [result]
            for each in (each for each in results if each is not None):
                storage = each.untyped_storage()
                self.live[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.live.pop, id(storage), None)
            self.most = max(self.most, sum(self.live.values()))
        return result


class _AnyData(Buffer):
    answered = False  # whether the next action is a candidate's answer, not the logged one

    def take(self, index: torch.Tensor) -> Batch:
        batch = super().take(index)
        answer = batch.reward.new_empty(*index.shape, self.spec.num_actions)
        following = answer if self.answered else batch.action
        return batch._replace(
            next_action=following,
            return_to_go=batch.reward,
            closing=batch.terminated,
            time_left=batch.reward,
        )


_measured: dict[tuple[type, Spec, str], Footprint] = {}


def footprint(kind: type[Learner], values: Mapping[str, Any], spec: Spec) -> Footprint:
    key = (kind, spec, json.dumps(static_part(kind.config(), values)))
    if key not in _measured:
        with blaming(kind, "it was run on shapes alone, on torch's meta device, to find its size"):
            _measured[key] = _measure(kind, values, spec)
    return _measured[key]


def _measure(kind: type[Learner], values: Mapping[str, Any], spec: Spec) -> Footprint:
    members = Members([0], "meta")
    learner, data = kind.build([values], spec, members), _AnyData(spec, members, 1)
    data.answered = learner.needs != "next_action"
    with _Peak() as peak:
        if learner.capturable:
            learner.update(data)
    sizes = {name: each.nbytes for name, each in learner.state_dict().items()}
    kept = learner.acting if isinstance(learner, Agent) else [learner.keeps.split(".")[0]]
    return Footprint(
        state=sum(sizes.values()),
        changing=sum(each.nbytes for each in changing_state(learner)),
        temporary=peak.most + learner.scratch_bytes(),
        product=sum(size for name, size in sizes.items() if name.split(".")[0] in kept),
    )
