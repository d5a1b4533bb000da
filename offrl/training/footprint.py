"""The memory and the work of one member of a pack, from an update that only works out shapes."""

import json
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from offrl.data.spaces import Spec
from offrl.nn import Members
from offrl.training.buffer import Buffer, changing_state
from offrl.training.declarations import blaming
from offrl.training.learner import Agent, Learner
from offrl.training.settings import static_part
from offrl.training.source import Batch
from offrl.training.tape import Watching, tensors_in
from offrl.training.work import Work


@dataclass(frozen=True)
class Footprint:
    """Sizes are in bytes."""

    state: int  # weights, targets, optimisers and buffers
    changing: int  # the part of that which an update changes
    temporary: int  # the most that an update or a refresh holds at once
    product: int  # what is stored at the end
    captured: bool
    work: Work  # of one step

    @property
    def total(self) -> int:
        # Checking a captured graph holds two more copies of what changes, and the graph keeps its
        # own temporaries beside those of the eager steps.
        return self.state + self.temporary + self.captured * (2 * self.changing + self.temporary)


class _Trace(Watching):
    def __init__(self) -> None:
        super().__init__()
        self.live: dict[int, int] = {}
        self.most, self.work = 0, Work()

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operation(*args, **(kwargs or {}))
        if operation.is_view:
            return result
        given, made = tensors_in(args), tensors_in(result)
        product = operation.overloadpacket in (torch.ops.aten.bmm, torch.ops.aten.baddbmm)
        arithmetic = 2 * result.numel() * given[-1].shape[1] if product else 0
        traffic = sum(min(each.nbytes, each.untyped_storage().nbytes()) for each in given + made)
        self.work = self.work.plus(Work(1, 0, arithmetic, traffic))
        if not operation._schema.is_mutable:
            for each in made:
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
    with _Trace() as trace:
        if learner.capturable:
            learner.update(data)
    sizes = {name: each.nbytes for name, each in learner.state_dict().items()}
    kept = learner.acting if isinstance(learner, Agent) else [learner.keeps.split(".")[0]]
    return Footprint(
        state=sum(sizes.values()),
        changing=sum(each.nbytes for each in changing_state(learner)),
        temporary=trace.most + learner.scratch_bytes(),
        product=sum(size for name, size in sizes.items() if name.split(".")[0] in kept),
        captured=learner.capturable,
        work=trace.work.plus(learner.uncaptured_work()).times(1 / learner.steps_per_update),
    )
