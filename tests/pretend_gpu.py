"""A card that is not there: CPU tensors that answer to `cuda`, and are held to its rules.

Memory is on the card if its storage carries a mark. Kernels, streams and the allocator are not
imitated, so `make test-gpu` is still needed.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest import mock

import torch
import torch._dynamo  # it lists torch.cuda's functions, and must see the real ones
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CARD = torch.device("cuda", 0)
_PROPERTIES = {"device": CARD, "is_cuda": True, "is_cpu": False}
_READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "equal", "allclose"}
_COPIES = {"copy_", "__setitem__", "__getitem__"}  # these may take a tensor from the host
_FROM_HOST = {"tensor", "as_tensor", "new_tensor"}
_CAPTURING = "CUDA error: operation not permitted when stream is capturing"


def on_card(value):
    return isinstance(value, torch.Tensor) and hasattr(value.untyped_storage(), "on_card")


def _tensors(*values):
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def _marked(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_card = True
    return result


def _place(value):
    """The device that an argument names, if it names one."""
    if isinstance(value, torch.Tensor):
        return "cuda" if on_card(value) else value.device.type
    return torch.device(value).type if isinstance(value, str | torch.device) else None


class Card(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.capturing, self.replays = False, 0
        self.lasting_error = None  # as after an illegal access, which only a new process cures

    def wait(self, *_):
        """The host waits for the card."""
        if self.lasting_error:
            raise torch.AcceleratorError(self.lasting_error)
        if self.capturing:
            raise RuntimeError(_CAPTURING)

    def __torch_function__(self, call, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), call.__name__
        if name == "__get__" and on_card(args[0]):
            asked = getattr(call.__self__, "__name__", None)
            return _PROPERTIES[asked] if asked in _PROPERTIES else call(*args)
        if name in ("to", "cpu", "cuda"):
            return self._move(name, args[0], [*args[1:], *kwargs.values()])
        tensors, wanted = _tensors(args, kwargs), _place(kwargs.get("device"))
        if wanted != "cuda" and not any(map(on_card, tensors)):
            return call(*args, **kwargs)
        if self.lasting_error:
            self.wait()
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name in _FROM_HOST and wanted:
            self.wait()
            return self._move("to", call(*args, **kwargs | {"device": "cpu"}), [wanted])
        host = [each for each in tensors if each.ndim and not on_card(each)]
        indexes_host = name in ("__getitem__", "__setitem__") and not on_card(args[0])
        if host and not wanted and (name not in _COPIES or indexes_host):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        if name in _READS | _FROM_HOST or (host and not wanted):
            self.wait()
        if name == "_fused_adamw_":  # its kernel takes only dense float32 tensors on the card
            assert all(on_card(x) and x.is_contiguous() for x in _tensors(args))
            assert {each.dtype for each in tensors} == {torch.float32}
        result = call(*args, **kwargs | ({"device": "cpu"} if wanted == "cuda" else {}))
        stays_on_host = wanted == "cpu" or (name == "copy_" and not on_card(args[0]))
        return result if stays_on_host else _marked(result)

    def _move(self, name, tensor, options):
        source = _place(tensor)
        target = next(filter(None, map(_place, options)), source if name == "to" else name)
        kinds = (getattr(each, "dtype", each) for each in options)
        kind = next((each for each in kinds if isinstance(each, torch.dtype)), tensor.dtype)
        crosses = (source == "cuda") != (target == "cuda")
        if crosses:
            self.wait()
        moved = tensor.to("cpu" if target == "cuda" else target, kind, copy=crosses)
        return _marked(moved) if target == "cuda" else moved


class Graph(TorchDispatchMode):
    """It repeats the same operations on the same memory, with the Python numbers of its capture."""

    def __init__(self, card):
        super().__init__()
        self.card, self.nodes = card, []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tags = set(operation.tags)
        if operation is torch.ops.aten.index.Tensor:  # only a mask makes its shape unknown
            tags = tags if any(x.dtype == torch.bool for x in _tensors(args[1])) else set()
        if tags & {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}:
            raise RuntimeError(f"{_CAPTURING}: {operation}")
        result = operation(*args, **(kwargs or {}))
        if not operation.is_view:
            self.nodes.append((operation, args, kwargs or {}, _tensors(result)))
        return result

    def replay(self):
        self.card.wait()
        self.card.replays += 1
        with torch._C.DisableTorchFunction(), torch.no_grad():
            for operation, args, kwargs, results in self.nodes:
                fresh = _tensors(operation(*args, **kwargs))
                if results and not operation._schema.is_mutable:
                    torch._foreach_copy_(results, fresh)


@contextmanager
def pretend_gpu():
    card = Card()

    @contextmanager
    def capturing(graph, **_):
        with mock.patch.object(card, "capturing", True), graph:
            yield

    idle = SimpleNamespace(synchronize=card.wait, record=card.wait, wait_stream=lambda _: None)
    properties = mock.Mock(total_memory=16 * 2**30, major=7, minor=0)
    properties.name = "Pretend V100"
    with (
        mock.patch.multiple(
            torch.cuda,
            CUDAGraph=lambda: Graph(card),
            graph=capturing,
            synchronize=card.wait,
            stream=nullcontext,
            device_count=lambda: 1,
            get_device_properties=lambda _: properties,
            get_arch_list=lambda: ["sm_70"],
            max_memory_reserved=lambda *_: 0,
            **{name: lambda *_: idle for name in ("Event", "current_stream", "set_device")},
        ),
        mock.patch("offrl.training.capture._side_stream", lambda _: idle),
        card,
    ):
        yield card
