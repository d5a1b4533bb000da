"""The `offrl` command. Each subcommand imports what it needs, so that help and status are quick."""

import io
import sys
from argparse import ArgumentParser
from pathlib import Path
from pkgutil import resolve_name

from offrl.errors import OffrlError
from offrl.startup import importing

_TARGETS = {
    "out": "a sweep's folder",
    "store": "the folder that sweeps share",
    "file": "a log, in any format that offrl reads",
    "policy": "a policy's file, its trial's folder, or module:function",
}


def _parsers() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    parser = ArgumentParser("offrl", description="Offline reinforcement learning.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("train", help="run one trial or a sweep; see offrl train --help")

    def command(run: str, target: str | None, summary: str) -> ArgumentParser:
        own = commands.add_parser(run.partition(":")[2], help=summary, description=summary)
        own.set_defaults(run=f"{__name__}.{run}")
        if target:
            own.add_argument(target, type=Path, metavar=target.upper(), help=_TARGETS[target])
        return own

    improve = command(
        "improve:improve", "file", "find a better policy than the log's, if it shows one"
    )
    improve.add_argument("settings", nargs="*", help="such as columns.cost=eur or out=runs/mine")
    improve.add_argument("--config-dir", help="a folder with configs of your own")
    inspect = command("logs:inspect", "file", "show what a log holds and what it is good for")
    inspect.add_argument("--plots", type=Path, metavar="PAGE.html")
    inspect.add_argument("--reference", type=Path, help="a broad log of the same task, for SACo")
    inspect.add_argument("--random-return", type=float, help="for TQ")
    inspect.add_argument("--best-return", type=float, help="for TQ")
    convert = command("logs:convert", "file", "write a log in offrl's format or Minari's")
    convert.add_argument("--to", choices=["offrl", "minari"], required=True)
    convert.add_argument("destination", type=Path, metavar="DEST")
    for own in (inspect, convert):
        own.add_argument("settings", nargs="*", help="such as time_limit=500 or env=cartpole")

    command("status:status", "out", "count the trials that are done, running, failed and missing")
    command("report:report", "out", "write results.csv and report.html from what has finished")
    select = command("select:select", "out", "rank a sweep's policies from the data alone")
    select.add_argument("settings", nargs="*", help="such as cluster=slurm or ope=[fqe,wis]")
    select.add_argument("--config-dir", help="a folder with estimators of your own")
    select.add_argument("--all", action="store_true", help="show every policy, not the first ten")
    score = command("policies:score", "policy", "judge one policy on a log, or in a simulator")
    score.add_argument(
        "settings", nargs="*", help="log=FILE and its options, or env=NAME and episodes=COUNT"
    )
    for own in (improve, inspect, select, score):
        own.add_argument("--json", action="store_true")
    export = command("policies:export", "out", "write one policy as ONNX or safetensors")
    export.add_argument("--trial", metavar="ID", help="by default, what select recommends")
    export.add_argument("--to", type=Path, required=True, metavar="policy.onnx")

    upload = command("dashboard:upload", "out", "copy a sweep's trials to wandb")
    upload.add_argument("--mode", choices=["online", "offline"], default="online")
    upload.add_argument("--follow", action="store_true", help="go on until every trial has ended")
    upload.add_argument("--again", action="store_true", help="send everything anew, as new runs")
    dashboard = command("dashboard:dashboard", None, "save a workspace for the runs in wandb")
    for own in (upload, dashboard):
        own.add_argument("--project", default="offrl")
        own.add_argument("--entity", required=own is dashboard, help="a user or team")

    doctor = command("doctor:doctor", None, "check the GPU, the folders, the cluster and wandb")
    doctor.add_argument("settings", nargs="*", help="those of the sweep, such as cluster=slurm")
    clean = command("clean:clean", "store", "list, or delete, what no kept sweep needs")
    clean.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="OUT",
        help="by default, every sweep that is known to use the store, or lies beside it",
    )
    clean.add_argument("--yes", action="store_true", help="delete it")
    return parser, dict(commands.choices)


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a log's names, in any locale
    try:
        if argv[:1] == ["train"]:
            from offrl.cli.train import train

            train(argv[1:])
        else:
            parser, commands = _parsers()
            own = commands.get(argv[0]) if argv else None
            args = own.parse_intermixed_args(argv[1:]) if own else parser.parse_args(argv)
            with importing():
                run = resolve_name(args.run)
            run(args)
    except OffrlError as error:
        print(f"offrl: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as after `| head`
        return 141
    except KeyboardInterrupt:
        print("offrl: Stopped. Repeat the command to carry on.", file=sys.stderr)
        return 130
    return 0
