"""offrl's own dataset file, as a log."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from offrl.data.arrays.actions import encode_actions
from offrl.data.arrays.steps import Declared
from offrl.data.file import load_dataset
from offrl.data.readers.log import Log
from offrl.data.spaces import Discrete
from offrl.errors import OffrlError


def read_own(path: Path, declared: Declared) -> Log:
    dataset = load_dataset(path)
    space = dataset.spec.actions
    notes: list[str] = []
    other_kind = declared.action_kind not in (None, space.kind)
    if declared.bounds or other_kind or declared.space not in (None, space):
        logged = dataset.actions
        if isinstance(space, Discrete):
            logged = np.array(space.labels)[logged]
        try:
            space, actions = encode_actions(logged, len(dataset), declared, notes)
        except OffrlError as error:
            raise OffrlError(f"{path}: {error}") from None
        dataset = replace(dataset, spec=replace(dataset.spec, actions=space), actions=actions)
    dataset = replace(dataset, provenance={"format": "offrl"} | dataset.provenance)
    return Log(dataset, len(dataset), notes + dataset.remarks())
