"""Which sweeps use a store, and what in it none of them needs."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from offrl.errors import OffrlError
from offrl.files import digest, is_locked, locked, read_json, write_json, writing
from offrl.records.folder import OutFolder
from offrl.records.plan import planned_trials
from offrl.runs.jobs.jobfile import JobFile
from offrl.runs.stages.stored import recorded_needs

_ID = "[0-9a-f]" * 12  # so that nothing else that a user keeps there is touched
_STORED = (f"behaviour/*-{_ID}", f"dataset/*-{_ID}", f"model/*-{_ID}", f"logs/{_ID}.safetensors")
_FRESH_SECONDS = 24 * 3600  # a log from memory is stored before any sweep names it


def _users(store: Path) -> Path:
    return store / "users"


@contextmanager
def using(store: Path, out: OutFolder) -> Iterator[None]:
    """Meanwhile `clean` spares what the folder's plans need. They must be written by now."""
    entry = _users(store) / f"{digest(str(out.path))}.json"
    # A lock for each command, since several may work on one folder.
    own = entry.with_suffix(f".{uuid.uuid4().hex[:8]}.lock")
    with ExitStack() as held:
        if not store.exists() or os.access(store, os.W_OK):  # somebody else's can still be read
            with locked(_users(store) / "cleaning"):
                write_json(entry, str(out.path))
                held.callback(own.unlink, missing_ok=True)
                held.enter_context(locked(own))
        yield


def kept_sweeps(store: Path, named: Sequence[Path]) -> list[OutFolder]:
    """Those that run, and those named. With none named, all that are known or lie beside it."""
    kept = [OutFolder(each.resolve()) for each in named]
    for out in kept:
        planned_trials(out)  # a mistyped name must not leave its sweep unprotected
    for entry in _users(store).glob("*.json"):
        out = OutFolder(Path(read_json(entry)))
        waiting = any(map(is_locked, entry.parent.glob(f"{entry.stem}.*.lock")))
        # SLURM's jobs outlive their command.
        if not named or waiting or JobFile.all(out):
            kept.append(out)
    if not named:
        kept += [OutFolder(each.parent) for each in store.resolve().parent.glob("*/plans")]
    return [out for out in dict.fromkeys(kept) if out.plans.is_dir()]


def clean(store: Path, named: Sequence[Path], delete: bool) -> dict[Path, int]:
    """What no kept sweep needs, with its size in bytes."""
    if not any((store / name).is_dir() for name in ("dataset", "behaviour", "users")):
        raise OffrlError(f"{store} is no store. Give the folder that was a sweep's store=.")
    with ExitStack() as held:
        if delete:
            held.enter_context(locked(_users(store) / "cleaning"))
        needs = set().union(*map(recorded_needs, kept_sweeps(store, named)))
        unused = {
            path: sum(each.lstat().st_size for each in [path, *path.rglob("*")])
            for pattern in _STORED
            for path in sorted(store.glob(pattern))
            if path.name not in needs and not _in_work(path)
        }
        for path in unused if delete else ():
            with writing(path):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
    return unused


def _in_work(path: Path) -> bool:
    if path.is_file():
        return time.time() - path.stat().st_mtime < _FRESH_SECONDS
    return is_locked(path / ".lock")
