"""A CPU's counterpart of a CUDA graph: an update's operations, repeated on the same memory.

A small network spends most of its time in Python, in autograd and in making views. A tape has
none of them. It calls the same kernels on the same values, so the results are the same to the bit.
"""

import logging
import re
import weakref
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, UntypedStorage
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from offrl.training.capture import Update, checked, restored

log = logging.getLogger(__name__)

aten = torch.ops.aten
_MOST_BYTES = 2**26  # of state or of temporaries, beyond which the arithmetic takes all the time
_FROM_OUT = {"dtype", "layout", "device", "pin_memory"}  # what an `out=` tensor says itself
_COPIES = (aten._to_copy.default, aten.clone.default)
_FILLS = re.compile(r"aten::(arange|scalar_tensor|(new_)?(zeros|ones|full)(_like)?)")


def taped(update: Update, state: Sequence[Tensor]) -> Update:
    """`update` as a tape, or unchanged if it is large. `state` is all that it changes."""
    if sum(each.nbytes for each in state) > _MOST_BYTES:
        return update
    try:
        with restored(state), _Recorder() as recorder:
            update()
        if recorder.bytes > _MOST_BYTES:
            return update
        with restored(state), torch.inference_mode():
            calls = [*map(_quickest, recorder.calls)]
    except RuntimeError as error:
        log.warning("The update cannot be taped, so this job runs without: %s", error)
        return update

    def replay() -> None:
        with torch.inference_mode():
            for call in calls:
                call()

    return checked(replay, update, state)


class Watching(TorchDispatchMode):
    """Sees each operation on its way to a kernel."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would spend a second on importing its compiler


def tensors_in(values: Any) -> list[Tensor]:
    return [each for each in tree_leaves(values) if isinstance(each, Tensor)]


class _Recorder(Watching):
    """Each temporary gets a stand-in, which is free for another when the temporary is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[partial[Any]] = []
        self.stand_ins: dict[int, UntypedStorage] = {}
        self.free: dict[int, list[UntypedStorage]] = defaultdict(list)
        self.bytes = 0

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        given = args, kwargs or {}
        result = operation(*args, **given[1])
        if operation.is_view or torch.Tag.inplace_view in operation.tags:
            return result
        known = [each.untyped_storage() for each in tensors_in(given)]
        new = [each for each in tensors_in(result) if each.untyped_storage() not in known]
        for each in new:
            self._allocate(each.untyped_storage())
        if _FILLS.fullmatch(operation._schema.name) and new:
            # These are the same each time, and take several times as long as a copy.
            operation, given = aten.clone.default, ((result.clone(),), {})
        if (new or operation._schema.is_mutable) and operation is not aten.new_empty.default:
            self.calls.append(
                _bound(operation, *tree_map_only(Tensor, self._on_tape, (*given, new)))
            )
        return result

    def _allocate(self, storage: UntypedStorage) -> None:
        key, size = id(storage), storage.nbytes()
        if not (free := self.free[size]):
            free.append(UntypedStorage(size))
            self.bytes += size
        stand_ins = self.stand_ins
        stand_ins[key] = free.pop()
        weakref.finalize(storage, lambda: free.append(stand_ins.pop(key)))

    def _on_tape(self, tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        place = self.stand_ins.get(id(storage), storage), tensor.storage_offset()
        with torch.inference_mode():
            return torch.empty(0, dtype=tensor.dtype).set_(*place, tensor.shape, tensor.stride())


def _bound(operation: Any, args: Any, kwargs: Any, results: list[Tensor]) -> partial[Any]:
    """The operation, with its results written to those tensors."""
    if not results:
        return partial(operation, *args, **kwargs)
    if operation in _COPIES:
        return partial(aten.copy_.default, results[0], args[0])
    if (twin := _with_out(operation)) and len(names := _outs(twin)) == len(results):
        taken = {each.name for each in twin._schema.arguments}
        kept = {name: value for name, value in kwargs.items() if name in taken}
        return partial(twin, *args, **kept, **dict(zip(names, results, strict=True)))
    return partial(lambda: torch._foreach_copy_(results, tensors_in(operation(*args, **kwargs))))


def _quickest(call: partial[Any]) -> Callable[[], Any]:
    """Runs it once. torch's public functions take half the time to read their arguments."""
    if schema := getattr(call.func, "_schema", None):
        name, args = schema.name.removeprefix("aten::"), list(call.args)
        if [each.name for each in schema.arguments[:2]] == ["self", "other"]:
            args[1] = _as_tensor(args[1], like=args[0])
        owner = torch if "out" in call.keywords else Tensor
        with suppress(AttributeError, TypeError):
            (public := partial(getattr(owner, name), *args, **call.keywords))()
            return public
    call()
    return call


def _as_tensor(value: Any, like: Any) -> Any:
    """As torch would turn a number at each call, which takes longer than a small kernel."""
    plain = isinstance(value, int | float) and isinstance(like, Tensor) and like.itemsize >= 4
    fits = plain and torch.result_type(like, value) == like.dtype
    return torch.tensor(value, dtype=like.dtype) if fits else value


def _outs(operation: Any) -> list[str]:
    return [each.name for each in operation._schema.arguments if each.is_out]


@cache
def _with_out(operation: Any) -> Any:
    """The overload that takes the same arguments and `out=`, if there is one."""

    def inputs(overload: Any) -> list[tuple[str, str]]:
        fields = (each for each in overload._schema.arguments if not each.is_out)
        return [(each.name, str(each.type)) for each in fields if each.name not in _FROM_OUT]

    packet = operation.overloadpacket
    overloads = (getattr(packet, name) for name in packet.overloads())
    return next((x for x in overloads if _outs(x) and inputs(x) == inputs(operation)), None)
