"""Writing files so that a reader sees the old content or the new, and never a part."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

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


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, allow_nan=False))


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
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
