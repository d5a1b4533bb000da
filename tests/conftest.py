import os

import pytest
import torch

from offrl.cli import main
from offrl.envs.industrial import download
from tests.helpers import command

# Nothing here may reach wandb's servers: even online mode would meet a closed port on loopback.
os.environ |= {"WANDB_ERROR_REPORTING": "false", "WANDB_BASE_URL": "http://127.0.0.1:9"}


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    for source in download.ADDRESSES:
        monkeypatch.setitem(download.ADDRESSES, source, "http://127.0.0.1:9/")


@pytest.fixture(autouse=True)
def one_thread():
    """As in a job. It also keeps parallel test workers from fighting over cores."""
    torch.set_num_threads(1)


@pytest.fixture
def train(tmp_path, capsys):
    """`offrl train` in this process, at the smoke budget. Gives the exit code and the output."""

    def run(*arguments, folder=tmp_path):
        code = main(command(folder, *arguments))
        output = capsys.readouterr()
        return code, output.out + output.err

    return run


def pytest_collection_modifyitems(items):
    """The slowest tests go first, so that no worker is left with them at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_improve.py", "test_recovery.py"))
