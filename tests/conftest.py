import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """As in a job. It also keeps parallel test workers from fighting over cores."""
    torch.set_num_threads(1)
