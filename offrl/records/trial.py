"""A finished trial's `result.json`."""

from typing import NotRequired, TypedDict

from offrl.data.measures import Measures
from offrl.records.folder import OutFolder, read_record


class Curve(TypedDict):
    steps: list[int]
    returns: list[float]


class TrialResult(Measures):
    """With the measures of its dataset, and its scores where there is a simulator."""

    version: int
    device: str
    captured: NotRequired[bool]  # on a GPU: whether its updates ran as a graph
    diverged: NotRequired[bool]  # its values ended outside the range that its rewards allow
    dataset_id: str
    final_return: NotRequired[float]
    best_return: NotRequired[float]
    normalized_score: NotRequired[float | None]
    curve: NotRequired[Curve]


def read_result(out: OutFolder, trial: str) -> TrialResult | None:
    return read_record(out.trial(trial) / "result.json") if out.status(trial) == "done" else None
