"""The `offrl` command. Each subcommand imports what it needs, so that help and status are quick."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from offrl.errors import OffrlError
from offrl.report.folder import OutFolder


def _inspect(args: Namespace) -> None:
    from offrl.runs.reading import inspect

    inspect(args)


def _convert(args: Namespace) -> None:
    from offrl.runs.reading import convert

    convert(args)


def _status(args: Namespace) -> None:
    from offrl.runs.status import status

    print(status(OutFolder(args.out)))


def _report(args: Namespace) -> None:
    from offrl.report.page import write_report

    print(f"Report: {write_report(OutFolder(args.out))}")


def _select(args: Namespace) -> None:
    from offrl.runs.select import select

    select(args.out, args.settings, args.json, args.all)


def _export(args: Namespace) -> None:
    from offrl.runs.export import export

    print(f"Wrote {export(OutFolder(args.out), args.trial, args.to)} to {args.to}")


def _upload(args: Namespace) -> None:
    from offrl.runs.options import Wandb
    from offrl.runs.tracking import upload

    settings = Wandb(mode=args.mode, project=args.project, entity=args.entity)
    print(f"{upload(OutFolder(args.out.resolve()), settings)} runs copied")


def _dashboard(args: Namespace) -> None:
    from offrl.runs.dashboard import save_workspace

    print(save_workspace(args.entity, args.project))


def _parsers() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    parser = ArgumentParser("offrl", description="Offline reinforcement learning.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("train", help="run one trial or a sweep; see offrl train --help")

    def command(
        run: Callable[[Namespace], None], target: str | None, summary: str
    ) -> ArgumentParser:
        own = commands.add_parser(run.__name__.lstrip("_"), help=summary, description=summary)
        own.set_defaults(run=run)
        if target:
            meaning = (
                "a sweep's folder" if target == "out" else "a log, in any format that offrl reads"
            )
            own.add_argument(target, type=Path, metavar=target.upper(), help=meaning)
        return own

    inspect = command(_inspect, "file", "show what a log holds and what it is good for")
    inspect.add_argument("--plots", type=Path, metavar="PAGE.html")
    inspect.add_argument("--reference", type=Path, help="a broad log of the same task, for SACo")
    inspect.add_argument("--random-return", type=float, help="for TQ")
    inspect.add_argument("--best-return", type=float, help="for TQ")
    convert = command(_convert, "file", "write a log in offrl's format or Minari's")
    convert.add_argument("--to", choices=["offrl", "minari"], required=True)
    convert.add_argument("destination", type=Path, metavar="DEST")
    for own in (inspect, convert):
        own.add_argument("settings", nargs="*", help="such as time_limit=500 or env=cartpole")

    command(_status, "out", "count the trials that are done, running, failed and missing")
    command(_report, "out", "write results.csv and report.html from what has finished")
    select = command(_select, "out", "rank a sweep's policies from the data alone")
    select.add_argument("settings", nargs="*", help="such as cluster=slurm or ope=[fqe,wis]")
    select.add_argument("--all", action="store_true", help="show every policy, not the first ten")
    for own in (inspect, select):
        own.add_argument("--json", action="store_true")
    export = command(_export, "out", "write one policy as ONNX or safetensors")
    export.add_argument("--trial", metavar="ID", help="by default, the first that select ranked")
    export.add_argument("--to", type=Path, required=True, metavar="policy.onnx")

    upload = command(_upload, "out", "copy a sweep's trials to wandb")
    upload.add_argument("--mode", choices=["online", "offline"], default="online")
    dashboard = command(_dashboard, None, "save a workspace for the runs in wandb")
    for own in (upload, dashboard):
        own.add_argument("--project", default="offrl")
        own.add_argument("--entity", required=own is dashboard, help="a user or team")
    return parser, dict(commands.choices)


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        if argv[:1] == ["train"]:
            from offrl.runs.entry import train

            train(argv[1:])
        else:
            parser, commands = _parsers()
            own = commands.get(argv[0]) if argv else None
            args = own.parse_intermixed_args(argv[1:]) if own else parser.parse_args(argv)
            args.run(args)
    except OffrlError as error:
        print(f"offrl: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as after `| head`
        return 141
    except KeyboardInterrupt:
        print("offrl: Stopped. Repeat the command to carry on.", file=sys.stderr)
        return 130
    return 0
