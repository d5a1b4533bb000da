"""report.html: one self-contained page."""

from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from jinja2 import Environment, FileSystemLoader

from offrl.files import read_json, write_text
from offrl.records.candidates import estimator_names, with_truth
from offrl.records.folder import OutFolder
from offrl.records.labels import trial_names
from offrl.records.plan import planned_trials
from offrl.records.table import Results, load_results, write_csv
from offrl.report import figures, tables
from offrl.report.effects import effects
from offrl.report.estimators import estimator_parts
from offrl.report.figures import Picture
from offrl.report.neorl import neorl_parts
from offrl.report.statistics import CELL, seed_scores
from offrl.report.tables import Cell, Section, Table
from offrl.report.verdicts import verdicts
from offrl.report.winners import winners
from offrl.selection.ranking import rank

_MOST_FAILURES = 50
_MOST_CURVE_FIGURES = 12
_MOST_AVERAGED = 20


def write_report(out: OutFolder) -> Path:
    """Write results.csv and report.html, and return the path of the latter."""
    results = load_results(out)
    write_csv(results, out)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("page.html").render(
        name=out.path.resolve().name,
        counts=results.table.status.value_counts().to_dict(),
        budgets=sorted(set(results.table.budget)),
        sections=[
            section
            for section in sections(results, out)
            if any([*section.parts, *section.findings])
        ],
    )
    write_text(out.path / "report.html", page)
    return out.path / "report.html"


@mpl.rc_context(figures.STYLE)
def sections(results: Results, out: OutFolder) -> list[Section]:
    planned, scores = results.table, seed_scores(results.done)
    datasets = results.done.drop_duplicates(["task", "data", "dataset_seed"])
    measured = datasets.dropna(subset=["tq", "saco"])
    names = cache(lambda: trial_names(planned_trials(out).values()))
    unplayed = results.done[results.done.final_return.isna()]
    found = [winners(scores)] if len(scores) else []
    if len(unplayed):
        found += verdicts(rank(out), names(), out.path.name)
    found += _troubles(planned, names)
    if len(scores):
        found += [effects(scores, results.varied, "final", "final return"), _curves(scores)]
        found += _score_sections(scores, planned)
    if len(unplayed):
        found += _log_sections(unplayed, results, out)
    estimates = with_truth(results.estimates, results.done)
    in_study = set(scores.method) <= set(tables.published_performance().index.unique("algo"))
    if len(scores) and (len(estimates) or not in_study):
        found.append(
            Section(
                "Best settings",
                "In the online line each algorithm has its best setting by online return, ± over "
                "training seeds. Choosing so needs a simulator. In an estimator's line each of its "
                "seeds picks one policy from the data alone, ± over those picks. A star marks a "
                "mean below BC's. 0 is the random policy and 100 the best behaviour policy.",
                neorl_parts(scores.assign(truth=scores.final_return), estimates, planned),
            )
        )
    if len(estimates):
        text = (
            "Scores are online returns, scaled from each pool's worst policy (0) to its best (1)."
        )
        found.append(Section("Choosing without a simulator", text, estimator_parts(estimates, out)))
    found.append(
        Section(
            "Datasets",
            "TQ is a dataset's mean return, on a scale from the random policy (0) to the online "
            "policy's best evaluation (1). SACo is its number of unique state-action pairs over "
            "that of the same run's replay dataset.",
            [
                figures.measures_by_scheme(measured) if len(measured) else None,
                *_coverage(datasets, out),
                *tables.dataset_tables(datasets),
            ],
        )
    )
    return found


def _log_sections(done: pd.DataFrame, results: Results, out: OutFolder) -> list[Section]:
    """`done` has the trials that no simulator played."""
    planned, names = results.table, estimator_names(results.estimates)
    planned = planned[planned.task.isin(done.task)]
    text = "Without a simulator the true returns, and so each estimator's regret, are unavailable."
    curves = {}
    for method, each in islice(done.groupby("method", observed=True), figures.MOST_LINES):
        files = (out.trial(trial) / "metrics.csv" for trial in each.trial_id[:_MOST_AVERAGED])
        if metrics := [pd.read_csv(file) for file in files if file.exists()]:
            curves[str(method)] = pd.concat(metrics).groupby("step").mean()
    drawn = figures.training_curves(curves) if any(each.size for each in curves.values()) else None
    found = [
        Section("Training curves", "A low loss does not show that a policy is good.", [drawn]),
        Section("Estimates", text, [tables.estimates_table(planned, names)]),
    ]
    if "selector" in done and done.selector.notna().any():
        found.insert(0, effects(done, results.varied, "selector", "estimated return"))
    return found


