"""`offrl inspect` and `offrl convert`, and the reading of a log that training shares with them."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from offrl.data.file import save_dataset
from offrl.data.readers import Log, ReadOptions, read_log
from offrl.data.spaces import Box, Discrete
from offrl.data.termination import RULES
from offrl.errors import OffrlError
from offrl.runs.checks import check

if TYPE_CHECKING:
    from offrl.envs.simulators import Environment


def read_for(
    path: Path, options: ReadOptions, env: "Environment | None", space: Discrete | Box | None = None
) -> Log:
    """A named environment supplies its action space, time limit and rule for ending."""
    if not env:
        return read_log(path, options, space=space)
    rule = RULES.get(env.name)
    return read_log(
        path, options, space=env.spec.actions, time_limit=env.time_limit, terminal_rule=rule
    )


def settled(log: Log) -> Log:
    if log.unsettled:
        raise OffrlError(log.unsettled)
    return log


def _read(path: Path, words: list[str]) -> Log:
    """`words` are those of `train.py`, with or without `dataset.` in front."""
    given: dict[str, Any] = {}
    for word in words:
        try:
            override = OverridesParser.create().parse_override(word)
            single = not override.is_sweep_override()
        except HydraException:
            single = False
        if not single:
            raise OffrlError(f"Cannot read '{word}'. Write name=value, or name=[a,b] for a list.")
        head, _, rest = override.key_or_group.removeprefix("dataset.").partition(".")
        key = "env_options" if head == "env" and rest else head
        given[key] = (
            {**(given.get(key) or {}), rest: override.value()} if rest else override.value()
        )
    name, env_options, env = given.pop("env", "none"), given.pop("env_options", {}), None
    if name != "none":
        from offrl.envs.simulators import Environment

        env = Environment(name, env_options)
    return read_for(path, check(ReadOptions, given), env)


def inspect(args: Namespace) -> None:
    from offrl.report.inspection import describe, inspect_log, write_plots

    log = _read(args.file, args.settings)
    reference = _read(args.reference, args.settings).dataset if args.reference else None
    findings = inspect_log(log, reference, args.random_return, args.best_return)
    if args.plots:
        write_plots(log, args.plots)
    print(json.dumps(findings, indent=2) if args.json else describe(findings))


def convert(args: Namespace) -> None:
    log, notes = settled(_read(args.file, args.settings)), []
    if args.to == "minari":
        from offrl.data.minari import write_minari

        notes = write_minari(log.dataset, args.destination)
    elif args.destination.exists():
        raise OffrlError(f"{args.destination} exists. Choose another name, or delete it first.")
    else:
        save_dataset(log.dataset, args.destination)
    for note in [*log.notes, *notes]:
        print(f"Note: {note}", file=sys.stderr)
    print(f"Wrote {log.dataset.num_episodes:,} episodes to {args.destination}")
