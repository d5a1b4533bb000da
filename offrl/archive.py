"""The container of datasets, policies and checkpoints: arrays and JSON in one safetensors file."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from offrl.errors import DamagedFileError, OffrlError
from offrl.files import atomic, check_version

FORMAT_VERSION = 2  # 1 has no `features` or `rewards` in a spec
Arrays = dict[str, np.ndarray]

_TYPES = {"BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "UIF" for size in (1, 2, 4, 8)
}


def save(path: Path, kind: str, arrays: Mapping[str, np.ndarray], info: Mapping[str, Any]) -> None:
    # safetensors writes an array's memory as it lies, whatever its strides.
    dense = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    text = json.dumps(info)
    metadata = {
        "format": f"offrl.{kind}",
        "version": str(FORMAT_VERSION),
        "info": text,
        "checksum": _checksum(dense, text),
    }
    with atomic(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode
        try:
            save_file(dense, scratch, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from error
        scratch.chmod(mode)  # safetensors ignores the umask, which would break a shared store
        with scratch.open("r+b") as file:
            # Its metadata comes in a random order, but equal content must give equal bytes.
            size = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(size)) | {"__metadata__": metadata}
            file.seek(8)
            file.write(json.dumps(header, separators=(",", ":")).encode().ljust(size))


def read_info(path: Path, kind: str) -> dict[str, Any]:
    """The JSON part alone. Quick, since the checksum is not tested."""
    try:
        return dict(json.loads(_metadata(path, kind)["info"]))
    except ValueError as error:
        raise DamagedFileError(f"{path} is damaged: its description is unreadable.") from error


def load(path: Path, kind: str | None) -> tuple[Arrays, dict[str, Any]]:
    """The arrays, mapped into memory rather than copied, and the JSON part."""
    metadata = _metadata(path, kind)
    content = np.asarray(np.memmap(path, mode="c"))
    start = 8 + int(content[:8].view("<u8")[0])
    header = json.loads(content[8:start].tobytes())
    del header["__metadata__"]
    arrays = {
        name: content[start:][slice(*entry["data_offsets"])]
        .view(_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }
    if _checksum(arrays, metadata["info"]) != metadata["checksum"]:
        raise DamagedFileError(f"{path} is damaged: its content does not match its checksum.")
    return arrays, json.loads(metadata["info"])


def _metadata(path: Path, kind: str | None) -> dict[str, str]:
    """Without a `kind`, any of our files will do."""
    what = f"offrl {kind} file" if kind else "offrl file"
    if not path.is_file():
        raise OffrlError(f"There is no {what} at {path}.")
    try:
        with safe_open(path, "numpy") as file:
            metadata: dict[str, str] = file.metadata() or {}
    except SafetensorError as error:
        raise DamagedFileError(f"{path} is damaged, or is no {what} ({error}).") from error
    named = metadata.get("format", "").startswith(f"offrl.{kind or ''}")
    if not named or not {"info", "checksum"} <= metadata.keys():
        raise DamagedFileError(f"{path} is not an {what}.")
    check_version(path, metadata.get("version"), FORMAT_VERSION)
    return metadata


def _checksum(arrays: Arrays, text: str) -> str:
    total = zlib.crc32(text.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), total)
        total = zlib.crc32(array.reshape(-1).data, total)
    return f"{total:08x}"
