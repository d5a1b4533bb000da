"""Replaying a whole update as one CUDA graph, once the graph has been checked."""

import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count

import torch
from torch import Tensor

log = logging.getLogger(__name__)

Update = Callable[[], None]
CHECKED_STEPS = 3  # more than one, so that a counter or a draw frozen at capture shows
_AHEAD = 16  # updates between two waits for the card


def capture(update: Update, state: Sequence[Tensor]) -> Update:
    """`update` as a graph, or unchanged if the graph is wrong. `state` is all that it changes."""
    gc.collect()  # an earlier pack's graph must not be destroyed in the middle of this capture
    graph, side = torch.cuda.CUDAGraph(), _side_stream(state[0].device)
    with restored(state):
        side.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(side):
                for _ in range(3):  # lets cuBLAS and autograd allocate before the capture
                    update()
                with torch.cuda.graph(graph, stream=side):
                    update()
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            log.warning("The update cannot be captured, so this job runs without: %s", error)
            return update
        finally:
            torch.cuda.current_stream().wait_stream(side)
    return checked(_paced(graph.replay), update, state)


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """cuBLAS keeps a workspace for good for each stream that it meets."""
    return torch.cuda.Stream(device)


def _paced(replay: Update) -> Update:
    """The host could otherwise queue minutes of work, behind which a checkpoint would wait."""
    marker, calls = torch.cuda.Event(), count(1)

    def paced() -> None:
        replay()
        if next(calls) % _AHEAD == 0:
            marker.synchronize()
            marker.record()

    return paced


def checked(replay: Update, update: Update, state: Sequence[Tensor]) -> Update:
    """`replay` if its first steps do what those of `update` do, and otherwise `update`."""
    with restored(state):
        for _ in range(CHECKED_STEPS):
            update()
        expected = [tensor.detach().clone() for tensor in state]
    with restored(state):
        for _ in range(CHECKED_STEPS):
            replay()
        if all(map(_same, state, expected)):
            return replay
    log.warning("The captured update differs from the eager one, so this job runs without it.")
    return update


def _same(actual: Tensor, expected: Tensor) -> bool:
    if actual.is_floating_point():
        return torch.allclose(actual, expected, rtol=1e-4, atol=1e-6, equal_nan=True)
    return torch.equal(actual, expected)


@contextmanager
def restored(state: Sequence[Tensor]) -> Iterator[None]:
    """Undo, in place, whatever the block does to `state`."""
    saved = [tensor.detach().clone() for tensor in state]
    try:
        yield
    finally:
        for tensor, before in zip(state, saved, strict=True):
            tensor.detach().copy_(before)
