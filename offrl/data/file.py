"""A dataset as one file."""

import os
from pathlib import Path

from offrl import archive
from offrl.data.dataset import ARRAYS, Dataset
from offrl.data.spaces import Spec


def save_dataset(dataset: Dataset, path: str | os.PathLike[str]) -> None:
    arrays = {name: getattr(dataset, name) for name in ARRAYS}
    info = {
        "spec": dataset.spec.to_json(),
        "provenance": dataset.provenance,
        "measures": dataset.measures,
    }
    present = {name: array for name, array in arrays.items() if array is not None}
    archive.save(Path(path), "dataset", present, info)


def load_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Open a dataset. Its arrays are mapped into memory, so this makes no copy of them."""
    arrays, info = archive.load(Path(path), "dataset")
    spec = Spec.from_json(info["spec"])
    return Dataset(spec, **arrays, provenance=info["provenance"], measures=info["measures"])
