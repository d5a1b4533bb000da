"""The report's account of how well each estimator would have chosen."""

from functools import cache, partial

import numpy as np
import pandas as pd

from offrl.records.candidates import FINAL, PROBLEM, estimator_names
from offrl.records.folder import OutFolder
from offrl.report import figures
from offrl.report.figures import Picture
from offrl.report.neorl import published
from offrl.report.tables import Cell, Table, grid, number
from offrl.selection.quality import after_trying, estimator_quality

_BUDGETS = (0, 5, 10, 25, 50)
_MOST_SCATTERS = 12


def estimator_parts(estimates: pd.DataFrame, out: OutFolder) -> list[Table | Picture | None]:
    estimates = estimates.astype({"estimator": pd.CategoricalDtype(estimator_names(estimates))})
    pools = [
        pool for _, pool in estimates.groupby(PROBLEM, observed=True) if pool.truth.nunique() > 1
    ]
    if not pools:
        return []
    return [
        _quality(pd.concat(pools)),
        _with_episodes(pools, out),
        *(figures.estimates_against_truth(pool) for pool in pools[:_MOST_SCATTERS]),
    ]


def _quality(estimates: pd.DataFrame) -> Table | None:
    quality = estimator_quality(estimates)
    facts = estimates.drop_duplicates(PROBLEM).set_index(PROBLEM)[
        ["env", "dataset", "trajectories"]
    ]
    names = {key: tuple(row) for key, row in facts.iterrows()}
    cells = {}
    for key, row in quality.iterrows():
        theirs = published("selection", 4).get((*names[key[:3]], key[3]), {})
        for measure, mean in row["mean"].items():
            spread = f" ± {row['std'][measure]:.2f}" if row["std"][measure] > 0 else ""
            note = f"paper: {theirs[measure]:.2f}" if measure in theirs else ""
            cells[*key, measure.replace("_", " ")] = Cell(number(mean) + spread, note)
    for estimator, row in (
        quality["mean"].groupby("estimator", sort=False).mean().iterrows() if len(names) > 1 else ()
    ):
        for measure, mean in row.items():
            cells["all", "", "", estimator, measure.replace("_", " ")] = Cell(number(mean))
    caption = (
        "Rank correlation with the online return, and the scores of the top picks, ± over "
        "estimator seeds (Tables 7 to 18). The policy mean is what a random pick scores."
    )
    return grid(caption, cells, ["Task", "Dataset", "Data seed", "Estimator"])


def _with_episodes(pools: list[pd.DataFrame], out: OutFolder) -> Table | None:
    random, rows = np.random.default_rng(0), []
    read = cache(lambda trial: pd.read_csv(out.trial(trial) / "returns.csv"))

    def episodes(policies: list[tuple[str, int]], index: int) -> np.ndarray:
        trial, snapshot = policies[index]
        table = read(trial)
        step = table.step.iloc[-1] if snapshot == FINAL else snapshot
        return table["return"].to_numpy()[table.step.to_numpy() == step]

    for pool in pools:
        merits = (
            pool.groupby(["trial_id", "snapshot", "estimator"], observed=True)
            .merit.mean()
            .unstack()
        )
        episodes_of = cache(partial(episodes, list(merits.index)))
        orders = [(name, np.argsort(-merits[name].to_numpy())) for name in merits]
        shuffled = random.permutation(len(merits))  # each policy leads one of the random shortlists
        orders += [("random pick", np.roll(shuffled, shift)) for shift in range(len(merits))]
        if any(len(episodes_of(index)) < 2 for _, order in orders for index in order[:5].tolist()):
            continue
        for name, order in orders:
            for budget in _BUDGETS:
                found = after_trying(order.tolist(), episodes_of, budget, random)
                rows.append(
                    (name, f"{budget} episodes", (found - pool.truth.min()) / np.ptp(pool.truth))
                )
        read.cache_clear()
    means = (
        pd.DataFrame(rows, columns=["name", "budget", "score"])
        .groupby(["name", "budget"], sort=False)
        .score.mean()
    )
    caption = (
        "The score after sharing so many online episodes among an estimator's top five and keeping "
        "the winner, averaged over tasks. Other episodes score the winner than chose it."
    )
    return grid(caption, {key: Cell(number(mean)) for key, mean in means.items()}, ["Shortlist by"])
