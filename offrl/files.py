"""Writing files so that a reader sees the old content or the new, and never a part."""

import errno
import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from offrl.errors import DamagedFileError, OffrlError, WriteError

PARTIAL = ".tmp*"  # what an interrupted write leaves behind, ours or safetensors'


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write at `path` into a message."""
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose a "
            "writable folder, then repeat the command. Finished work is kept."
        ) from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once it is whole and on disk."""
    scratch = path.with_name(f".tmp{uuid.uuid4().hex}")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with scratch.open("rb") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def locked(path: Path, seconds: float = -1) -> Iterator[None]:
    """Raises TimeoutError after so long. The system frees the lock if its process dies."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path, seconds, fallback_to_soft=False))
        except TimeoutError:
            raise
        except OSError as error:
            if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise WriteError(
                    f"The file system of {path.parent} has no working locks. Choose another for "
                    "out= and store=, or have it mounted with `flock`."
                ) from error
            with writing(path):
                raise
        yield


def is_locked(path: Path) -> bool:
    try:
        with locked(path, seconds=0) if path.exists() else nullcontext():
            return False
    except TimeoutError:
        return True


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, allow_nan=False))


def read_json(path: Path, attempts: int = 5) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:  # NFS drops an open file that another host replaces
        if error.errno != errno.ESTALE or attempts == 1:
            raise
        time.sleep(0.1)
        return read_json(path, attempts - 1)
    except ValueError as error:
        raise DamagedFileError(
            f"{path} is damaged ({error}). Delete it and repeat the command that made it."
        ) from error


def check_version(path: Path, version: object, latest: int) -> None:
    """Every earlier version is read too."""
    if str(version) not in map(str, range(1, latest + 1)):
        raise OffrlError(
            f"{path} has format version {version}, and this offrl reads up to version {latest}. "
            "Upgrade offrl."
        )


def file_hash(path: Path, method: str = "sha256", prefix: bytes = b"") -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.new(method, prefix)).digest()
    except OSError as error:
        raise OffrlError(f"Cannot read {path}: {error.strerror}.") from error


def content_hash(*files: Path, expected: str | None = None) -> str:
    total = hashlib.sha256(b"".join(map(file_hash, files))).hexdigest()
    if expected not in (None, total):
        raise OffrlError(f"{files[0]} changed after the sweep began. Repeat the command.")
    return total


def digest(content: Any) -> str:
    """A short name that is the same for equal JSON content."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
