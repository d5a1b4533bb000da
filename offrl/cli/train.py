"""`offrl train`: hands the command line to Hydra, whose sweeper calls back."""

import os
from pathlib import Path

from hydra._internal.utils import _run_hydra, get_args_parser
from hydra.version import setbase

from offrl.errors import OffrlError
from offrl.runs.config.app import CONF, explained, leave_to_sweeper
from offrl.runs.config.words import as_typed
from offrl.runs.jobs import run_job


def train(arguments: list[str]) -> None:
    parser = get_args_parser()
    parser.prog = "offrl train"
    args = parser.parse_intermixed_args(arguments)
    given = dict(each.partition("=")[::2] for each in args.overrides)
    if "pack" in given:
        from offrl.runs.jobs.job import run_pack

        if message := run_pack(Path(given["pack"].strip("'\"")), by_hand=True):
            raise OffrlError(message)
        return
    # A single trial is a sweep of one, so both take the same path.
    args.multirun = not (args.cfg or args.info or args.shell_completion)
    if args.multirun:
        args.overrides = list(map(leave_to_sweeper, args.overrides))
    else:
        alone = given.get("dataset") == "file" and "env" not in given  # as the sweeper has it
        args.overrides = [*map(as_typed, args.overrides), *["env=none"] * alone]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise its errors, not print them
    setbase("1.3")
    with explained():
        _run_hydra(args, parser, run_job, str(CONF), "config")
