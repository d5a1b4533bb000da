"""Whole sweeps at the smoke budget."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import offrl
from offrl.algos import ALGORITHMS
from offrl.evaluate.base import ESTIMATORS
from offrl.files import write_json
from offrl.records.folder import OutFolder
from offrl.records.stamp import is_judged, judging
from offrl.testing.packs import noise_dataset
from tests.helpers import BY_KIND, fingerprint, results

SCHEMES = ["random", "mixed", "replay", "noisy", "expert"]
ENVS = ["cartpole", "mountaincar", "lavagap", "dynamic_obstacles", "breakout", "space_invaders"]


def stamps(folder):
    return {
        file: file.stat().st_mtime_ns
        for file in folder.rglob("*.safetensors")
        if "snapshots" not in file.parts
    }


def test_every_algorithm_runs_on_every_scheme(train, tmp_path):
    code, output = train(f"algo={','.join(BY_KIND['discrete'])}", f"dataset={','.join(SCHEMES)}")
    assert code == 0, output
    assert len(output.splitlines()) < 20
    table = results(tmp_path)
    assert table.status.tolist() == ["done"] * 50
    assert table.notna().drop(columns="error").all().all()
    assert set(table[table.dataset == "replay"].saco) == {1}

    trial = tmp_path / "out" / "trials" / table.index[table.algo == "dqn"][0]
    assert yaml.safe_load((trial / "config.yaml").read_text())["algo"]["hidden"] == [32]
    # The saved policy, in the public environment, earns the recorded returns.
    policy, env, returns = offrl.load_policy(trial), offrl.make_env("cartpole"), []
    for seed in range(2):
        obs, total, over = env.reset(seed=seed)[0], 0, False
        while not over:
            obs, reward, terminated, truncated, _ = env.step(policy.act(obs))
            total, over = total + reward, terminated or truncated
        returns.append(total)
    assert pd.read_csv(trial / "returns.csv").query("step == 40")["return"].tolist() == returns
    assert table.final_return[trial.name] == sum(returns) / 2


def test_every_environment_runs_every_scheme(train, tmp_path):
    code, output = train(f"env={','.join(ENVS[1:])}", f"dataset={','.join(SCHEMES)}", "algo=dqn")
    assert code == 0, output
    assert results(tmp_path).final_return.notna().tolist() == [True] * 25
    assert "mountaincar: a random sample" in (tmp_path / "out" / "report.html").read_text()


def test_any_gymnasium_task_runs_and_keeps_its_action_labels(train, tmp_path):
    assert train("env=gymnasium", "env.id=tests.toys:Lottery-v0")[0] == 0
    (trial,) = (tmp_path / "out" / "trials").iterdir()
    assert offrl.load_policy(trial).act([3.0]) in (5, 6)


def test_only_what_is_missing_runs_and_old_results_stay(train, tmp_path):
    train("seed=0,1")
    before = stamps(tmp_path)
    assert "4 trials, 2 already done" in train("seed=0,1,2,3")[1]
    assert "1 trials, 0 already done" in train("algo.lr=0.01")[1]
    after = stamps(tmp_path)
    assert before.items() <= after.items()
    assert len(after) == len(before) + 3
    assert sorted(results(tmp_path)["algo.lr"]) == [0.001] * 4 + [0.01]


def test_a_seed_fixes_a_trial_whatever_else_the_sweep_holds(train, tmp_path):
    algos = "algo=discrete_bc,discrete_crr"
    train(algos, folder=tmp_path / "alone")
    train(algos, "seed=1,0", "dataset.seed=1,0", "evaluation.points=2,5", folder=tmp_path / "many")
    alone, many = fingerprint(tmp_path / "alone"), fingerprint(tmp_path / "many")
    assert all(many[name] == alone[name] for name in alone)
    # Sixteen trials, but evaluating more often leaves the weights as they were.
    assert len({tuple(weights.values()) for weights, *_ in many.values()}) == 8


def test_another_final_score_trains_nothing_and_equals_a_fresh_trial(train, tmp_path):
    algos = "algo=discrete_crr,dqn"
    train(algos, "evaluation.final_episodes=5", folder=tmp_path / "fresh")
    assert "2 rescored" in train(algos, "evaluation.final_episodes=2,3")[1]
    output = train(algos, "evaluation.final_episodes=5")[1]
    assert "2 rescored trials" in output
    assert "2 trials 100%" not in output
    fresh, rescored = fingerprint(tmp_path / "fresh"), fingerprint(tmp_path)
    assert len(rescored) == 6
    assert all(rescored[name] == fresh[name] for name in fresh)
    assert len(list(tmp_path.glob("out/trials/*/snapshots/20.safetensors"))) == 6


def test_a_raised_recipe_redoes_only_its_own_work_and_is_reported_apart(
    train, tmp_path, monkeypatch
):
    train("algo=dqn,discrete_bc", "ope=[wis,distance]")
    before = stamps(tmp_path)
    monkeypatch.setattr(ALGORITHMS["discrete_bc"], "recipe", 2)
    monkeypatch.setattr(ESTIMATORS["wis"], "recipe", 2)
    output = train("algo=dqn,discrete_bc", "ope=[wis,distance]")[1]
    assert "2 trials, 1 already done" in output
    assert "6 estimates" in output  # four of the new trial, and WIS's two of the other
    assert len(stamps(tmp_path)) == len(before) + 1
    assert "discrete_bc (recipe=2)" in (tmp_path / "out" / "report.html").read_text()


def test_a_file_is_known_by_its_content_and_needs_no_simulator(train, tmp_path):
    file = tmp_path / "my log.safetensors"
    arguments = ("dataset=file", f"dataset.path='{file}'", "algo=dqn")
    offrl.save_dataset(noise_dataset("discrete", 0), file)
    assert train(*arguments)[0] == 0
    assert "1 already done" in train(*arguments)[1]
    offrl.save_dataset(noise_dataset("discrete", 1), file)
    assert "0 already done" in train(*arguments)[1]
    table = results(tmp_path)
    assert table.dataset_return.nunique() == 2
    assert table.final_return.isna().all()
    assert "does not fit env=mountaincar" in train(*arguments, "env=mountaincar")[1]


def test_the_report_needs_no_store(train, tmp_path):
    train()
    shutil.rmtree(tmp_path / "store")
    assert "1 done, 0 failed" in train()[1]
    assert not list((tmp_path / "store").glob("*/*/*"))


def test_the_expert_is_the_best_checkpoint_even_where_a_store_lacks_it(train, tmp_path):
    words = ["env=pendulum", "dataset=expert", "algo=bc", "behaviour.points=12"]
    words += ["behaviour.sac.warm_up=50"]
    assert train(*words, "dataset.expert=last")[0] == 0
    (folder,) = tmp_path.glob("store/behaviour/*")
    returns = json.loads((folder / "behaviour.json").read_text())["returns"]
    assert returns[-1] < max(returns)
    for index in np.flatnonzero(np.equal(returns, max(returns))):
        (folder / f"policies/{index}.safetensors").unlink(missing_ok=True)
    assert train(*words)[0] == 0
    found = map(json.loads, map(Path.read_text, tmp_path.glob("out/trials/*/result.json")))
    assert {each["deterministic_return"] for each in found} == {returns[-1], max(returns)}


def test_values_that_run_away_are_marked(train, tmp_path):
    assert train("algo=dqn", "algo.lr=0.001,3", "algo.target_period=1")[0] == 0
    assert results(tmp_path).set_index("algo.lr").diverged.to_dict() == {0.001: False, 3: True}
    assert "Diverged trials" in (tmp_path / "out/report.html").read_text()


def test_a_mistyped_key_and_a_repeated_select_load_no_torch(train, tmp_path):
    def loads_torch(*words):
        code = "import sys, offrl.cli as cli; cli.main(); sys.exit(7 + ('torch' in sys.modules))"
        ended = subprocess.run([sys.executable, "-c", code, *map(str, words)], capture_output=True)
        return {7: False, 8: True}[ended.returncode]

    assert not loads_torch("train", "algo.lrr=1")
    assert train("algo=discrete_bc")[0] == 0
    ranked = offrl.select(out := tmp_path / "out")
    assert not loads_torch("select", out)
    next(out.glob("estimates/*/estimate.json")).write_text("{")
    assert offrl.select(out) == ranked
    assert train("algo=dqn")[0] == 0
    assert "dqn" in {each.algo for each in offrl.select(out)[0].candidates}


def test_a_trial_that_ends_during_a_selection_is_not_taken_as_judged(tmp_path):
    out = OutFolder(tmp_path)
    with judging(out):
        write_json(out.trial("late") / "result.json", {})
    assert not is_judged(out)
    with judging(out):
        pass
    assert is_judged(out)
