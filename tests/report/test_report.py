import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from offrl.cli import main
from offrl.files import write_json
from offrl.records.folder import OutFolder
from offrl.records.plan import record_plan
from offrl.records.table import load_results
from offrl.report.effects import effects
from offrl.report.page import sections, write_report
from offrl.report.statistics import Contest, over_seeds, seed_scores


def sweep(path, *trials):
    """Each trial is its changes to the config, and a curve, an error message or None."""
    out, configs = OutFolder(path), {}
    for index, (changes, outcome) in enumerate(trials):
        name = f"trial-{index}"
        base = {"env": "cartpole", "dataset": "noisy", "algo": "dqn", "budget": "smoke", "steps": 3}
        configs[name] = base | {"seed": index, "dataset.seed": 0, "algo.lr": 0.1} | changes
        if isinstance(outcome, str):
            out.record_failure(name, outcome)
        elif outcome:
            result = {
                "version": 1,
                "dataset_id": "data",
                "curve": {"steps": [1, 2, 3], "returns": outcome},
                "final_return": outcome[-1],
                "random_return": 10,
                "online_return": 110,
                "tq": 0.5,
                "saco": 0.5,
            }
            write_json(out.trial(name) / "result.json", result)
    write_json(out.dataset("data"), {})
    record_plan(out, configs)
    return out


def summary(out, column):
    return over_seeds(seed_scores(load_results(out).done), column).iloc[0]


def test_the_best_point_is_taken_after_averaging_over_seeds(tmp_path):
    out = sweep(tmp_path, ({}, [100, 70, 20]), ({}, [0, 50, 40]))
    assert summary(out, "best")["mean"] == 60
    assert summary(out, "best_performance")["mean"] == pytest.approx(0.5)
    # Two values 20 apart: a standard error of 10, and Student's t of 12.706.
    assert summary(out, "final").tolist() == pytest.approx([30, 10, 127.06, 20, 40, 2], abs=0.01)


def test_with_several_datasets_the_interval_is_over_datasets(tmp_path):
    finals = [(0, 10), (0, 30), (1, 35), (1, 45)]
    out = sweep(tmp_path, *(({"dataset.seed": seed}, [0, 0, final]) for seed, final in finals))
    assert summary(out, "final").tolist() == pytest.approx([30, 10, 127.06, 20, 40, 2], abs=0.01)


def test_different_settings_are_never_pooled(tmp_path):
    changes = [{}, {"algo.lr": 0.2}, {"budget": "paper"}, {"env.gravity": 2}, {}]
    results = load_results(sweep(tmp_path, *((each, [1, 2, 3]) for each in changes)))
    assert sorted(results.table.groupby(["task", "data", "method"], observed=True).size()) == [
        1,
        1,
        1,
        2,
    ]
    assert results.varied == ["algo.lr", "env.gravity"]


def test_missing_seeds_are_stated_and_users_text_stays_text(tmp_path):
    hostile = "=1+1 <script>alert(1)</script> $\\x$"
    trials = [
        ({}, [1, 2, 3]),
        ({}, [1, 2, 3]),
        ({}, hostile),
        ({"dataset.path": hostile}, [1, 2, 3]),
    ]
    page = write_report(sweep(tmp_path, *trials, ({"dataset.path": "b"}, None))).read_text()
    assert "2 of 3 seeds" in page
    assert "<script>" not in page
    table = pd.read_csv(tmp_path / "results.csv", index_col="trial_id")
    assert table.error["trial-2"] == table["dataset.path"]["trial-3"] == f"'{hostile}"
    assert sorted(table.status) == ["done"] * 3 + ["failed"]


def test_a_log_beside_played_trials_keeps_its_own_sections(tmp_path):
    out = sweep(tmp_path, ({}, [1, 2, 3]), ({"env": "none", "dataset": "file"}, [None] * 3))
    (out.trial("trial-1") / "metrics.csv").write_text("step,td_loss\n1,2\n2,1\n")
    shown = {each.title for each in sections(load_results(out), out) if any(each.parts)}
    assert {"Learning curves", "Training curves"} <= shown


def test_a_sweep_with_no_result_yet_has_a_report(tmp_path):
    assert (
        "0 trials done, 0 failed, 1 missing"
        in write_report(sweep(tmp_path, ({}, None))).read_text()
    )


