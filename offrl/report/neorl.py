"""The report's tables in the form of NeoRL's, with the published values beside ours."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from offrl.data.measures import on_scale
from offrl.records.candidates import PROBLEM, estimator_names
from offrl.report import figures, statistics
from offrl.report.figures import Picture
from offrl.report.tables import PUBLISHED, Cell, Table, grid, number
from offrl.selection import quality

_BASELINES = {
    "expert": "online_return",
    "deterministic": "deterministic_return",
    "behaviour": "dataset_return",
    "random": "random_return",
}


@cache
def published(name: str, keys: int) -> dict[Any, dict[str, Any]]:
    return pd.read_csv(PUBLISHED / f"neorl_{name}.csv", index_col=list(range(keys))).to_dict(
        "index"
    )


def _normalized(value: Any, problem: Any) -> Any:
    return 100 * on_scale(value, problem.random_return, problem.online_return)


def _theirs(row: Any, line: str) -> dict[str, Any]:
    return published("scores", 5).get((row.env, row.dataset, row.trajectories, row.algo, line), {})


def neorl_parts(
    runs: pd.DataFrame, estimates: pd.DataFrame, planned: pd.DataFrame
) -> list[Table | Picture | None]:
    facts = ["env", "dataset", "trajectories", *_BASELINES.values()]
    problems = runs.drop_duplicates(PROBLEM)[[*PROBLEM, *facts]]
    counts = planned.groupby([*PROBLEM, "method"], observed=True).size().rename("planned")
    online = quality.chosen_online(runs).join(counts, on=[*PROBLEM, "method"])
    lines = pd.concat([online, quality.chosen_offline(estimates)]) if len(estimates) else online
    baselines = problems[PROBLEM].assign(
        deterministic=problems.deterministic_return, behaviour=problems.dataset_return
    )
    rates = quality.win_rates(lines, baselines)
    order = ["online", *estimator_names(estimates)]
    algos = list(runs.sort_values("method").algo.unique())
    lines = lines.merge(problems, on=PROBLEM).astype(
        {"algo": pd.CategoricalDtype(algos), "selection": pd.CategoricalDtype(order)}
    )
    best_runs = runs.merge(online[[*PROBLEM, "method"]], on=[*PROBLEM, "method"])
    return [
        _scores(lines, normalized=True),
        _scores(lines, normalized=False),
        _best_settings(lines[lines.selection == "online"]),
        _win_rates(rates, algos, order),
        *_aggregates(best_runs.assign(score=_normalized(best_runs.truth, best_runs)), algos),
    ]


def _scores(lines: pd.DataFrame, normalized: bool) -> Table | None:
    is_bc = lines.algo.isin(["bc", "discrete_bc"])
    cloned = lines[is_bc].set_index([*PROBLEM, "selection"])["mean"].to_dict()
    kind, digits = (
        ("normalized", 1) if normalized else ("raw", 1 if lines["mean"].abs().max() > 20 else 2)
    )
    cells = {}
    for row in lines.sort_values([*PROBLEM, "selection", "algo"]).itertuples():
        key = (row.task, row.data, row.dataset_seed, row.selection)

        def shown(value: float, row: Any = row) -> float:
            return float(_normalized(value, row)) if normalized else value

        for name, column in _BASELINES.items() if row.selection == "online" else ():
            cells[*key, name] = Cell(number(shown(getattr(row, column)), digits))
        mean, std = shown(row.mean), shown(row.mean + row.std) - shown(row.mean)
        if not np.isnan(mean):
            star = "*" if row.mean < cloned.get(key, -np.inf) else ""
            theirs = _theirs(row, row.selection)
            note = (
                f"paper: {theirs[f'{kind}_mean']:,g} ± {theirs[f'{kind}_std']:,g}" if theirs else ""
            )
            if row.seeds < row.planned:
                note = f"{row.seeds:.0f} of {row.planned:.0f} seeds\n{note}".strip()
            cells[*key, row.algo] = Cell(
                f"{number(mean, digits)} ± {number(std, digits)}{star}", note
            )
    caption = (
        "Normalised scores (NeoRL's Tables 22 to 27)"
        if normalized
        else "Raw returns (Tables 28 to 33)"
    )
    order = [*_BASELINES, *lines.algo.cat.categories]
    return grid(caption, cells, ["Task", "Dataset", "Data seed", "Chosen by"], order)


def _best_settings(online: pd.DataFrame) -> Table | None:
    cells = {}
    for row in online.sort_values([*PROBLEM, "algo"]).itertuples():
        if ours := row.method.partition(" ")[2].strip("()"):
            theirs = published("settings", 4).get(
                (row.env, row.dataset, row.trajectories, row.algo)
            )
            note = f"paper: {theirs['settings']}" if theirs else ""
            cells[row.task, row.data, row.dataset_seed, row.algo] = Cell(
                ours.replace(", ", "\n"), note.replace("; ", "\n")
            )
    return grid(
        "The best settings by online return (Table 6)", cells, ["Task", "Dataset", "Data seed"]
    )


def _win_rates(rates: pd.DataFrame, algos: list[str], order: list[str]) -> Table | None:
    cells = {}
    for key, row in sorted(rates.iterrows(), key=lambda each: order.index(each[0][0])):
        theirs = published("win_rates", 3).get(key)
        note = f"paper: {theirs['wins']} of 51" if theirs else ""
        cells[key] = Cell(f"{row.wins} of {row.problems}", note, row.wins / row.problems)
    caption = "Tasks on which an algorithm beats each baseline (Tables 19 to 21)"
    return grid(caption, cells, ["Chosen by", "Baseline"], algos)


def _aggregates(best: pd.DataFrame, algos: list[str]) -> list[Table | Picture | None]:
    best = best.dropna(subset="score")
    if best.empty:
        return []
    levels = np.linspace(min(0, best.score.min()), max(100, best.score.max()), 60)
    rows, profiles = [], {}
    for algo in (each for each in algos if each in set(best.algo)):
        own = best[best.algo == algo]
        tasks = [each.to_numpy() for _, each in own.groupby(PROBLEM, observed=True).score]
        scores, draws = np.concatenate(tasks), statistics.resampled(tasks)
        low, high = statistics.percentile_interval(statistics.interquartile_mean(draws))
        theirs = [
            _theirs(row, "online").get("normalized_mean")
            for row in own.drop_duplicates(PROBLEM).itertuples()
        ]
        texts = [
            algo,
            f"{len(scores)} in {len(tasks)}",
            number(float(statistics.interquartile_mean(scores)), 1),
            f"{low:.1f} to {high:.1f}" if len(scores) > len(tasks) else "",
            ""
            if None in theirs
            else number(float(statistics.interquartile_mean(np.array(theirs))), 1),
        ]
        rows.append(list(map(Cell, texts)))
        band = statistics.percentile_interval(statistics.profile(draws, levels))
        profiles[algo] = (statistics.profile(scores, levels), *band)
    caption = (
        "The interquartile mean of each algorithm's best setting, with a bootstrap over seeds "
        "within each task. The paper's is that of its means on the same tasks."
    )
    header = ["Algorithm", "Runs in tasks", "Interquartile mean", "95% interval", "Paper"]
    return [Table(caption, header, rows), figures.performance_profiles(levels, profiles)]
