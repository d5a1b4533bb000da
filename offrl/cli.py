"""The `offrl` command. Each subcommand imports what it needs, so that help and status are quick."""

import argparse
import sys
from pathlib import Path

from offrl.errors import OffrlError
from offrl.report.folder import OutFolder


def _report(args: argparse.Namespace) -> None:
    from offrl.report.page import write_report

    print(f"Report: {write_report(OutFolder(args.out))}")


def _status(args: argparse.Namespace) -> None:
    from offrl.runs.status import status

    print(status(OutFolder(args.out)))


def _select(args: argparse.Namespace) -> None:
    from offrl.runs.select import select

    select(args.out, args.settings, args.json, args.all)


def _upload(args: argparse.Namespace) -> None:
    from offrl.runs.options import Wandb
    from offrl.runs.tracking import upload

    settings = Wandb(mode=args.mode, project=args.project, entity=args.entity)
    print(f"{upload(OutFolder(args.out.resolve()), settings)} runs copied")


def _dashboard(args: argparse.Namespace) -> None:
    from offrl.runs.dashboard import save_workspace

    print(save_workspace(args.entity, args.project))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("offrl", description="Offline reinforcement learning.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("train", help="run one trial or a sweep; see offrl train --help")

    def on_sweep(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("out", type=Path, metavar="OUT", help="a sweep's folder")
        command.set_defaults(run=run)
        return command

    on_sweep("status", _status, "count the trials that are done, running, failed and missing")
    on_sweep("report", _report, "write results.csv and report.html from what has finished")
    select = on_sweep("select", _select, "rank a sweep's policies from the data alone")
    select.add_argument("settings", nargs="*", help="such as cluster=slurm or ope=[fqe,wis]")
    select.add_argument("--json", action="store_true")
    select.add_argument("--all", action="store_true", help="show every policy, not the first ten")
    upload = on_sweep("upload", _upload, "copy a sweep's trials to wandb")
    upload.add_argument("--mode", choices=["online", "offline"], default="online")
    dashboard = commands.add_parser("dashboard", help="save a workspace for the runs in wandb")
    dashboard.set_defaults(run=_dashboard)
    for command in (upload, dashboard):
        command.add_argument("--project", default="offrl")
        command.add_argument("--entity", required=command is dashboard, help="a user or team")
    return parser


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        if argv[:1] == ["train"]:
            from offrl.runs.entry import train

            train(argv[1:])
        else:
            args = _parser().parse_args(argv)
            args.run(args)
    except OffrlError as error:
        print(f"offrl: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("offrl: Stopped. Repeat the command to carry on.", file=sys.stderr)
        return 130
    return 0
