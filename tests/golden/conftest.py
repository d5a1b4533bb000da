import tarfile
from pathlib import Path

import pytest


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format*.tar.xz")), ids=lambda f: f.name)
def released(request, tmp_path, monkeypatch):
    """The working folder holds what a release wrote. `sweeps.py` made the archives."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path
