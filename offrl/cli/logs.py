"""`offrl inspect` and `offrl convert`."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from offrl.api import logs
from offrl.cli.words import keywords
from offrl.data.file import save_dataset
from offrl.data.minari import write_minari
from offrl.errors import OffrlError


def inspect(args: Namespace) -> None:
    flags = {
        name: vars(args)[name] for name in ("reference", "random_return", "best_return", "plots")
    }
    # The shell has spelled out a pattern.
    files = [args.file, *(each for each in args.settings if Path(each).is_file())]
    findings = logs.inspect(
        files, **flags | keywords([each for each in args.settings if each not in files])
    )
    print(json.dumps(asdict(findings), indent=2) if args.json else findings)


def convert(args: Namespace) -> None:
    log, notes = logs.open_log(args.file, **keywords(args.settings)).settled(), []
    if args.to == "minari":
        notes = write_minari(log.dataset, args.destination)
    elif args.destination.exists():
        raise OffrlError(f"{args.destination} exists. Choose another name, or delete it first.")
    else:
        save_dataset(log.dataset, args.destination)
    for note in [*log.notes, *notes]:
        print(f"Note: {note}", file=sys.stderr)
    print(f"Wrote {log.dataset.num_episodes:,} episodes to {args.destination}")
