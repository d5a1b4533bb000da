"""The makers' raw files, fetched on first use and checked against `checksums.txt`."""

import logging
from collections.abc import Sequence
from pathlib import Path

from offrl.envs.industrial.cache import cache_folder, checksum, stamp
from offrl.errors import OffrlError, WriteError
from offrl.files import atomic

ADDRESSES = {
    "finance": "https://raw.githubusercontent.com/polixir/NeoRL/"
    "a4b6c578662a0566ac39bc6ed84236b853142e8f/neorl/neorl_envs/finance/",
    "citylearn": "https://raw.githubusercontent.com/intelligent-environments-lab/CityLearn/"
    "a176afa916ebd9d9abb0ef5031f8afcbf17720ea/data/",
}
# Two files are known only by their id in the makers' git trees, which pooch cannot check.
CHECKSUMS: dict[str, str] = dict(
    map(str.split, Path(__file__).with_name("checksums.txt").read_text("ascii").splitlines())
)
TIMEOUT_SECONDS = 30

log = logging.getLogger(__name__)


def fetch(source: str, names: Sequence[str], advice: str = "") -> Path:
    """The folder that holds the named files of `source`, once all are there and checked."""
    folder, address = cache_folder() / source, ADDRESSES[source]
    pins = {name: CHECKSUMS[f"{source}/{name}"] for name in names}
    missing = [name for name in names if not _matches(folder / name, pins[name])]
    for index, name in enumerate(missing):
        try:
            _download(address + name, folder / name, pins[name])
        except WriteError as error:
            raise WriteError(f"{error} OFFRL_CACHE names the folder for downloads.") from error
        except OffrlError as error:
            wanted = "".join(
                f"\n  {name}"
                + " (the copy there has the wrong checksum)" * (folder / name).exists()
                for name in missing[index:]
            )
            raise OffrlError(
                f"{error}\nTry again, or fetch these files from {address} and put them under "
                f"{folder}:{wanted}\nOr name a folder that holds the data with data=PATH "
                f"(env.data=PATH on the command line). {advice}".rstrip()
            ) from error
    return folder


def _download(address: str, path: Path, pin: str) -> None:
    import pooch

    log.info("Downloading %s", address)
    with atomic(path) as scratch:
        with scratch.open("wb") as file:
            try:
                pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)(address, file, None)
            except OSError as error:
                raise OffrlError(f"Cannot download {address}: {error}") from error
        if not _matches(scratch, pin):
            raise OffrlError(f"The download of {address} does not have the checksum {pin}.")


def _matches(path: Path, pin: str) -> bool:
    method, expected = pin.split(":")
    return path.is_file() and checksum(stamp(path), method) == expected
