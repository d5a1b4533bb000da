"""Logs whose best policy is known, and on which a careless learner goes wrong in silence."""

import itertools

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import offrl
from offrl.cli import main
from offrl.policy.onnx import export_onnx
from tests.helpers import BY_KIND

ROWS = 2000


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def learn(tmp_path):
    """The policy of each algorithm, from a log's columns."""

    def run(columns, *words, algo=("dqn",), steps=1200):
        pd.DataFrame(columns).to_csv(log := tmp_path / "log.csv", index=False)
        places = {"out": tmp_path / "out", "store": tmp_path / "store", "device": "cpu"}
        sweep = offrl.train(*words, dataset=log, algo=algo, steps=steps, **places)
        policies = [
            offrl.load_policy(sweep.out / "trials" / each) for each in sweep.results.trial_id
        ]
        return policies if len(policies) > 1 else policies[0]

    return run


@pytest.fixture
def exported(tmp_path):
    """A policy's ONNX model, as a function from its inputs to its outputs by name."""

    def export(policy):
        export_onnx(policy, tmp_path / "policy.onnx")
        session = onnxruntime.InferenceSession(tmp_path / "policy.onnx")
        names = [each.name for each in session.get_outputs()]
        return lambda **inputs: dict(zip(names, session.run(None, inputs), strict=True))

    return export


def decisions(random, best, **obs):
    action = random.choice(np.unique(best), ROWS)
    return {**obs, "action": action, "reward": 1.0 * (action == best), "done": 1}


def test_one_bad_cell_does_not_hide_the_rest(learn, random):
    x = random.normal(size=ROWS)
    policy = learn(decisions(random, x > 0, obs=np.r_[999_999, x[1:]]))
    assert (policy.act(x[:, None]) == (x > 0)).mean() > 0.97


def test_a_rare_disaster_counts_in_full(learn, random):
    """The gamble pays 1 for 0.5, but loses 200 once in fifty times."""
    gamble = random.random(ROWS) < 0.5
    reward = np.where(gamble, np.where(random.random(ROWS) < 0.02, -200, 1), 0.5)
    columns = {"obs": 0, "action": np.where(gamble, "gamble", "safe"), "reward": reward, "done": 1}
    for policy in learn(columns, algo=["dqn", "discrete_cql", "rem", "discrete_bcq"]):
        assert policy.act([0]) == "safe"


def test_a_constant_in_the_reward_changes_no_choice(learn, random):
    """An action pays one step later."""
    action, step = random.integers(2, size=ROWS), np.arange(ROWS) % 20
    before = np.roll(action, 1) * (step > 0)
    columns = {"obs": before, "action": action, "reward": 1000 + before - 0.3 * action}
    policy = learn(columns | {"truncated": step == 19}, steps=3000)
    assert policy.act([[0], [1]]).tolist() == [1, 1]
    np.testing.assert_allclose(policy.q_values([0]), 100_070, atol=70)


def test_a_constant_stays_where_it_is_a_reason_to_go_on(learn, random):
    stop = random.random(ROWS) < 0.2
    columns = {"obs": 0, "action": np.where(stop, "stop", "go"), "reward": 100 + stop}
    assert learn(columns | {"terminated": stop}).act([0]) == "go"


def test_a_late_payback_is_seen(learn, caplog):
    """Investing costs 10, and then earns 0.05 a step for 500."""
    first, invested = np.arange(10_000) % 500 == 0, np.arange(10_000) // 500 % 2
    columns = {"obs_first": first, "obs_invested": invested * ~first, "action": invested}
    columns |= {"reward": invested * np.where(first, -10, 0.05), "truncated": np.roll(first, -1)}
    assert learn(columns, algo=["discrete_cql"], steps=5000).act([1, 0]) == 1
    assert "The horizon is 1,000 steps: the discount is 0.999" in caplog.text


def test_a_quantity_is_answered_in_whole_numbers(learn, random, exported):
    x, amount = random.random(ROWS), random.integers(201, size=ROWS)
    reward = 1 - ((amount - 50 - 100 * x) / 100) ** 2
    policy = learn({"obs": x, "action": amount, "reward": reward, "done": 1}, algo=["td3_bc"])
    asked = np.float32([[0.2], [0.8]])
    assert policy.act(asked).dtype.kind == "i"
    np.testing.assert_allclose(policy.act(asked), [[70], [130]], atol=20)
    assert exported(policy)(observation=asked)["action"].tolist() == policy.act(asked).tolist()


def test_several_switches_are_each_on_or_off(learn, random):
    obs, taken = random.normal(size=(2, ROWS)), random.integers(2, size=(2, ROWS))
    columns = dict(
        zip(["obs_x", "obs_z", "action_pump", "action_fan"], [*obs, *taken], strict=True)
    )
    policy = learn(columns | {"reward": (taken == (obs > 0)).sum(0), "done": 1})
    assert policy.act([[1, -1], [-1, 1], [1, 1]]).tolist() == [[1, 0], [0, 1], [1, 1]]


def test_no_algorithm_takes_or_counts_on_what_is_not_allowed(learn, random, exported, tmp_path):
    """Express earns 5, but only at a first step, and not always there."""
    second = np.arange(ROWS) % 2
    allowed = (random.random(ROWS) < 0.5) & (second == 0)
    express = allowed & (random.random(ROWS) < 0.8)
    columns = {"obs": second / 1000, "allowed_express": allowed, "terminated": second}
    columns |= {"action": np.where(express, "express", "post"), "reward": 5.0 * express}
    policies = learn(columns, algo=BY_KIND["discrete"], steps=600)
    for policy in policies:
        assert policy.act([[0, 1], [0, 0], [0.001, 0]]).tolist() == ["express", "post", "post"]
        if type(policy.agent).__name__ in ("DQN", "REM"):
            np.testing.assert_allclose(policy.q_values([0, 1]), [5, 0], atol=0.5)
    answer = exported(policies[0])(observation=np.float32([[0, 1], [0, 0], [0, 0.5]]))
    assert answer["action"][:2].tolist() == ["express", "post"]
    assert answer["valid"].tolist() == [True, True, False]


