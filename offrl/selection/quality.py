"""NeoRL's rules for choosing among policies, and its measures of how well an estimator chooses.

`runs` has a row a trained policy, with its `truth`, the online return. `estimates` has a row an
estimate, with `merit` too. Both have the columns of PROBLEM. As in the paper, every standard
deviation divides by n.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from offrl.records.candidates import PROBLEM

TOP = (1, 3, 5)
_BY_ESTIMATOR = ["estimator", "estimator_seed"]


def _mean_and_std(table: pd.DataFrame, keys: list[str], column: str | list[str]) -> pd.DataFrame:
    groups = table.groupby(keys, observed=True)[column]
    return pd.concat({"mean": groups.mean(), "std": groups.std(ddof=0)}, axis=1)


def chosen_online(runs: pd.DataFrame) -> pd.DataFrame:
    """Per problem and algorithm, the `method` with the best mean over training seeds.

    A setting with fewer finished `seeds` than another does not compete on its survivors.
    """
    keys = [*PROBLEM, "algo"]
    settings = _mean_and_std(runs, [*keys, "method"], "truth")
    settings = settings.assign(
        seeds=runs.groupby([*keys, "method"], observed=True).size()
    ).reset_index()
    best_first = settings.sort_values(["seeds", "mean"], ascending=False, kind="stable")
    return best_first.drop_duplicates(keys).assign(selection="online")


def chosen_offline(estimates: pd.DataFrame) -> pd.DataFrame:
    """Each estimator seed picks one policy of each algorithm. These are the picks' true returns."""
    keys = [*PROBLEM, "algo"]
    picks = estimates.loc[estimates.groupby([*keys, *_BY_ESTIMATOR], observed=True).merit.idxmax()]
    lines = _mean_and_std(picks, [*keys, "estimator"], "truth").reset_index()
    return lines.rename(columns={"estimator": "selection"})


def win_rates(lines: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    """How often an algorithm's mean is strictly above each baseline's, and out of how many.

    `baselines` has the columns of PROBLEM, `deterministic` and `behaviour`. BC is taken from the
    same line.
    """
    is_bc = lines.algo.isin(["bc", "discrete_bc"])
    cloned = lines.loc[is_bc, [*PROBLEM, "selection", "mean"]].rename(columns={"mean": "bc"})
    joined = (
        lines[~is_bc].merge(baselines, on=PROBLEM).merge(cloned, "left", [*PROBLEM, "selection"])
    )
    names = ["deterministic", "behaviour", "bc"]
    pairs = joined.melt(["selection", "algo", "mean"], names, "baseline").dropna(subset="value")
    pairs["win"] = pairs["mean"] > pairs.value
    return pairs.groupby(["selection", "baseline", "algo"]).win.agg(wins="sum", problems="size")


def _scaled(truth: np.ndarray) -> np.ndarray:
    return (truth - truth.min()) / np.ptp(truth) if np.ptp(truth) else np.full(len(truth), np.nan)


def ranking_quality(merit: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Scores are online returns scaled to [0, 1] over the pool."""
    ranks = pd.DataFrame({"merit": merit, "truth": truth}).rank()
    # Tied estimates share their mean score, so the order of the rows decides nothing.
    scores = pd.Series(_scaled(truth)).groupby(merit).transform("mean").to_numpy()
    best_first = scores[np.argsort(-merit, kind="stable")]
    return {
        "rank_correlation": ranks.corr().iloc[0, 1],
        **{f"top{count}_mean": best_first[:count].mean() for count in TOP},
        **{f"top{count}_max": best_first[:count].max() for count in TOP},
        "policy_mean": scores.mean(),
        "regret": 1 - best_first[0],
    }


def estimator_quality(estimates: pd.DataFrame) -> pd.DataFrame:
    """Per problem and estimator, the mean and standard deviation of each measure over its seeds."""
    pools = estimates.groupby([*PROBLEM, *_BY_ESTIMATOR], observed=True)
    measured = {
        key: ranking_quality(pool.merit.to_numpy(), pool.truth.to_numpy()) for key, pool in pools
    }
    table = pd.DataFrame.from_dict(measured, "index").rename_axis([*PROBLEM, *_BY_ESTIMATOR])
    seeds = table.groupby([*PROBLEM, "estimator"], sort=False)
    return pd.concat({"mean": seeds.mean(), "std": seeds.std(ddof=0)}, axis=1)


def after_trying(
    ranked: list[int],
    episodes_of: Callable[[int], np.ndarray],
    budget: int,
    random: np.random.Generator,
) -> float:
    """The expected return of the winner when `budget` episodes are shared among the first five.

    Half of each policy's recorded episodes choose the winner and the other half score it. The same
    episodes would count its luck.
    """
    tried = ranked[: max(1, min(5, budget))]
    each = max(1, budget // len(tried))
    seen = np.array(
        [random.choice(episodes_of(policy)[::2], (200, each)).mean(1) for policy in tried]
    )
    return float(
        np.array([episodes_of(policy)[1::2].mean() for policy in tried])[seen.argmax(0)].mean()
    )
