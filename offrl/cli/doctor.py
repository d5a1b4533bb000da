"""`offrl doctor`."""

from argparse import Namespace

from offrl.api.session import session
from offrl.errors import OffrlError
from offrl.runs.doctor import examine


def doctor(args: Namespace) -> None:
    faults = []
    with session(tuple(args.settings), {}) as app:
        for name, sound, text in examine(app):
            print(f"{'ok' if sound else 'FAULT':<6}{name:<7}{text}", flush=True)
            faults += [] if sound else [name]
    if faults:
        raise OffrlError(f"These need mending: {', '.join(faults)}.")
