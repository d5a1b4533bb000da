"""Writing down a finished trial. `result.json` comes last, and marks it as done."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import yaml

from offrl.data.dataset import Dataset
from offrl.data.measures import normalize
from offrl.errors import OffrlError
from offrl.files import write_json, write_text
from offrl.report.folder import RESULTS_VERSION, nested
from offrl.runs.tasks import Places, Task
from offrl.training.loop import Run

_COVERAGE_POINTS = 2000


def write_result(task: Task, run: Run, member: int, dataset: Dataset, places: Places) -> None:
    out = places.out
    folder, curves = out.trial(task.id), run.curves(member)
    result: dict[str, Any] = {
        "version": RESULTS_VERSION,
        "device": run.learner.members.device.type,
        "dataset_id": task.inputs["dataset"].id,
        **dataset.measures,
    }
    if episodes := curves.pop("returns", None):
        rows = [
            (step, episode, value)
            for step, returns in zip(run.marks, episodes, strict=True)
            for episode, value in enumerate(returns.tolist())
        ]
        write_text(folder / "returns.csv", _csv(["step", "episode", "return"], rows))
        curves["return"] = [returns.mean() for returns in episodes]
        means = np.array(curves["return"]).tolist()
        if not np.isfinite(means).all():
            raise OffrlError("The simulator gave a reward that is not finite. See returns.csv.")
        score = normalize(means[-1], result.get("random_return"), result.get("online_return"))
        result |= {
            "final_return": means[-1],
            "best_return": max(means),
            "normalized_score": None if score is None else 100 * score,
            "curve": {"steps": run.marks, "returns": means},
        }
    metrics = zip(run.marks, *(np.array(each).tolist() for each in curves.values()), strict=True)
    write_text(folder / "metrics.csv", _csv(["step", *curves], metrics))
    write_text(
        folder / "config.yaml", yaml.safe_dump(nested(task.notes["config"]), sort_keys=False)
    )
    if not (summary := out.dataset(result["dataset_id"])).exists():
        write_json(summary, _describe(dataset))
    write_json(folder / "result.json", result)


def _csv(header: list[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def _describe(dataset: Dataset) -> dict[str, Any]:
    """What the report shows of a dataset, so that it needs no store."""
    summary = {"transitions": len(dataset), "provenance": dataset.provenance}
    if dataset.spec.obs_dim == 2 and dataset.actions.ndim == 1:
        steps = np.random.default_rng(0).permutation(len(dataset))[:_COVERAGE_POINTS]
        summary["points"] = {
            "obs": dataset.obs[steps].tolist(),
            "actions": dataset.actions[steps].tolist(),
        }
    return summary
