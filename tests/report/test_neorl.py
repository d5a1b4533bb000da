"""NeoRL's rules, on numbers worked out on paper and on the authors' own per-run results."""

import numpy as np
import pandas as pd
import pytest

from offrl.report import statistics
from offrl.selection import quality
from tests.helpers import third_party


def test_ranking_quality():
    found = quality.ranking_quality(np.array([4, 3, 2, 1]), np.array([20, 50, 10, 30]))
    assert found["rank_correlation"] == pytest.approx(0)
    assert [found[key] for key in ("top1_mean", "top3_max", "regret", "policy_mean")] == [
        0.25,
        1,
        0.75,
        0.4375,
    ]
    assert found["top3_mean"] == pytest.approx(1.25 / 3)
    assert quality.ranking_quality(np.array([1, 1]), np.array([5, 9]))["top1_mean"] == 0.5


def test_the_winner_of_a_trial_run_is_scored_on_other_episodes():
    lucky_once, steady = np.array([9, 0, 9, 0]), np.array([5, 5, 5, 5])
    episodes, random = [steady, lucky_once].__getitem__, np.random.default_rng(0)
    assert quality.after_trying([0, 1], episodes, 0, random) == 5
    assert quality.after_trying([0, 1], episodes, 10, random) == 0


def test_a_setting_does_not_win_on_its_one_surviving_seed():
    runs = pd.DataFrame({"method": ["fragile", *["steady"] * 3], "truth": [91, 90, 90, 90]})
    chosen = quality.chosen_online(runs.assign(task="a", data="b", dataset_seed=0, algo="cql"))
    assert chosen.method.tolist() == ["steady"]


def test_aggregates():
    assert statistics.interquartile_mean(np.array([-50, 0, 1, 2, 3, 4, 5, 900])) == 2.5
    assert statistics.profile(np.array([1, 2, 3, 4]), np.array([0, 2.5])).tolist() == [1, 0.5]
    draws = statistics.resampled([np.array([1, 2]), np.array([10, 20])])
    assert (set(draws[:, :2].flat), set(draws[:, 2:].flat)) == ({1, 2}, {10, 20})


NAMES = {"domain": "task", "level": "data", "n_trajectories": "dataset_seed", "algorithm": "algo"}
KEYS = [*NAMES.values()]


def paper(name):
    return pd.read_csv(third_party("..", "published", f"neorl_{name}.csv")).rename(columns=NAMES)


@pytest.fixture(scope="module")
def authors():
    runs = paper("per_run_results")
    runs = runs.assign(method=runs.config.fillna(""), truth=runs.online_return)
    estimates = runs.melt([*KEYS, "truth"], list(runs.filter(like="_seed_")), value_name="merit")
    estimates[["estimator", "estimator_seed"]] = estimates.variable.str.split("_seed_", expand=True)
    online = quality.chosen_online(runs)
    return online, pd.concat([online, quality.chosen_offline(estimates)]), estimates


def test_the_published_score_rows_are_reproduced(authors):
    both = paper("scores").merge(authors[1], on=[*KEYS, "selection"], validate="1:1")
    same = ((both["mean"] - both.raw_mean).abs() <= 0.11) & (
        (both["std"] - both.raw_std).abs() <= 0.11
    )
    assert len(both) == 1071
    assert same[both.matches_per_run_results].all()
    assert same[both.algo != "mopo"].sum() == 899


def test_the_published_best_settings_are_reproduced_but_for_a_misprint_and_a_tie(authors):
    both = paper("selected_hyperparameters").merge(authors[0], on=KEYS)
    tied = ["finrl", "medium", 100, "bremen"]  # both horizons give the same three returns
    differing = both[
        [f"{row.parameter}={row.value}" not in row.method.split(";") for row in both.itertuples()]
    ]
    assert len(both) == 612
    assert [each for each in differing[KEYS].to_numpy().tolist() if each != tied] == [
        ["ib", "high", 100, "bcq"]
    ]


def test_the_published_win_rates_follow_from_the_published_scores():
    lines = paper("scores").rename(columns={"raw_mean": "mean"})
    references = paper("reference_scores").pivot(
        index=["task", "data"], columns="policy", values="raw_return"
    )
    baselines = lines[KEYS[:3]].drop_duplicates().join(references, on=["task", "data"])
    rates = quality.win_rates(lines, baselines.rename(columns={"behavior": "behaviour"}))
    expected = (
        paper("win_rates")
        .replace("behavior", "behaviour")
        .set_index(["selection", "baseline", "algo"])
    )
    assert rates.wins.to_dict() == expected.wins.to_dict()
    assert set(rates.problems) == {51}


def test_the_published_estimator_measures_are_reproduced_outside_mujoco(authors):
    ours = quality.estimator_quality(authors[2])["mean"].stack().rename("ours")
    both = paper("ope_metrics").join(ours, on=[*KEYS[:3], "estimator", "metric"])
    both = both[both.task.isin(["ib", "finrl", "citylearn"])]
    assert len(both) == 384
    assert (both.ours - both["mean"]).abs().median() < 0.001
    assert ((both.ours - both["mean"]).abs() < 0.02).mean() > 0.9
