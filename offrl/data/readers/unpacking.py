"""From a file as it was saved to plain content: unpacked, out of its workbook, and in UTF-8."""

import codecs
import csv
import lzma
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import chardet

from offrl.data.arrays.values import listed
from offrl.data.readers import formats
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.sources import tables_among
from offrl.errors import OffrlError

# Real logs shrink some 3 to 30 times. Stopping far above that keeps the refusal quick.
_MOST_EXPANSION, _ALWAYS_UNPACKED = 300, 2**28
# A few accents in a table of numbers cannot tell the world's code pages apart.
_UTF_8 = ["ascii", "utf-8", "utf-8-sig"]
_ENCODINGS = [*_UTF_8, "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SAMPLE_BYTES = 2**16
_FAULTS = (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Plain(NamedTuple):
    path: Path  # as the user knows it
    content: Path  # under a name that DuckDB cannot take for a pattern or an address
    kind: str
    notes: list[str]


@contextmanager
def unpacked(files: list[Path], options: ReadOptions) -> Iterator[list[Plain]]:
    with TemporaryDirectory(prefix="offrl") as scratch:
        yield [
            each for file in files for each in _Unpacker(Path(scratch), file, options).open(file)
        ]


class _Unpacker:
    def __init__(self, scratch: Path, file: Path, options: ReadOptions) -> None:
        self.scratch, self.file, self.options, self.written = scratch, file, options, 0

    def _new(self) -> Path:
        return self.scratch / uuid.uuid4().hex

    def _allow(self, size: int, read: int) -> None:
        """`size` more bytes come out, when `read` packed ones have gone in."""
        self.written += size
        expanded = _MOST_EXPANSION * min(read, self.file.stat().st_size)
        if self.written > (most := min(formats.SIZE_LIMIT, max(_ALWAYS_UNPACKED, expanded))):
            raise OffrlError(
                f"{self.file} expands past {most / 2**30:.2f} GiB. The limits are "
                f"{_MOST_EXPANSION} times its size and {formats.SIZE_LIMIT / 2**30:g} GiB. If it "
                "is a real log, unpack it first."
            )

    def _copy(self, packed: IO[bytes], source: IO[bytes]) -> Path:
        with packed, (content := self._new()).open("wb") as plain:
            while block := packed.read(2**22):
                self._allow(len(block), source.tell())
                plain.write(block)
        return content

    def open(self, path: Path, content: Path | None = None, depth: int = 0) -> list[Plain]:
        if content is None:
            (content := self._new()).symlink_to(path.resolve())
        kind = formats.format_of(path, content)
        if depth > 2:
            raise OffrlError(f"{self.file} is packed within itself past the limit of two layers.")
        try:
            with content.open("rb") as source:
                if kind in ("gzip", "bz2", "lzma"):
                    copies = {path: self._copy(import_module(kind).open(source), source)}
                else:
                    copies = self._members(path, source) if kind == "zip" else {}
        except _FAULTS as error:
            raise formats.damaged(path, error) from error
        if copies:
            return [each for pair in copies.items() for each in self.open(*pair, depth + 1)]
        if kind == "workbook":
            return [self._sheet(path, content)]
        return [self._text(path, content) if kind == "text" else Plain(path, content, kind, [])]

    def _members(self, path: Path, source: IO[bytes]) -> dict[Path, Path]:
        with zipfile.ZipFile(source) as archive:
            found = {Path(each.filename): each for each in archive.infolist() if not each.is_dir()}
            if not (names := list(found) if len(found) == 1 else tables_among(found)):
                raise OffrlError(f"{path} is a zip without tables. {formats.READABLE}")
            # In their order within the file, so that its position says how much was read.
            stored = sorted(names, key=lambda name: found[name].header_offset)
            copies = {name: self._copy(archive.open(found[name]), source) for name in stored}
        return {path / name: copies[name] for name in names}

    def _text(self, path: Path, content: Path) -> Plain:
        found = chardet.detect(_telling_bytes(content), include_encodings=_ENCODINGS)["encoding"]
        encoding, notes = self.options.encoding or found or "utf-8", []
        if codecs.lookup(encoding).name not in _UTF_8:
            try:
                with (
                    content.open(encoding=encoding) as file,
                    (content := self._new()).open("w", encoding="utf-8") as to,
                ):
                    shutil.copyfileobj(file, to)
            except UnicodeError as error:
                raise not_text(path, encoding) from error
            if not (self.options.encoding or encoding.lower().startswith("utf")):
                notes = [f"The text is read as {encoding}. Name another with dataset.encoding=."]
        with content.open(encoding="utf-8-sig", errors="replace") as file:
            lines = file.read(4096).lstrip("[ \t\r\n").splitlines() or [""]
        first, is_json = [line.startswith('{"') for line in lines[:9]], lines[0].startswith("{")
        if any(first) and not is_json:
            raise OffrlError(
                f"{path}, line 1: {lines[0][:60]!r} is not JSON, but the lines from "
                f"{first.index(True) + 1} on are. Remove what stands above them."
            )
        return Plain(path, content, "json" if is_json else "csv", notes)

    def _sheet(self, path: Path, content: Path) -> Plain:
        """As CSV, so that titles, blank rows and numbers in text are read as they are there."""
        from python_calamine import CalamineError, CalamineWorkbook

        if zipfile.is_zipfile(content):
            with zipfile.ZipFile(content) as archive:
                sizes = [each.file_size for each in archive.infolist()]
            self._allow(sum(sizes), content.stat().st_size)
        try:
            with content.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            names = [each for each in book.sheet_names if str(self.options.sheet) in (each, "None")]
            sheets = sorted(map(book.get_sheet_by_name, names), key=lambda each: -each.height)
        except CalamineError as error:
            raise formats.damaged(path, error) from error
        if not sheets or (sheets[1:] and 2 * sheets[1].height > sheets[0].height):
            raise OffrlError(
                f"{path} has the sheets {listed(book.sheet_names)}. Choose one with "
                "dataset.sheet=NAME."
            )
        with (text := self._new()).open("w", encoding="utf-8", newline="") as table:
            csv.writer(table).writerows(
                map(_cell, row) for row in sheets[0].to_python(skip_empty_area=False)
            )
        formats.format_of(path, text)  # refuses an empty one
        return Plain(
            path, text, "csv", [f"The sheet {sheets[0].name!r} is read."] * (len(sheets) > 1)
        )


def _cell(value: object) -> object:
    """A workbook holds every number as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _telling_bytes(content: Path) -> bytes:
    """The file's start, and the lines beyond ASCII, wherever they are."""
    with content.open("rb") as file:
        sample = file.read(4096)
        if b"\0" in sample:  # its characters are several bytes wide
            return sample
        sample += file.readline(_SAMPLE_BYTES)
        while len(sample) < _SAMPLE_BYTES and (block := file.read(2**20) + file.readline(2**20)):
            if not block.isascii():
                sample += b"".join(
                    [line for line in block.splitlines(True) if not line.isascii()][:200]
                )
    return sample


def not_text(path: Path, encoding: str) -> OffrlError:
    return OffrlError(
        f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding, as in "
        "dataset.encoding=latin-1."
    )
