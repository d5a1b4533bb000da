"""Finding a log's files, telling their format by content, and the limit on their size."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from offrl.errors import OffrlError

SIZE_LIMIT = 16 * 2**30
# Real logs shrink some 3 to 30 times. Stopping far above that keeps the refusal quick.
_MOST_EXPANSION, _ALWAYS_UNPACKED = 300, 2**28
_SIGNATURES = {
    b"\x89HDF": "hdf5",
    b"PK\x03\x04": "npz",
    b"PK\x05\x06": "npz",
    b"PAR1": "parquet",
    b"\x1f\x8b": "gzip",
}
_REFUSED = {
    b"\x80": "a pickle, which could run code and is never opened",
    b"\x93NUMPY": "a single array, without names",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"ARROW1": "an Arrow file",
}
READABLE = "Save the log as CSV, TSV, Parquet, JSON Lines, hdf5 or npz."


def source_files(path: str | os.PathLike[str]) -> list[Path]:
    """The files whose bytes decide what is read: one, or Minari's description and its data."""
    path = Path(path)
    if not path.exists():
        raise OffrlError(f"There is no file or folder at {path}.")
    files = [path]
    if path.is_dir():
        folder = path / "data" if (path / "data").is_dir() else path
        files = [folder / "metadata.json", folder / "main_data.hdf5"]
        if not all(file.is_file() for file in files):
            raise OffrlError(
                f"{path} is a folder, but no Minari dataset in the hdf5 format, which has "
                "data/metadata.json and data/main_data.hdf5. Name a file, or such a folder."
            )
    elif not path.is_file():
        raise OffrlError(f"{path} is a pipe or a device. Save the log as a file first.")
    elif path.name in ("metadata.json", "main_data.hdf5"):
        pair = [path.with_name("metadata.json"), path.with_name("main_data.hdf5")]
        files = pair if all(file.is_file() for file in pair) else files
    check_size(path, sum(file.stat().st_size for file in files))
    return files


def check_size(path: Path, size: int) -> None:
    if size > SIZE_LIMIT:
        raise OffrlError(
            f"{path} holds {size / 2**30:,.1f} GiB of data, and the limit is "
            f"{SIZE_LIMIT / 2**30:g} GiB. Keep fewer episodes or columns."
        )


def format_of(path: Path, content: Path) -> str:
    with content.open("rb") as file:
        head = file.read(4096)
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not text and len(head) < 4096:
        raise OffrlError(f"{path} is empty. A log needs a header and at least one row.")
    if head[8:10] == b'{"' and head[5:8] == bytes(3):
        return "offrl"
    for signature, what in _REFUSED.items():
        if head.startswith(signature):
            raise OffrlError(f"{path} is {what}. {READABLE}")
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    return "json" if text.removeprefix(b"[").lstrip().startswith(b"{") else "csv"


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file's content, in a scratch folder."""
    with TemporaryDirectory(prefix="offrl") as scratch:
        # Under this plain name, DuckDB cannot take the path for a pattern or an address.
        content = Path(scratch) / "log"
        if format_of(path, path) == "gzip":
            _unpack(path, content)
        else:
            content.symlink_to(path.resolve())
        yield content


def _unpack(path: Path, target: Path) -> None:
    most = min(SIZE_LIMIT, max(_ALWAYS_UNPACKED, _MOST_EXPANSION * path.stat().st_size))
    try:
        with gzip.open(path) as packed, target.open("wb") as plain:
            while block := packed.read(2**22):
                if plain.tell() + len(block) > most:
                    raise OffrlError(
                        f"{path} expands past {most / 2**30:.2f} GiB, the limit for a packed file "
                        "of its size. If it is a real log, unpack it first."
                    )
                plain.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> OffrlError:
    return OffrlError(f"{path} is cut off or damaged ({cause}). Copy or export it again.")
