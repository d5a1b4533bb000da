"""The files that make up a log: one, a list, a folder or a pattern."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from offrl.data.readers.formats import check_size
from offrl.errors import OffrlError

Place = str | os.PathLike[str]
Source = Place | Sequence[Place]
_LOG = re.compile(r".*\.(csv|tsv|txt|parquet|pq|jsonl?|ndjson|xlsx?|zip)(\.(gz|bz2|xz))?", re.I)
_ASIDE = re.compile(r"[._]|~\$|(readme|licen[cs]e)\b", re.I)  # what lies beside a log


def places(source: Source) -> list[Path]:
    given = [source] if isinstance(source, str | os.PathLike) else source
    return [Path(each).expanduser() for each in given]


def tables_among(names: Iterable[Path]) -> list[Path]:
    """In the order of their numbers, so that day2 comes before day10."""
    found = (
        name
        for name in names
        if _LOG.fullmatch(name.name) and not any(map(_ASIDE.match, name.parts))
    )
    return sorted(found, key=_numbered)


def _numbered(name: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))


def source_files(source: Source) -> list[Path]:
    """The files whose bytes decide what is read. Of a Minari dataset, its description is first."""
    files = list(dict.fromkeys(file for place in places(source) for file in _files(place)))
    if not files:
        raise OffrlError("The list of files is empty.")
    check_size(files[0], sum(file.stat().st_size for file in files))
    return files


def is_minari(files: Sequence[Path]) -> bool:
    return len(files) > 1 and files[0].name == "metadata.json"


def _files(path: Path) -> list[Path]:
    if not path.exists():
        matches = sorted(map(Path, glob.glob(str(path), recursive=True)), key=_numbered)  # noqa: PTH207
        if not matches:
            raise OffrlError(f"There is no file or folder at {path}.")
        return [file for match in matches for file in _files(match)]
    if not (path.is_dir() or path.is_file()):
        raise OffrlError(f"{path} is a pipe or a device. Save the log as a file first.")
    if path.is_file() and path.name not in ("metadata.json", "main_data.hdf5"):
        return [path]
    # Minari and LeRobot keep the steps in data/, and LeRobot has other tables beside it.
    folder = path.parent if path.is_file() else path / "data" if (path / "data").is_dir() else path
    if (folder / "metadata.json").is_file():
        episodes = [*folder.glob("main_data.hdf5")] or sorted(
            folder.glob("[0-9]*/part-*"), key=_numbered
        )
        if episodes:
            return [folder / "metadata.json", *episodes]
    if path.is_file():
        return [path]
    names = tables_among(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    if not names:
        raise OffrlError(f"{path} is a folder that holds neither tables nor a Minari dataset.")
    return [folder / name for name in names]
