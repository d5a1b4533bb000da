"""Writing down a finished trial. `result.json` comes last, and marks it as done."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from offrl.data.dataset import Dataset
from offrl.data.measures import normalize
from offrl.envs.environment import Environment
from offrl.errors import OffrlError
from offrl.files import write_json, write_text
from offrl.records.plan import Flat, nested
from offrl.records.trial import TrialResult

Curves = dict[str, list[Any]]  # each name's values at the marks; `returns` has every episode's
_COVERAGE_POINTS = 2000


def write_result(
    folder: Path, config: Flat, result: TrialResult, marks: list[int], curves: Curves
) -> None:
    if episodes := curves.pop("returns", None):
        rows = [
            (step, episode, value)
            for step, returns in zip(marks, episodes, strict=True)
            for episode, value in enumerate(returns.tolist())
        ]
        write_text(folder / "returns.csv", _csv(["step", "episode", "return"], rows))
        curves["return"] = means = [float(returns.mean()) for returns in episodes]
        if not np.isfinite(means).all():
            raise OffrlError("The simulator gave a reward that is not finite. See returns.csv.")
        score = normalize(means[-1], result.get("random_return"), result.get("online_return"))
        result["final_return"], result["best_return"] = means[-1], max(means)
        result["normalized_score"] = None if score is None else 100 * score
        result["curve"] = {"steps": marks, "returns": means}
    metrics = zip(marks, *(np.array(each).tolist() for each in curves.values()), strict=True)
    write_text(folder / "metrics.csv", _csv(["step", *curves], metrics))
    write_text(folder / "config.yaml", yaml.safe_dump(nested(config), sort_keys=False))
    write_json(folder / "result.json", result)


def read_curves(folder: Path) -> Curves:
    """As they were given to `write_result`."""
    import pandas as pd  # slow to import, and few jobs need it

    metrics, returns = (
        pd.read_csv(folder / f"{name}.csv", float_precision="round_trip")
        for name in ("metrics", "returns")
    )
    episodes = [each.to_numpy() for _, each in returns.groupby("step")["return"]]
    return metrics.drop(columns="step").to_dict("list") | {"returns": episodes}


def _csv(header: list[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def describe(dataset: Dataset, env: Environment | None) -> dict[str, Any]:
    """What the report shows of a dataset, so that it needs no store."""
    summary = {"transitions": len(dataset), "provenance": dataset.provenance}
    if dataset.spec.obs_dim == 2 and not dataset.spec.features and dataset.actions.ndim == 1:
        steps = np.random.default_rng(0).permutation(len(dataset))[:_COVERAGE_POINTS]
        summary["points"] = {
            "obs": dataset.obs[steps].tolist(),
            "actions": dataset.actions[steps].tolist(),
            "legend": env and env.kind.legend,
        }
    return summary
