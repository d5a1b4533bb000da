import numpy as np
import pytest
import torch

from offrl.algos import ALGORITHMS
from offrl.algos.discrete.dqn import DQN
from offrl.testing.contracts import packs_of
from offrl.training import loop
from offrl.training.capture import checked
from offrl.training.loop import evaluation_marks
from tests.helpers import settings


@pytest.mark.parametrize("faithful", [True, False])
def test_a_graph_is_trusted_only_if_it_matches_and_the_check_leaves_no_trace(faithful):
    counter, total = torch.tensor([0]), torch.tensor([0.0, torch.nan])

    def update():
        total.add_(counter.add_(1))

    def replay():
        counter.add_(1)
        total.add_(counter if faithful else 1)  # a number frozen at capture is right once

    assert checked(replay, update, [counter, total]) is (replay if faithful else update)
    assert counter.item() == total[0].item() == 0


def test_marks_end_at_the_last_step_and_never_include_the_start():
    assert evaluation_marks(10, 4) == [3, 5, 8, 10]
    assert evaluation_marks(2, 500) == [1, 2]


@pytest.mark.parametrize("algo", [name for name in ALGORITHMS if ALGORITHMS[name].capturable])
def test_a_tape_trains_as_eager_steps_do_to_the_bit(algo, monkeypatch):
    values = settings(algo, batch_size=128, hidden=[64, 64], target_period=8)
    for packs in packs_of(ALGORITHMS[algo], **values):
        eager = packs.trained()
        with monkeypatch.context() as patch:
            patch.setattr(loop, "_WORTH_A_TAPE", 0)
            taped, alone = packs.trained(), packs.trained([2])
        assert taped.captured and not eager.captured
        for run, member in ((taped, 2), (alone, 0)):
            np.testing.assert_equal(run.state(member), eager.state(2))


def test_a_users_algorithm_may_count_in_python_on_a_cpu(monkeypatch):
    class Late(DQN):
        calls = 0

        def update(self, data):
            self.calls += 1
            return super().update(data) | {"late": self.members.full(self.calls > 15, 1)}

    monkeypatch.setattr(loop, "_WORTH_A_TAPE", 0)
    assert packs_of(Late)[0].trained().curves(0)["late"] == [0, 5 / 14]
