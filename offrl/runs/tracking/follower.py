"""Following a sweep. Run as a program, it follows until its standard input is closed."""

import json
import logging
import os
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from offrl.errors import OffrlError
from offrl.files import digest, is_locked, locked, writing
from offrl.records.folder import OutFolder
from offrl.records.plan import planned_trials
from offrl.runs.config.options import Wandb
from offrl.runs.tracking.copier import Copier

log = logging.getLogger(__name__)
POLL_SECONDS = 10
_SECONDS, _SECONDS_A_TRIAL = 120, 10  # that a finished sweep waits for wandb


def upload(
    out: OutFolder, settings: Wandb, wait: Callable[[bool], bool] | None = None, again: bool = False
) -> int:
    """Gives the number of trials that were sent whole.

    After each pass, `wait` is told whether all trials have ended, and says whether to go on.
    """
    planned_trials(out)
    lock = out.jobs / f"{digest(settings.model_dump())}.following"
    while is_locked(lock):
        if not wait or not wait(False):
            raise OffrlError(f"Another command is sending {out.path} there already.")
    with locked(lock), closing(Copier(out, settings)) as copier:
        if again:
            copier.forget()
        while wait and wait(copier.catch_up()):
            pass
        copier.catch_up()
        for name, error in copier.errors.items():
            raise OffrlError(
                f"wandb refused {len(copier.errors)} runs, such as {name}: {error}. "
                "If it was deleted there, add --again."
            )
        copier.copy_report()
        return copier.finished


@contextmanager
def following(out: OutFolder, settings: Wandb) -> Iterator[None]:
    """In another process, so that a hang or a crash of wandb costs only a warning."""
    if settings.mode == "disabled":
        yield
        return
    with writing(record := out.jobs / "wandb.log"):
        out.jobs.mkdir(exist_ok=True)
        with record.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(out.path), settings.model_dump_json()],
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            )
    patience = _SECONDS + _SECONDS_A_TRIAL * len(planned_trials(out))
    try:
        yield
    except KeyboardInterrupt:
        patience = POLL_SECONDS
        raise
    finally:
        try:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=patience)
        finally:
            process.kill()
        if process.wait():
            cause = (record.read_text().strip().splitlines() or ["it took too long"])[-1]
            log.warning(
                "wandb failed (%s). The results are safe; copy them later with: offrl upload %s",
                cause,
                out.path,
            )


def _while_wanted(ended: bool) -> bool:
    return not select.select([sys.stdin], [], [], POLL_SECONDS)[0]


if __name__ == "__main__":
    os.nice(10)
    upload(OutFolder(Path(sys.argv[1])), Wandb(**json.loads(sys.argv[2])), _while_wanted)
