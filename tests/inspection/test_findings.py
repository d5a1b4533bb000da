import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from offrl import Dataset, OffrlError
from offrl.data.readers import Log, ReadOptions, read_log
from offrl.inspection.advice import advise
from offrl.inspection.findings import describe, inspect_log
from offrl.inspection.plots import write_plots

TABLE = """obs_level,obs_<b>$^$,action,reward,terminated,truncated
0,7,<script>,1,0,0
1,7,$^$,2,1,0
0,7,<script>,3,0,0
2,7,<script>,4,0,1
3,7,$^$,50,0,0
"""


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(TABLE)
    return read_log(tmp_path / "log.csv", ReadOptions(action_labels=["<script>", "$^$", "wait"]))


def test_the_findings_account_for_every_row(log):
    findings = json.loads(json.dumps(asdict(inspect_log(log)), allow_nan=False))
    expected = {
        "rows": 5,
        "episodes": 3,
        "transitions": 3,
        "mean_return": 5,
        "reward_sum": 60,
        "unique_state_actions": 4,
        "ends": {"terminated": 1, "truncated": 1, "cut": 1},
        "constant_columns": ["obs_<b>$^$"],
        "actions_never_taken": ["wait"],
        "tq": None,
        "saco": None,
    }
    assert {key: findings[key] for key in expected} == expected
    text = " ".join(describe(inspect_log(log)).split())
    assert "2 rows have no successor" in text
    assert "With TQ and SACo unknown" in text


def test_references_come_from_the_file_unless_given(log):
    log = replace(
        log, dataset=replace(log.dataset, measures={"random_return": 1, "online_return": 9})
    )
    assert inspect_log(log).tq == 0.5
    assert inspect_log(log, random_return=0, best_return=20).tq == 0.25


def test_coverage_is_relative_to_a_reference_of_the_same_task(log):
    def reference(width):
        zeros = np.zeros(16, int)
        return Dataset.from_arrays(np.arange(16 * width).reshape(16, -1), zeros, zeros, zeros)

    assert inspect_log(log, reference(2)).saco == 0.25
    with pytest.raises(OffrlError, match="another task"):
        inspect_log(log, reference(3))


@pytest.mark.parametrize(
    ("kind", "tq", "saco", "first", "reason"),
    [
        ("discrete", 0.95, 0.1, "discrete_bc", "TQ is high"),
        ("discrete", 0.1, 1.0, "dqn", "SACo is high"),
        ("discrete", 0.6, 0.5, "discrete_bcq", "moderate"),
        ("discrete", 0.1, 0.1, "discrete_bcq", "Expect little"),
        ("discrete", 0.5, None, "discrete_bcq", "SACo unknown"),
        ("continuous", 0.95, None, "bc", "discrete actions only"),
    ],
)
def test_the_advice_follows_the_study(kind, tq, saco, first, reason):
    advice = advise(kind, tq, saco, rewarded=True)
    assert advice.algos[0] == first
    assert reason in advice.reason


def test_names_stay_text_in_the_plots(log, tmp_path):
    write_plots(log, tmp_path / "plots.html")
    page = (tmp_path / "plots.html").read_text()
    assert "&lt;script&gt;" in page and "obs_&lt;b&gt;" in page
    assert "<script>" not in page and "<b>" not in page


def test_a_continuous_log_without_a_whole_episode(tmp_path):
    data = Dataset.from_arrays([1e9, 1e9], [[0.5, 1], [0.25, 1]], [1, 1], [0, 0])
    log = Log(data, 2, [])
    assert "no episode from beginning to end" in describe(inspect_log(log))
    write_plots(log, tmp_path / "plots.html")
    assert (tmp_path / "plots.html").read_text().count("<img") == 3