def test_codes_are_names_and_seconds_are_kept(learn, random, exported):
    store, second = random.integers(41, size=ROWS), random.integers(60, size=ROWS)
    best = np.where(store < 8, second < 30, store % 2 == 0)
    obs = {"obs_store_id": 100_000 + 7 * store, "obs_unix": 1_700_000_000 + second}
    words = ["dataset.columns.categories=obs_store_id"]
    policy = learn(decisions(random, best, **obs), *words, steps=3000)
    assert (policy.act(obs) == best).mean() > 0.97
    asked = np.float64([*zip(*obs.values(), strict=True)])[:50]
    assert (exported(policy)(observation=asked)["action"] == policy.act(asked)).all()
    with pytest.raises(offrl.OffrlError, match="'obs_store_id' category '100001'"):
        policy.act([100_001, 1_700_000_000])


def test_raw_rows_in_any_form(learn, random, exported):
    kind = random.choice(["urban", "rural"], ROWS)
    lab = np.where(random.random(ROWS) < 0.3, np.nan, random.normal(size=ROWS))
    best = np.where(np.isnan(lab), "test", np.where(kind == "urban", "treat", "wait"))
    policy = learn(decisions(random, best, obs_kind=kind, obs_lab=lab))
    frame = pd.DataFrame({"obs_lab": [0, 0, None], "obs_kind": ["urban", "rural", "urban"]})
    blank = [["urban", "0"], ["rural", 0], ["urban", ""]]
    for form in (frame, frame.to_dict("records"), frame.to_records(), frame.to_dict("list"), blank):
        assert policy.act(form).tolist() == ["treat", "wait", "test"]
    for odd in (["town", 0], ["", 0], ["urban", "high"], ["urban"], {"x": 1}, None, [[1], [1, 2]]):
        with pytest.raises(offrl.OffrlError):
            policy.act(odd)
    answer = exported(policy)(
        obs_kind=np.array([*frame.obs_kind, "town", "", "urban"], object),
        obs_lab=np.float32([*frame.obs_lab, 0, 0, np.inf]),
    )
    assert answer["action"][:3].tolist() == ["treat", "wait", "test"]
    assert answer["valid"].tolist() == [True] * 3 + [False] * 3


def test_history_shows_what_the_present_does_not(learn, random, exported):
    """The rewarded action is the cue of two steps ago, flipped by the last action."""
    cue, action = random.integers(2, size=(2, ROWS))
    columns = {"obs": cue, "action": action}
    columns["reward"] = 1.0 * (action == np.roll(cue, 2) ^ np.roll(action, 1))
    policy = learn(columns, "dataset.ends=continuing", "dataset.history=2", "algo.discount=0.5")
    cues = np.float32([*itertools.product([0, 1], repeat=4)]).T[..., None]
    running, model, memory = policy.start(), exported(policy), np.zeros((16, 8), np.float32)
    taken = []
    for each in cues:
        taken.append(running.act(each))
        answer = model(observation=each, memory=memory)
        memory = answer["next_memory"]
        assert answer["action"].tolist() == taken[-1].tolist()
    assert (np.array(taken[2:]) == cues[:2, :, 0].astype(int) ^ taken[1:3]).all()
    with pytest.raises(offrl.OffrlError, match="start"):
        policy.act([0])


@pytest.mark.parametrize("discrete", [True, False])
def test_every_estimator_and_model_reads_such_a_log(learn, random, tmp_path, capsys, discrete):
    columns = {"episode": np.arange(600) // 30, "obs_kind": random.choice([*"abc"], 600)}
    columns |= {"obs_x": np.r_[np.nan, random.random(599)], "cost": 7 + random.random(600)}
    columns |= {"action": random.integers(2, size=600) if discrete else random.random(600)}
    columns |= (
        {"allowed_1": (columns["action"] == 1) | (random.random(600) < 0.5)} if discrete else {}
    )
    words = ["budget=smoke", "dataset.ends=continuing", "dataset.history=2"]
    algos = ["dqn", "mce"] if discrete else BY_KIND["continuous"]
    learn(columns, *words, "ope=[fqe,wis,model,distance]", algo=algos, steps=40)
    assert main(["select", str(tmp_path / "out"), "device=cpu"]) == 0
    text = capsys.readouterr().out
    assert "by estimated cost a step" in text
    page = (tmp_path / "out/report.html").read_text()
    assert ("a cost" in page, "Mean cost" in page, "Mean return" in page) == (True, True, False)
    assert float(text.split("The log itself: ")[1].split()[0]) == pytest.approx(7.5, abs=0.05)


def test_the_best_dose_is_found_far_from_zero(learn, random):
    dose = random.uniform(400, 720, ROWS)
    columns = {"obs": random.normal(size=ROWS), "action": dose, "done": 1}
    columns["reward"] = 1 - ((dose - 620) / 100) ** 2
    for policy in learn(columns, "algo.hidden=[32,32]", algo=["cql", "mopo"], steps=2500):
        assert policy.act([0], deterministic=True) == pytest.approx(620, abs=20)
