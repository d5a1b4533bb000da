"""Every registered algorithm keeps the contracts, and `check_agent` finds each kind of breach."""

import pytest
import torch

from examples.awac import AWAC
from offrl.algos import ALGORITHMS
from offrl.algos.discrete.dqn import DQN
from offrl.runs.config.app import CONF
from offrl.testing import ContractError, check_agent
from offrl.testing.capture import Operations
from offrl.testing.contracts import CONTRACTS, captured_equals_eager, packs_of
from tests.helpers import settings


def test_every_algorithm_has_a_config_file_and_the_reverse():
    assert {file.stem for file in (CONF / "algo").iterdir()} == set(ALGORITHMS)


@pytest.mark.parametrize("contract", [each for each in CONTRACTS if each != captured_equals_eager])
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_contract(algo, contract):
    for packs in packs_of(ALGORITHMS[algo], **settings(algo, batch_size=32, target_period=8)):
        contract(packs)


@pytest.mark.parametrize("kind", [AWAC, ALGORITHMS["discrete_crr"], ALGORITHMS["mopo"]])
def test_settings_can_be_left_to_the_check(kind):
    check_agent(kind)


@pytest.mark.parametrize(
    "read", [lambda x: x.sum().item(), lambda x: x[x > 0], lambda x: bool(x[0]), torch.rand_like]
)
def test_the_check_for_host_reads_can_fail(read):
    x = torch.ones(3)
    with Operations() as operations:
        read(x)
    assert operations.unfit


class Pooled(DQN):
    def update(self, data):
        batch = data.sample(self.cfg.batch_size)
        self.optimizer.minimize((self.q(batch.obs)[..., 0] - batch.reward.mean()).square())
        return {}


class Shared(DQN):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.offset = torch.nn.Parameter(torch.zeros(7))


class Counting(DQN):
    calls = 0

    def update(self, data):
        self.calls += 1
        return super().update(data) | {"calls": self.members.full(self.calls, 1)}


class Forgetful(DQN):
    acting = ("q_target",)


class Reading(DQN):
    def update(self, data):
        metrics = super().update(data)
        metrics["value"].sum().item()
        return metrics


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (Pooled, "alone equals in a pack"),
        (Shared, "offset lacks the member axis"),
        (Counting, "resuming equals not stopping"),
        (Forgetful, "a saved policy acts the same"),
        (Reading, "fit for capture.*local_scalar"),
        (DQN.__base__, "`cfg` must be annotated"),
    ],
)
def test_each_breach_is_found(kind, message):
    with pytest.raises(ContractError, match=message):
        check_agent(kind)


class Talkative(DQN):
    def update(self, data):
        return super().update(data) | {f"metric{n}": self.members.full(n, 1) for n in range(12)}


def test_an_update_may_give_any_number_of_metrics():
    curves = packs_of(Talkative)[0].trained().curves(0)
    assert [curves[f"metric{n}"] for n in range(12)] == [[n, n] for n in range(12)]
