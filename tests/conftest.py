import os

import pytest
import torch

# Nothing here may reach wandb's servers: even online mode would meet a closed port on loopback.
os.environ |= {"WANDB_ERROR_REPORTING": "false", "WANDB_BASE_URL": "http://127.0.0.1:9"}


@pytest.fixture(autouse=True)
def one_thread():
    """As in a job. It also keeps parallel test workers from fighting over cores."""
    torch.set_num_threads(1)
