"""`offrl train`: hands the command line to Hydra, and turns its errors into plain messages."""

import os
import re
import sys
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig

from offrl.errors import OffrlError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package when installed from a wheel, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("env", "dataset", "algo", "budget", "sweep", "cluster")
_OTHER_MODES = {"-c", "--cfg", "-i", "--info", "-sc", "--shell-completion"}


def run_job(config: DictConfig) -> str | None:
    """What a launcher runs. It reads only the pack's file, whose settings are frozen."""
    from offrl.runs.job import run_pack

    return run_pack(Path(config.pack))


def train(arguments: list[str]) -> None:
    arguments = [each for each in arguments if each not in ("-m", "--multirun")]
    if not _OTHER_MODES & {each.partition("=")[0] for each in arguments}:
        # A single trial is a sweep of one, so both take the same path.
        arguments = ["--multirun", *map(_leave_to_sweeper, arguments)]
    with patch.object(sys, "argv", ["offrl", *arguments]), patch.dict(os.environ):
        os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise its errors, not print them
        try:
            hydra.main(str(CONF), "config", version_base="1.3")(run_job)()
        except MissingConfigException as error:
            group, _, option = (error.missing_cfg_file or "").rpartition("/")
            raise unknown(group, option, error.options or ()) from error
        except OverrideParseException as error:
            raise OffrlError(
                f"Cannot read '{error.override.removeprefix('++')}'. Write key=value, and put "
                "a value with special characters in quotes: \"key='a=b (c)'\"."
            ) from error
        except HydraException as error:
            raise OffrlError(str(error)) from error


def _leave_to_sweeper(argument: str) -> str:
    """Hydra would look for `algo.x` in the default algorithm. The sweeper knows the swept ones."""
    if re.match(r"(sweep|cluster)=\w+,", argument):
        raise OffrlError(f"'{argument}' cannot be swept. Run one command for each.")
    match = re.match(r"([A-Za-z_][\w.]*)=", argument)
    if not match or match[1] in GROUPS or match[1].startswith("hydra."):
        return argument
    return f"++{argument}"
