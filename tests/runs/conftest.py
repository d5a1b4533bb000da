import pytest

from offrl.cli import main
from tests.helpers import command


@pytest.fixture
def train(tmp_path, capsys):
    """`offrl train` in this process, at the smoke budget. Gives the exit code and the output."""

    def run(*arguments, folder=tmp_path):
        code = main(command(folder, *arguments))
        output = capsys.readouterr()
        return code, output.out + output.err

    return run
