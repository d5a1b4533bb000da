import os
import tempfile
from contextlib import nullcontext

import pytest
import torch

from offrl.cli import main
from offrl.envs.industrial import download
from offrl.runs.config.app import App
from offrl.runs.jobs.job import run_pack
from tests.helpers import command
from tests.pretend_gpu import pretend_gpu

# Nothing here may reach wandb's servers: even online mode would meet a closed port on loopback.
os.environ |= {"WANDB_ERROR_REPORTING": "false", "WANDB_BASE_URL": "http://127.0.0.1:9"}
os.environ["WANDB_DATA_DIR"] = os.environ["WANDB_CACHE_DIR"] = tempfile.gettempdir()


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


@pytest.fixture(params=["pretend", pytest.param("real", marks=pytest.mark.gpu)])
def gpu(request):
    if request.param == "real":
        assert torch.cuda.device_count(), "torch sees no GPU"
    with pretend_gpu() if request.param == "pretend" else nullcontext():
        yield


@pytest.fixture
def jobs_in_this_process(monkeypatch):
    """Where patches reach them, and the pretend GPU of an earlier fixture."""
    modes = torch.overrides._get_current_function_mode_stack()

    def launch(self, out, files, **settings):
        with modes[0] if modes else nullcontext():  # a mode holds for one thread
            assert not any(run_pack(file) for file in files)
        return []

    monkeypatch.setattr(App, "launch", launch)
