"""Knowing, without planning anything, that a sweep's folder lacks no estimate."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from offrl.errors import WriteError
from offrl.files import digest, write_text
from offrl.records.folder import OutFolder

_RECORD = ("plans", "trials", "estimates", "clones")


def _stamp(out: OutFolder) -> str:
    """It changes with any of the sweep's files, and with any of offrl's own."""
    folders = [Path(__file__).parents[1], *(out.path / name for name in _RECORD)]
    return digest(
        sorted(
            (str(file.relative_to(folder)), (found := file.stat()).st_size, found.st_mtime_ns)
            for folder in folders
            for file in folder.rglob("*.*")
            if file.suffix != ".pyc"
        )
    )


@contextmanager
def judging(out: OutFolder) -> Iterator[None]:
    """Stamps the folder at the end, unless a running sweep has finished more trials meanwhile."""

    def finished() -> set[Path]:
        return set(out.path.glob("trials/*/result.json"))

    before = finished()
    yield
    with suppress(WriteError, OSError):  # the folder may be read-only, or in use
        if (stamp := _stamp(out)) and finished() == before:
            write_text(out.jobs / "judged", stamp)


def is_judged(out: OutFolder) -> bool:
    with suppress(OSError):
        return (out.jobs / "judged").read_bytes() == _stamp(out).encode()
    return False
