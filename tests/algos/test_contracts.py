"""What every registered algorithm promises. M = 4, B = 32, D = 5 and A = 3 all differ."""

from dataclasses import is_dataclass

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from offrl import archive, load_policy
from offrl.algos import ALGORITHMS, BY_KIND
from offrl.algos.policy import save_policy
from offrl.runs.entry import CONF
from offrl.training.capture import restored
from offrl.training.settings import _fields
from tests.helpers import make_run, noise_dataset, settings

KINDS = {name: kind for kind, family in BY_KIND.items() for name in family}
every_algorithm = pytest.mark.parametrize("algo", ALGORITHMS)
capturable = pytest.mark.parametrize(
    "algo", [name for name, kind in ALGORITHMS.items() if kind.capturable]
)


def varied(config, values, member):
    """Every per-member setting takes another value in each member."""
    values = dict(values)
    for name, (kind, per_member) in _fields(config).items():
        if is_dataclass(kind):
            values[name] = varied(kind, values[name], member)
        elif per_member and isinstance(values[name], str):
            values[name] = kind.__args__[member % len(kind.__args__)]
        elif per_member and isinstance(values[name], bool):
            values[name] = bool(member % 2)
        elif per_member:
            values[name] *= 1 - 0.1 * member
    return values


def member_settings(algo, member):
    return varied(ALGORITHMS[algo].config(), settings(algo, batch_size=32, target_period=8), member)


def pack(algo, members=(0, 1, 2, 3), device="cpu"):
    values = [member_settings(algo, member) for member in members]
    datasets = [noise_dataset(KINDS[algo], member, 150 + 20 * member) for member in members]
    return make_run(algo, values, datasets, members, [6, 20], device, normalize=True)


def trained(run):
    run.train()
    return run


def assert_same(run, member, other, other_member, tolerance=0):
    ours, theirs = run.state(member), other.state(other_member)
    assert ours[1] == theirs[1]
    for name, value in ours[0].items():
        np.testing.assert_allclose(value, theirs[0][name], tolerance, tolerance, err_msg=name)
        assert value.dtype.kind == "f" or np.array_equal(value, theirs[0][name]), name


def test_every_algorithm_has_a_config_file_and_the_reverse():
    assert {file.stem for file in (CONF / "algo").iterdir()} == set(ALGORITHMS)


@every_algorithm
def test_alone_equals_in_a_pack(algo):
    together = trained(pack(algo))
    assert not together.diverged_by.any()
    assert all(len(tensor) == 4 for tensor in together.tensors().values())
    for member in (0, 3):
        assert_same(trained(pack(algo, [member])), 0, together, member, tolerance=1e-5)


@every_algorithm
def test_a_nan_neighbour_changes_nothing_and_fails_alone(algo):
    poisoned = pack(algo)
    for weight in poisoned.learner.parameters():
        weight.data[1] = torch.nan
    healthy = trained(pack(algo))
    assert trained(poisoned).diverged_by.tolist() == [0, 6, 0, 0]
    for member in (0, 2, 3):
        assert_same(poisoned, member, healthy, member)


@every_algorithm
def test_stop_and_resume_equals_no_stop(algo, tmp_path):
    stopped = pack(algo)

    def stop_between_target_copies():
        if stopped.step >= 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stopped.train(stop_between_target_copies)
    for member in range(4):
        archive.save(tmp_path / str(member), "checkpoint", *stopped.state(member))
    resumed = pack(algo)
    resumed.restore([archive.load(tmp_path / str(member), "checkpoint") for member in range(4)])
    resumed.train()
    whole = trained(pack(algo))
    for member in range(4):
        assert_same(resumed, member, whole, member)


@every_algorithm
def test_a_saved_policy_acts_as_the_trained_one(algo, tmp_path):
    agent = trained(pack(algo)).learner
    save_policy(tmp_path / "policy.safetensors", agent, 2, member_settings(algo, 2))
    obs = noise_dataset(KINDS[algo], 2).obs[:32]
    expected = agent.act_on_codes(np.stack([obs] * 4), agent.members.stream("acting"))[2]
    np.testing.assert_allclose(load_policy(tmp_path, seed=2).act(obs), expected, atol=1e-5)


class Operations(TorchDispatchMode):
    """Every operation with its shapes and Python numbers: all that a CUDA graph freezes."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        shapes = tree_map_only(torch.Tensor, lambda each: (each.shape, each.dtype), (args, kwargs))
        self.seen.append((operation, repr(shapes)))
        return operation(*args, **(kwargs or {}))


class NoHostTraffic(TorchFunctionMode):
    """Catches what never reaches the dispatcher, and tensors made on the default device."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        assert name not in ("tolist", "numpy", "cpu", "__array__", "tensor", "as_tensor"), name
        if name in ("arange", "zeros", "ones", "full", "empty", "eye", "linspace"):
            assert "device" in kwargs, name
        return function(*args, **kwargs)


def breaks_capture(operation):
    tags = {
        torch.Tag.data_dependent_output,
        torch.Tag.dynamic_output_shape,
        torch.Tag.nondeterministic_seeded,
    }
    return bool(tags & set(operation.tags)) or "lift_fresh" in str(operation)


@pytest.mark.parametrize(
    "read", [lambda x: x.sum().item(), lambda x: x[x > 0], lambda x: bool(x[0]), torch.rand_like]
)
def test_the_check_for_host_reads_can_fail(read):
    x = torch.ones(3)
    with Operations() as operations:
        read(x)
    assert any(breaks_capture(operation) for operation, _ in operations.seen)


@capturable
def test_an_update_is_fit_for_capture(algo):
    run = pack(algo)
    run.advance()
    addresses = {name: tensor.data_ptr() for name, tensor in run.tensors().items()}
    traces = []
    for _ in range(10):
        with NoHostTraffic(), Operations() as operations:
            run.eager_update()
        traces.append(operations.seen)
        run.advance()
    assert not [operation for operation, _ in traces[0] if breaks_capture(operation)]
    assert all(trace == traces[0] for trace in traces)
    assert {name: tensor.data_ptr() for name, tensor in run.tensors().items()} == addresses


@capturable
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_captured_equals_eager(algo):
    captured, eager = pack(algo, device="cuda"), pack(algo, device="cuda")
    eager._update = eager.eager_update
    captured.train()
    eager.train()
    assert isinstance(captured._update.__self__, torch.cuda.CUDAGraph)
    for member in range(4):
        assert_same(captured, member, eager, member, tolerance=1e-4)


@capturable
def test_the_check_of_a_graph_can_undo_all_that_an_update_changes(algo):
    run, untouched = pack(algo), pack(algo)
    run.advance()
    untouched.advance()
    with restored(run.changing_state()):
        run.eager_update()
    assert_same(run, 1, untouched, 1)