def test_a_folder_without_a_sweep_is_refused(tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == 1
    assert "holds no sweep" in capsys.readouterr().err


def test_optional_settings_tell_trials_apart_and_a_moved_file_does_not(tmp_path):
    changes = [{}, {"dataset.edges": 3}, {"behaviour.supplied": ["a1"]}]
    changes += [{"dataset": "file", "dataset.content": "c", "dataset.path": path} for path in "ab"]
    table = load_results(sweep(tmp_path, *((each, [1, 2, 3]) for each in changes))).table
    assert sorted(table.groupby(["task", "data"], observed=True).size()) == [1, 1, 1, 2]


def opening(out):
    return " ".join(sections(load_results(out), out)[0].findings)


def with_finals(path, **finals):
    return sweep(
        path,
        *(
            ({"algo": algo, "seed": seed}, [0, 0, final])
            for algo, each in finals.items()
            for seed, final in enumerate(each)
        ),
    )


@pytest.mark.parametrize(
    ("rival", "said"),
    [
        # Leads of 20, 21 and 22 have an interval of ±2.5, and those of 1, 21 and 41 one of ±50.
        ([80, 89, 98], "3 seeds tell it apart from all"),
        ([99, 89, 79], "3 seeds cannot tell it from rem."),
    ],
)
def test_a_report_opens_with_the_winner_and_whether_that_is_clear(tmp_path, rival, said):
    text = opening(with_finals(tmp_path, bve=[1, 2, 3], dqn=[100, 110, 120], rem=rival))
    assert text.startswith("dqn won, with a mean return of 110: 21 ahead of rem.")
    assert said in text


def test_luck_among_many_equals_is_seldom_called_clear():
    tables = np.random.default_rng(0).normal(size=(300, 3, 10))
    assert np.mean([not Contest.of(pd.DataFrame(each)).rivals for each in tables]) <= 0.05


def test_two_seeds_give_their_range_and_one_gives_no_certainty(tmp_path):
    page = write_report(with_finals(tmp_path / "two", dqn=[118, 326])).read_text()
    assert "222<small>118 to 326" in page
    assert "One seed cannot" in opening(with_finals(tmp_path / "one", dqn=[2], rem=[1]))


def test_the_effect_of_a_setting_is_averaged_over_the_others(tmp_path):
    trials = [
        ({"algo.lr": lr, "algo.hidden": [size], "algo.critic_hidden": [size]}, [0, 0, lr + size])
        for lr in range(12)
        for size in (100, 300)
    ]
    results = load_results(sweep(tmp_path, *trials))
    table = effects(seed_scores(results.done), results.varied, "final", "return").parts[0]
    assert [[cell.text for cell in row[2:]] for row in table.rows] == [
        ["algo.hidden", "[300]", "[100]", "200"],
        ["algo.lr", "9 to 11", "0 to 2", "9"],
    ]


def test_each_setting_of_a_random_search_has_its_effect(tmp_path):
    trials = [({"algo.lr": n, "algo.discount": 7 * n % 10}, [0, 0, n]) for n in range(10)]
    results = load_results(sweep(tmp_path, *trials))
    table = effects(seed_scores(results.done), results.varied, "final", "return").parts[0]
    assert [row[2].text for row in table.rows] == ["algo.discount", "algo.lr"]


def test_no_table_is_cut_off_in_a_browser(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    trials = [
        ({"algo": algo, "algo.lr": lr, "dataset.path": path}, [0, 0, -1234567 * (1 + seed)])
        for algo in ("discrete_bc", "discrete_cql", "discrete_crr", "dqn", "rem", "qrdqn")
        for lr in (0.000123, 0.000456)
        for path in ("a_long_name" * 12, "b")
        for seed in range(5)
    ]
    file = write_report(sweep(tmp_path, *trials, ({}, "/a/long/path" * 30)))
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1200, "height": 700})
        page.goto(file.as_uri())
        edges = "all => all.map(each => each.getBoundingClientRect().right)"
        assert 600 < max(page.locator("table, img").evaluate_all(edges)) <= 1200 - 16
        assert "trial-" not in page.inner_text("body")