def _curves(scores: pd.DataFrame) -> Section:
    tasks = list(scores.groupby("task", observed=True))
    left_out = len(tasks) - _MOST_CURVE_FIGURES
    return Section(
        "Learning curves",
        f"{left_out} more tasks are not drawn; see each trial's metrics.csv." * (left_out > 0),
        [figures.learning_curves(str(task), each) for task, each in tasks[:_MOST_CURVE_FIGURES]],
    )


def _score_sections(scores: pd.DataFrame, planned: pd.DataFrame) -> list[Section]:
    numbers = ["tq", "saco", "log_saco", "final_performance", "best_performance"]
    points = scores.groupby([*CELL, "dataset_id"], observed=True, as_index=False).agg(
        {**dict.fromkeys(numbers, "mean"), "algo": "first", "dataset": "first"}
    )
    points = points.dropna(subset=["tq", "saco", "final_performance"]).sort_values("method")

    def panels(column: str, name: str) -> Picture | None:
        caption = f"Each point is a dataset, coloured by the algorithm's {name} performance on it."
        return figures.performance_panels(points, column, caption) if len(points) else None

    def table(caption: str, column: str, published: bool = False) -> Table | None:
        return tables.score_table(caption, scores, column, planned, published)

    return [
        Section(
            "Final policies",
            "What you get by training to the end. Performance is the return on a scale from the "
            "random policy (0) to the online policy's best evaluation (1). Under a mean is the "
            "range of the seeds. From five on, ± is a 95% interval. Those are the dataset seeds "
            "or, where there is one, the training seeds.",
            [
                table("Final return", "final"),
                table("Final performance", "final_performance"),
                panels("final_performance", "final"),
            ],
        ),
        Section(
            "Best of curve",
            "The dataset study's score: the highest point of the learning curve, after averaging "
            "over training seeds. Choosing that point needs a simulator, and the same episodes "
            "choose and score it, so it overstates what offline training alone delivers.",
            [
                table("Best-of-curve return", "best"),
                table(
                    "Best-of-curve performance, ± the standard deviation (Tables A.9 and A.10). "
                    "The paper's values are for its own budget and protocol.",
                    "best_performance",
                    published=True,
                ),
                panels("best_performance", "best-of-curve"),
                tables.correlation_table(points),
            ],
        ),
    ]


def _coverage(datasets: pd.DataFrame, out: OutFolder) -> list[Picture]:
    pictures: list[Picture] = []
    for task, each in datasets.groupby("task", observed=True):
        samples = {}
        for row in each.sort_values(["dataset_seed", "data"]).head(25).itertuples():
            file = out.dataset(row.dataset_id)
            if points := file.exists() and read_json(file).get("points"):
                samples[f"{figures.wrapped(row.data)}, seed {row.dataset_seed}"] = points
        if samples and len(pictures) < _MOST_CURVE_FIGURES:
            pictures.append(figures.coverage(str(task), samples))
    return pictures


def _troubles(planned: pd.DataFrame, names: Callable[[], dict[str, str]]) -> list[Section]:
    def table(trials: pd.DataFrame, column: str, title: str) -> Table | None:
        rows = [
            [Cell(names()[trial]), Cell(str(value))]
            for trial, value in trials[["trial_id", column]].to_numpy()[:_MOST_FAILURES]
        ]
        return Table(f"{len(rows)} of {len(trials)}", ["Trial", title], rows, 2) if rows else None

    diverged = planned[planned.diverged.fillna(False)]
    diverged = diverged.assign(earned=diverged.final_return.map(tables.number))
    return [
        Section(
            "Failed trials",
            "Scores leave these out, and say how many seeds remain. Tracebacks are in failures/.",
            [table(planned[planned.status == "failed"], "error", "Cause")],
        ),
        Section(
            "Diverged trials",
            "Their values ended outside the range that the rewards allow, so whatever they earn "
            "may not last with more updates. Their returns count in the scores.",
            [table(diverged, "earned", "Final return")],
        ),
    ]
