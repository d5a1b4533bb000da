"""From a log to a policy, in Python."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra

import offrl
from examples import thermostat
from offrl.cli import main

SMOKE = {"budget": "smoke", "device": "cpu"}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def frame():
    rows = thermostat.days(thermostat.careless, 20, random.Random(0))
    names = ["day", "room", "outside", "heater", "comfort", "next_room", "next_outside", "timeout"]
    return pd.DataFrame(rows, columns=names)


ROLES = {"episode": "day", "obs": ["room", "outside"], "action": "heater", "reward": "comfort"}


def test_a_data_frame_reads_as_its_file_does(frame, capsys):
    frame.to_csv("log.csv", index=False)
    expected = offrl.read_log("log.csv", columns=ROLES)
    assert expected.mean_return == pytest.approx(frame.comfort.sum() / 20)
    for form in (frame, frame.set_index("day"), frame.astype({"heater": "category"})):
        found = offrl.read_log(form, columns=ROLES)
        assert found.spec == expected.spec
        for name in ("observations", "actions", "rewards", "truncated"):
            np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    words = [f"columns.{role}={str(name).replace(' ', '')}" for role, name in ROLES.items()]
    assert main(["inspect", "log.csv", "--json", *words]) == 0
    assert asdict(offrl.inspect(expected)) == json.loads(capsys.readouterr().out)


def test_from_a_log_to_a_policy_in_a_thread_within_another_hydra_app(frame, tmp_path, capsys):
    data = offrl.read_log(frame, columns=ROLES)

    def train():
        algos = ["discrete_bc", "dqn"]
        return offrl.train("algo.lr=1e-3,3e-4", dataset=data, algo=algos, out="${o}", **SMOKE)

    with initialize_config_dir(str(tmp_path), version_base="1.3"), ThreadPoolExecutor() as pool:
        theirs = GlobalHydra.instance().hydra
        sweep = pool.submit(train).result()
        assert GlobalHydra.instance().hydra is theirs
    assert sweep.out == tmp_path / "${o}"
    stored = pd.read_csv(sweep.out / "results.csv")
    assert len(stored) == 4
    pd.testing.assert_frame_equal(
        sweep.results.iloc[:, :-1], stored.iloc[:, :-1], check_dtype=False
    )
    train()
    assert "4 already done" in capsys.readouterr().err

    (ranking,) = offrl.select(sweep.out, device="cpu")
    advice = ranking.recommendation
    assert (advice.id, advice.beats_log) == (ranking.clone.id, False)  # nothing has been learned
    assert offrl.load_policy(advice.policy).start().act(frame.head(3)).shape == (3,)
    assert main(["select", str(sweep.out), "--json", "device=cpu"]) == 0
    assert json.loads(capsys.readouterr().out) == [asdict(ranking)]

    (shorter,) = sweep.select("estimators.horizon=3", device="cpu", ope=["distance"])
    assert shorter.candidates[0].others.keys() == {"distance"}
    assert len(list(sweep.out.glob("estimates/selector-*"))) == 2 * (len(ranking.candidates) + 2)


def test_values_and_probabilities_come_in_the_users_units_and_order():
    dice = np.random.default_rng(0)
    table = {"obs": dice.normal(size=400), "action": dice.choice(["a", "b"], 400, p=[0.8, 0.2])}
    log = pd.DataFrame(table).assign(reward=lambda t: np.where(t.action == "b", 3000, 1000))
    data = offrl.read_log(log.assign(terminated=True), action_labels=["b", "a"])
    words = ("steps=600", "algo.lr=0.01", "dataset.acting=sample")
    sweep = offrl.train(*words, dataset=data, algo=["discrete_bc", "dqn"], **SMOKE)
    clone, learner = (offrl.load_policy(sweep.out / "trials" / id) for id in sweep.results.trial_id)
    assert learner.q_values({"obs": 0}) == pytest.approx([3000, 1000], rel=0.05)
    assert learner.probabilities([[0], [1]]).tolist() == [[1, 0], [1, 0]]
    assert clone.probabilities(log).mean(0) == pytest.approx([0.2, 0.8], abs=0.06)
    with pytest.raises(offrl.OffrlError, match="no action values"):
        clone.q_values([0])


def test_a_policy_from_a_log_is_scored_in_a_simulator_later(capsys):
    played = offrl.train("evaluation.episodes=30", algo="dqn", **SMOKE)
    (trial,) = played.out.glob("trials/*")
    assert offrl.score(trial, env="cartpole", episodes=30).value == played.results.final_return[0]

    steps = {"obs": [[0.0] * 4] * 9, "action": 1, "reward": 1, "terminated": True}
    (trial,) = offrl.train(dataset=pd.DataFrame(steps), out="b", **SMOKE).out.glob("trials/*")
    env, lengths = offrl.make_env("cartpole"), []
    for seed in range(3):
        env.reset(seed=seed)
        lengths.append(next(step for step in range(1, 99) if env.step(1)[2]))
    assert main(["score", str(trial), "env=cartpole", "episodes=3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == np.mean(lengths)
    with pytest.raises(offrl.OffrlError, match="shape"):
        offrl.score(trial, env="mountaincar")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: offrl.read_log("nowhere.csv"), "no file"),
        (lambda frame: offrl.read_log([1, 2]), "not a list"),
        (lambda frame: offrl.read_log(frame), "The DataFrame has no column for"),
        (lambda frame: offrl.read_log(frame.iloc[:0], columns=ROLES), "empty"),
        (lambda frame: offrl.read_log(pd.DataFrame()), "Cannot read the DataFrame"),
        (lambda frame: offrl.read_log(frame, colums=ROLES), "Did you mean 'columns'"),
        (lambda frame: offrl.read_log(frame.assign(comfort=None), columns=ROLES), "row 1"),
        (lambda frame: offrl.read_log(frame.iloc[:, :-1], columns=ROLES), "time_limit=24"),
        (lambda frame: offrl.train(algo="dqnn"), "Did you mean 'dqn'"),
        (lambda frame: offrl.train(sead=1), "Did you mean 'seed'"),
        (lambda frame: offrl.train(seed=[]), "seed"),
        (lambda frame: offrl.train(frame), "An override is text"),
        (lambda frame: offrl.train(dataset=np.zeros((3, 3))), "dataset"),
        (lambda frame: offrl.train(dataset="nowhere.csv"), "no file"),
        (lambda frame: offrl.train(config_dir="nowhere"), "no folder"),
        (lambda frame: offrl.train("hydra/sweeper=basic"), "no other Hydra sweeper"),
        (lambda frame: offrl.train("algo.lr=1e38", **SMOKE), "1 of 1 trials failed"),
        (lambda frame: offrl.select("nowhere"), "holds no sweep"),
        (lambda frame: offrl.select("nowhere", seed=1), "was fixed"),
    ],
)
def test_errors_are_offrl_errors(frame, call, message):
    with pytest.raises(offrl.OffrlError, match=message):
        call(frame)
