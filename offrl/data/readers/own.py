"""offrl's own dataset file, as a log."""

from dataclasses import replace
from pathlib import Path

from offrl.data.arrays.actions import encode_actions
from offrl.data.arrays.steps import Declared
from offrl.data.features import Feature, Features
from offrl.data.file import load_dataset
from offrl.data.fitting import fitted
from offrl.data.readers.building import spread
from offrl.data.readers.far import far_cells
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.spaces import Discrete
from offrl.errors import OffrlError


def read_own(path: Path, options: ReadOptions, declared: Declared) -> Log:
    dataset = load_dataset(path)
    space = logged_space = dataset.spec.actions
    notes: list[str] = []
    other_kind = declared.action_kind not in (
        None,
        "whole" if getattr(space, "whole", ()) else space.kind,
    )
    if declared.bounds or other_kind or declared.space not in (None, space):
        logged = dataset.actions
        if isinstance(space, Discrete):
            logged = space.to_user(logged)
        try:
            space, actions = encode_actions(logged, len(dataset), declared, notes)
        except OffrlError as error:
            raise OffrlError(f"{path}: {error}") from None
        dataset = replace(dataset, spec=replace(dataset.spec, actions=space), actions=actions)
    dataset = replace(dataset, provenance={"format": "offrl"} | dataset.provenance)
    spec, doubt = dataset.spec, None
    names = dataset.provenance.get("observation_names") or spread(["observation"], spec.stored_dim)
    features = spec.features or Features(tuple(map(Feature, names)))
    if isinstance(options.history, int):
        features = replace(features, history=options.history)
    if features.masked and spec.actions != logged_space:
        raise OffrlError(
            f"{path} says which of its own actions are allowed, so they cannot change."
        )
    dataset = fitted(dataset, features, spec.rewards)
    if spec.rewards.unit is None:  # it was built from arrays, and has not been read as a log yet
        stored = dataset.observations[dataset.observation_rows]
        arrays = {"obs": stored, "reward": dataset.rewards, "action": dataset.actions}
        place = "{}, step {}, column {} (counted from 0): the value is {}".format
        more, doubt = far_cells(dataset, arrays, place, declared)
        notes, doubt = notes + more, f"{path}: {doubt}" if doubt and not options.outliers else None
    return Log(dataset, len(dataset), notes + dataset.remarks(), doubt)
