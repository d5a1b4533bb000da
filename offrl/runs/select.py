"""`offrl select`: compute the estimates that are missing, then rank."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

from offrl.errors import FailedTasksError
from offrl.report.folder import OutFolder
from offrl.report.ranking import describe, rank
from offrl.runs.app import quoted
from offrl.runs.entry import train


def select(out: Path, overrides: list[str], as_json: bool, everything: bool) -> None:
    failure = None
    try:
        with redirect_stdout(sys.stderr):  # the answer alone goes to the standard output
            train([f"out={quoted(out)}", "select=true", *overrides])
    except FailedTasksError as error:
        failure = error
    rankings = rank(OutFolder(out))
    texts = [describe(ranking, everything) for ranking in rankings]
    print(json.dumps(rankings, indent=2) if as_json else "\n\n".join(texts))
    if failure:
        raise failure
