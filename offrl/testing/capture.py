"""Finding on a CPU what would break the capture of an update as a CUDA graph."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

_UNCAPTURABLE = {
    torch.Tag.data_dependent_output,
    torch.Tag.dynamic_output_shape,
    torch.Tag.nondeterministic_seeded,
}
_ON_HOST = ("tolist", "numpy", "cpu", "__array__", "tensor", "as_tensor")
_FACTORIES = ("arange", "zeros", "ones", "full", "empty", "eye", "linspace")


class Operations(TorchDispatchMode):
    """Every operation with its shapes and Python numbers: all that a graph freezes."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: list[tuple[Any, str]] = []
        self.unfit: list[str] = []

    def __torch_dispatch__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        shapes = tree_map_only(torch.Tensor, lambda each: (each.shape, each.dtype), (args, kwargs))
        self.seen.append((call, repr(shapes)))
        if _UNCAPTURABLE & set(call.tags) or "lift_fresh" in str(call):
            self.unfit.append(str(call))
        return call(*args, **(kwargs or {}))


class HostTraffic(TorchFunctionMode):
    """What never reaches the dispatcher, and tensors made on the default device."""

    def __init__(self) -> None:
        super().__init__()
        self.unfit: list[str] = []

    def __torch_function__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = call.__name__, kwargs or {}
        if name in _ON_HOST or (name in _FACTORIES and "device" not in kwargs):
            self.unfit.append(name)
        return call(*args, **kwargs)
