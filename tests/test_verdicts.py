"""`select`, `export` and `score` on a log, as users call them."""

import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import offrl
from offrl.cli import main

MODELS = {"estimators.world.steps": 2000, "estimators.clone.steps": 1000, "device": "cpu"}
RULES = """
def stock_up(rows):
    return (rows.shop == "north").map({True: "many", False: "few"})

def typo(rows):
    return rows.shpo
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def decisions(action, reward):
    shop = np.random.default_rng(0).choice(["north", "south"], len(action))
    return pd.DataFrame({"obs": shop, "action": action, "reward": reward(shop), "done": True})


def test_where_nothing_is_gained_a_clone_that_varies_like_the_log_is_exported(capsys):
    random = np.random.default_rng(1)
    action = random.choice(["few", "many"], 2000, p=[0.7, 0.3])
    log = decisions(action, lambda _: random.normal(size=2000))
    sweep = offrl.train(dataset=log, algo="dqn", steps=200, out="out", **MODELS)
    (ranking,) = sweep.select(device="cpu")
    assert not ranking.recommendation.beats_log
    assert "saw no more than the logged observations" in " ".join(ranking.verdict)
    assert {each.algo for each in ranking.candidates} == {"dqn", "log.likeliest"}
    assert len(sweep.results) == 1
    assert main(["export", "out", "--to", "policy.onnx"]) == 0
    shops = np.array(["north"] * 4000, object)
    (exported,) = onnxruntime.InferenceSession("policy.onnx").run(["action"], {"obs": shops})
    for actions in (exported, offrl.load_policy(ranking.recommendation.policy).act({"obs": shops})):
        assert np.mean(actions == "many") == pytest.approx(0.3, abs=0.06)


def test_two_good_amounts_are_not_replaced_by_the_bad_one_between_them():
    random = np.random.default_rng(1)
    action = random.choice([-1, 1], 2000) + random.normal(0, 0.1, 2000)
    log = decisions(action, lambda _: np.minimum(abs(action), 0.5))
    sweep = offrl.train(dataset=log, algo="bc", steps=200, out="out", **MODELS)
    (ranking,) = sweep.select(device="cpu")
    assert ranking.recommendation.id == ranking.clone.id
    assert main(["export", "out", "--to", "policy.onnx"]) == 0
    shops = np.array(["north"] * 1000, object)
    (exported,) = onnxruntime.InferenceSession("policy.onnx").run(["action"], {"obs": shops})
    assert np.mean(exported > 0.5) == pytest.approx(np.mean(exported < -0.5), abs=0.15)
    assert np.mean(abs(exported) > 0.5) > 0.97


def test_a_users_own_rule_is_scored_in_the_logs_units(tmp_path, capsys):
    action = np.random.default_rng(1).choice(["few", "many"], 2000)
    log = decisions(action, lambda shop: 3 + 4 * ((shop == "north") != (action == "many")))
    log.assign(day=1).rename(columns={"obs": "shop", "reward": "eur"}).to_csv(
        "log.csv", index=False
    )
    (tmp_path / "my_rules.py").write_text(RULES)
    settings = [f"{key}={value}" for key, value in MODELS.items()]
    words = ["log=log.csv", "columns.cost=eur", "columns.obs=[shop,day]", *settings]

    assert main(["score", "my_rules:stock_up", *words, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["low"] < -3 < found["high"]
    assert found["gain"]["low"] < log.reward.mean() - 3 < found["gain"]["high"]
    assert (found["trust"], found["beats_log"]) == ("high", True)
    assert found["value"] == pytest.approx(-3, abs=0.1)
    options = {"columns": {"cost": "eur", "obs": ["shop", "day"]}, **MODELS}
    assert asdict(offrl.score("my_rules:stock_up", "log.csv", **options)) == found
    assert main(["score", "my_rules:stock_up", *words]) == 0
    assert "Estimated cost over 1 step [95%]: 3" in capsys.readouterr().out

    assert main(["score", "my_rules:typo", *words]) == 1
    assert "AttributeError" in (error := capsys.readouterr().err) and "['shop', 'day']" in error
    with pytest.raises(offrl.OffrlError, match="is lots, but must be one of"):
        offrl.score(lambda rows: "lots", "log.csv", **options)


def test_a_trained_policy_is_scored_as_select_judges_it():
    action = np.random.default_rng(1).choice(["few", "many"], 500)
    log = decisions(action, lambda _: 1.0 * (action == "few"))
    small = {"budget": "smoke", "device": "cpu"}
    sweep = offrl.train("dataset.seed=5", dataset=log, algo="dqn", out="out", **small)
    (ranking,) = sweep.select(device="cpu")
    judged = next(each for each in ranking.candidates if each.algo == "dqn")
    found = offrl.score(judged.policy, log, **small)
    assert vars(found.gain) == pytest.approx(vars(judged.gain), abs=1e-4)


def test_a_function_plays_a_simulator():
    def lean(rows):
        return 1 * (rows.observation_2 + rows.observation_3 > 0)

    assert offrl.score(lean, env="cartpole", episodes=3).value > 150
    assert offrl.score(lambda rows: 0, env="cartpole", episodes=3).value < 15


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("no_such_module:rule", {"env": "cartpole"}, "Cannot import"),
        (3, {"env": "cartpole"}, "not a int"),
        (len, {}, "log=FILE"),
        (len, {"env": "cartpole", "budget": "smoke"}, "budget= is for a log"),
        (len, {"log": "nowhere.csv"}, "no file"),
        (lambda rows: [0, 1], {"env": "cartpole", "episodes": 3}, "does not fit"),
    ],
)
def test_what_cannot_be_scored_is_named(policy, options, message):
    with pytest.raises(offrl.OffrlError, match=message):
        offrl.score(policy, **options)


def test_rows_out_of_order_have_no_returns_to_trust():
    state = np.tile(np.arange(5), 60)
    log = pd.DataFrame({"state": state, "action": np.arange(300) % 2, "reward": -1.0})
    log = log.assign(next_state=state + 1, terminated=state == 4).sample(frac=1, random_state=0)
    found = offrl.inspect(log)
    assert found.mean_return is None and "not in order" in found.answerable.obstacle
    sweep = offrl.train(
        dataset=log, algo="dqn", ope=["fqe", "wis", "model"], budget="smoke", device="cpu"
    )
    (ranking,) = sweep.select(device="cpu")
    assert ranking.logged.value is None
    for each in ranking.candidates:
        assert {judged.trust for judged in (each, *each.others.values())} == {"low"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_thousands_of_actions_are_judged_in_little_memory():
    number = np.arange(20_000)
    log = pd.DataFrame({"episode": number // 10, "obs": np.sin(number), "action": number % 2000})
    data = offrl.read_log(log.assign(reward=number % 7), ends="truncated", action_kind="discrete")
    offrl.save_dataset(data, "log.safetensors")
    code = """
import offrl
small = {f"estimators.{each}.steps": 10 for each in ("world", "clone")}
offrl.score(lambda rows: 0, "log.safetensors", device="cpu", **small)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    # `ru_maxrss` would be at least that of the process that runs the tests: it outlives `exec`.
    kilobytes = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert int(kilobytes) < 1.2 * 2**20
