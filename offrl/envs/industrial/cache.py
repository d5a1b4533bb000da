"""Arrays converted from raw files, kept on disk and in memory for as long as the files last."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from offrl import archive
from offrl.archive import Arrays
from offrl.errors import OffrlError, WriteError
from offrl.files import digest, file_hash

CONVERSION_VERSION = 1  # raise it when a converter's output changes
_KIND = "simulator_data"


class Stamp(NamedTuple):
    """Changes whenever the file does, and costs no read."""

    path: Path
    version: tuple[int, ...]


def cache_folder() -> Path:
    if chosen := os.environ.get("OFFRL_CACHE"):
        return Path(chosen).expanduser().absolute()
    import pooch

    return Path(pooch.os_cache("offrl"))


def local_path(data: Any) -> Path:
    """The option `data` as a path that exists."""
    if not isinstance(data, str | os.PathLike) or data == "":
        raise OffrlError(f"data must be the path of a file or folder, not {data!r}.")
    path = Path(data).expanduser().absolute()
    if not path.exists():
        raise OffrlError(f"There is nothing at {path}. Correct data=, or leave it out to download.")
    return path


def stamp(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=256)
def checksum(file: Stamp, method: str = "sha256") -> str:
    """`method` is "sha256", or "git" for the id of a git blob."""
    if method == "git":
        return file_hash(file.path, "sha1", b"blob %d\0" % file.path.stat().st_size).hex()
    return file_hash(file.path).hex()


def fingerprint(arrays: Arrays) -> str:
    return digest(
        {
            name: [array.shape, hashlib.sha256(array.tobytes()).hexdigest()]
            for name, array in arrays.items()
        }
    )


def converted(name: str, files: Sequence[Stamp], convert: Callable[[], Arrays]) -> Arrays:
    """What `convert` makes of these files, which it is asked once for each content."""
    key = digest([CONVERSION_VERSION, *map(checksum, files)])
    path = cache_folder() / "converted" / f"{name}-{key}.safetensors"
    with suppress(OffrlError, OSError):  # absent or damaged
        return archive.load(path, _KIND)[0]
    arrays = convert()
    # An edit during the conversion would file new content under the old key.
    if all(stamp(file.path) == file for file in files):
        with suppress(WriteError):  # a read-only cache costs only time
            archive.save(path, _KIND, arrays, {})
    return arrays
