"""Telling a file's format by its content, and the limit on its size."""

import zipfile
from pathlib import Path

from offrl.errors import OffrlError

SIZE_LIMIT = 16 * 2**30
_SIGNATURES = {
    b"\x89HDF": "hdf5",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"PAR1": "parquet",
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"\xfd7zXZ": "lzma",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_REFUSED = {
    b"\x80": "a pickle, which could run code and is never opened",
    b"\x93NUMPY": "a single array, without names",
    b"ARROW1": "an Arrow file",
}
READABLE = "Save the log as CSV, Excel, Parquet, JSON Lines, hdf5 or npz."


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
    kind = next(
        (name for signature, name in _SIGNATURES.items() if head.startswith(signature)), "text"
    )
    if kind != "zip":
        return kind
    try:
        with zipfile.ZipFile(content) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile as error:
        raise damaged(path, error) from error
    if {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"} & set(names):
        return "workbook"
    return "npz" if any(name.endswith(".npy") for name in names) else "zip"


def damaged(path: Path, cause: object) -> OffrlError:
    return OffrlError(f"{path} is cut off or damaged ({cause}). Copy or export it again.")
