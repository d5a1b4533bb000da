"""What every algorithm promises, so that it can train in packs."""

from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from offrl import archive
from offrl.errors import OffrlError
from offrl.policy.acting import load_policy
from offrl.policy.file import save_policy
from offrl.testing.capture import HostTraffic, Operations
from offrl.testing.packs import Packs, member_values
from offrl.training import Agent
from offrl.training.capture import restored
from offrl.training.declarations import check_class, check_instance
from offrl.training.footprint import footprint
from offrl.training.loop import Run
from offrl.training.settings import checked


class ContractError(OffrlError, AssertionError):
    """An algorithm breaks a rule of training in packs."""


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ContractError(fault)


def _same(run: Run, other: Run, members: dict[int, int], tolerance: float = 0) -> None:
    for ours, theirs in members.items():
        (arrays, info), (expected, expected_info) = run.state(ours), other.state(theirs)
        _require(info == expected_info, f"it stands at {info}, not {expected_info}")
        for name, value in arrays.items():
            close = np.allclose(value, expected[name], tolerance, tolerance, equal_nan=True)
            exact = value.dtype.kind == "f" or np.array_equal(value, expected[name])
            _require(close and exact, f"{name} differs")


def alone_equals_in_a_pack(packs: Packs) -> None:
    """Every tensor leads with the member axis, and nothing is reduced across it."""
    for name, tensor in packs.new().tensors().items():
        _require(tensor.shape[:1] == (4,), f"{name} lacks the member axis")
    together = packs.trained()
    _require(not together.diverged_by.any(), "it diverged, so give check_agent other settings")
    for member in (0, 3):
        _same(packs.trained([member]), together, {0: member}, tolerance=1e-5)


def a_nan_neighbour_changes_nothing(packs: Packs) -> None:
    """A member that diverges fails alone."""
    poisoned = packs.new()
    for weight in poisoned.learner.parameters():
        weight.data[1] = torch.nan
    poisoned.train()
    _require(poisoned.diverged_by.tolist() == [0, 6, 0, 0], "the NaN spread")
    _same(poisoned, packs.trained(), {0: 0, 2: 2, 3: 3})


def resuming_equals_not_stopping(packs: Packs) -> None:
    """All state is in parameters and buffers."""
    stopped, resumed = packs.new(), packs.new()

    def stop_between_target_copies() -> None:
        if stopped.step >= 10:
            raise InterruptedError

    with suppress(InterruptedError):
        stopped.train(stop_between_target_copies)
    with TemporaryDirectory() as folder:
        for member in range(4):
            archive.save(Path(folder, str(member)), "checkpoint", *stopped.state(member))
        resumed.restore([archive.load(Path(folder, str(each)), "checkpoint") for each in range(4)])
    resumed.train()
    _same(resumed, packs.trained(), {member: member for member in range(4)})


def a_saved_policy_acts_the_same(packs: Packs) -> None:
    """`acting` names every attribute that `policy` reads."""
    agent, obs = packs.trained().learner, packs.dataset(2).obs[:32]
    for weight in agent.parameters():
        weight.data *= 1.5  # also those that training leaves as the seed made them
    expected = agent.act_on_codes(np.stack([obs] * 4), agent.members.stream("acting"))[2]
    with TemporaryDirectory() as folder:
        save_policy(Path(folder, "policy.safetensors"), agent, 2, packs.values[2])
        acted = load_policy(folder, seed=2, agent=packs.kind).act(obs)
    _require(np.allclose(acted, expected, rtol=0, atol=1e-5), "its actions differ")


def an_update_is_fit_for_capture(packs: Packs) -> None:
    """Unless `capturable` is false: fixed shapes, state changed in place, no reads on the host."""
    if not packs.kind.capturable:
        return
    run, untouched, traces = packs.new(), packs.new(), []
    run.advance()
    untouched.advance()
    with restored(run.changing_state()):
        run.eager_update()
    _same(run, untouched, {1: 1})
    addresses = [tensor.data_ptr() for tensor in run.tensors().values()]
    for _ in range(10):
        with HostTraffic() as host, Operations() as operations:
            run.eager_update()
        _require(not (unfit := host.unfit + operations.unfit), f"it calls {sorted({*unfit})}")
        traces.append(operations.seen)
        run.advance()
    _require(all(trace == traces[0] for trace in traces), "its operations change with the step")
    moved = addresses != [tensor.data_ptr() for tensor in run.tensors().values()]
    _require(not moved, "it replaces a tensor")
    footprint(packs.kind, packs.values[0], run.learner.spec)  # the planner runs it on shapes alone


def captured_equals_eager(packs: Packs) -> None:
    """Checked where there is a GPU."""
    if packs.kind.capturable and torch.cuda.device_count():
        captured, eager = packs.trained(device="cuda"), packs.new(device="cuda")
        eager._update = eager.eager_update
        eager.train()
        _require(captured.captured, "the capture failed")
        _same(captured, eager, {member: member for member in range(4)}, tolerance=1e-4)


CONTRACTS = [
    alone_equals_in_a_pack,
    a_nan_neighbour_changes_nothing,
    resuming_equals_not_stopping,
    a_saved_policy_acts_the_same,
    an_update_is_fit_for_capture,
    captured_equals_eager,
]


def packs_of(kind: type[Agent], **settings: Any) -> list[Packs]:
    """One for each kind of action that it takes."""
    check_class(kind)
    config = kind.config()
    values = [checked(config, member_values(config, settings, each)) for each in range(4)]
    return [Packs(kind, values, each) for each in ("discrete", "continuous") if kind.takes(each)]


def check_agent(kind: type[Agent], **settings: Any) -> None:
    """Raises ContractError at the first broken rule. Settings that are not given are made up."""
    try:
        for packs in (every := packs_of(kind, **settings)):
            check_instance(kind, packs.values[0], packs.dataset(0).spec)
    except OffrlError as error:
        raise ContractError(str(error)) from error
    for packs, contract in product(every, CONTRACTS):
        try:
            contract(packs)
        except OffrlError as error:
            name = contract.__name__.replace("_", " ")
            raise ContractError(
                f"{kind.__name__} fails '{name}': {error}. {contract.__doc__}"
            ) from None
