"""Files of named arrays: hdf5, npz and RLlib's batches. An array is loaded only when asked for."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from offrl.data.readers.formats import check_size, damaged
from offrl.errors import OffrlError

Arrays = dict[str, Callable[[], np.ndarray]]


class Hdf5:
    """Reads the arrays of an open file, while their total stays within the size limit."""

    def __init__(self, path: Path, file: Any) -> None:
        self.path, self.file, self.loaded = path, file, 0

    def load(self, group: Any, name: str) -> np.ndarray:
        import h5py

        array = group[name] if isinstance(group.get(name, getlink=True), h5py.HardLink) else None
        if not isinstance(array, h5py.Dataset) or array.is_virtual or array.external:
            raise OffrlError(f"{self.path}: {group.name} has no array '{name}' stored in the file.")
        self.loaded += array.nbytes
        check_size(self.path, self.loaded)
        if h5py.check_string_dtype(array.dtype):
            return np.asarray(array.asstr()[()], str)
        return np.asarray(array[()])


@contextmanager
def open_hdf5(path: Path, content: Path) -> Iterator[Hdf5]:
    import h5py

    try:
        with h5py.File(content, "r", locking=False) as file:
            yield Hdf5(path, file)
    except PermissionError:
        raise
    except (OSError, RuntimeError, UnicodeError) as error:
        raise damaged(path, error) from error


@contextmanager
def hdf5_arrays(path: Path, content: Path) -> Iterator[Arrays]:
    with open_hdf5(path, content) as reader:
        if "episode_0/terminations" in reader.file:
            raise OffrlError(f"{path} is part of a Minari dataset. Name its whole folder.")
        names: list[str] = []
        reader.file.visititems(
            lambda name, each: names.append(name) if hasattr(each, "shape") else None
        )
        yield {name: cache(partial(reader.load, reader.file, name)) for name in names}


@contextmanager
def npz_arrays(path: Path, content: Path) -> Iterator[Arrays]:
    def load(member: str) -> np.ndarray:
        try:
            with archive.open(member) as file:
                old = np.lib.format.read_magic(file) == (1, 0)
                formats = np.lib.format
                header = formats.read_array_header_1_0 if old else formats.read_array_header_2_0
                shape, _, dtype = header(file)
                if dtype.hasobject:
                    raise OffrlError(
                        f"{path}: '{member[:-4]}' is pickled, which could run code, and is never "
                        "opened. Save it as a plain array of numbers or text."
                    )
                check_size(path, math.prod(shape) * dtype.itemsize)
                file.seek(0)
                array = formats.read_array(file, allow_pickle=False)
                return array.astype(str) if dtype.kind == "S" else array
        except (ValueError, RuntimeError) as error:
            raise damaged(path, f"'{member[:-4]}': {error}") from error

    try:
        with zipfile.ZipFile(content) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            yield {name[:-4]: cache(partial(load, name)) for name in members}
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise damaged(path, error) from error


def holds_batches(content: Path) -> bool:
    """Whether a line of this JSON holds many steps, as RLlib writes them."""
    with content.open("rb") as file:
        line = file.readline(2**28)
    try:
        first = json.loads(line)
    except (ValueError, RecursionError):
        return b'"SampleBatch"' in line
    return isinstance(first, dict) and (
        first.get("type") == "SampleBatch" or isinstance(first.get("rewards"), list)
    )


@contextmanager
def batch_arrays(path: Path, content: Path) -> Iterator[Arrays]:
    batches = {}
    with content.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    batches[number] = dict(json.loads(line))
            except (ValueError, TypeError) as error:
                raise damaged(path, f"line {number} is not a whole JSON object") from error

    def load(name: str) -> np.ndarray:
        parts: list[np.ndarray] = []
        for number, batch in batches.items():
            place, values, rewards = f"{path}, line {number}", batch.get(name), batch.get("rewards")
            if isinstance(values, str):
                raise OffrlError(
                    f"{place}: '{name}' is packed as a pickle, which is never opened. Write the "
                    "log with RLlib's output_compress_columns=[]."
                )
            if not (isinstance(values, list) and isinstance(rewards, list)) or len(values) != len(
                rewards
            ):
                raise OffrlError(
                    f"{place}: '{name}' must be a list with one entry for each reward."
                )
            try:
                part = np.array(values)
            except ValueError:
                part = np.array(None)
            if part.dtype.hasobject or (parts and values and part.shape[1:] != parts[0].shape[1:]):
                raise OffrlError(f"{place}: the entries of '{name}' are missing or differ in size.")
            parts += [part] if values else []
        return np.concatenate(parts) if parts else np.empty(0)

    names = [name for name in next(iter(batches.values())) if name != "type"]
    yield {name: cache(partial(load, name)) for name in names}


OPENERS = {"hdf5": hdf5_arrays, "npz": npz_arrays, "rllib": batch_arrays}
