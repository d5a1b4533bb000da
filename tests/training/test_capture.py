import pytest
import torch

from offrl.training.capture import checked
from offrl.training.loop import evaluation_marks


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
