"""From a user's file to an exported policy."""

import json
import random
import subprocess
import sys

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import offrl
from examples import thermostat
from offrl.cli import main
from tests.helpers import ROOT, results, third_party


@pytest.fixture
def run(capsys):
    def command(*words, code=0):
        assert main(list(map(str, words))) == code
        return capsys.readouterr()

    return command


def test_the_tutorial_ends_with_a_policy_that_beats_the_log(train, run, tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "out"
    subprocess.run([sys.executable, ROOT / "examples" / "thermostat.py", log], check=True)
    found = json.loads(run("inspect", log, "--json", "--plots", tmp_path / "log.html").out)
    assert [found[key] for key in ("rows", "transitions", "episodes")] == [9600, 9600, 400]
    quick = (
        "budget=laptop",
        "steps=2000",
        "estimators.world.steps=3000",
        "estimators.clone.steps=1500",
    )
    assert train("dataset=file", f"dataset.path={log}", "algo=discrete_bc,dqn", *quick)[0] == 0
    assert "run `offrl select" in run("export", out, "--to", tmp_path / "p.onnx", code=1).err
    (ranking,) = json.loads(run("select", out, "--json").out)
    (first,) = (
        each for each in ranking["candidates"] if each["id"] == ranking["recommendation"]["id"]
    )
    assert ranking["recommendation"]["beats_log"]
    assert first["id"] in run("export", out, "--to", tmp_path / "p.onnx").out
    session = onnxruntime.InferenceSession(tmp_path / "p.onnx")

    def deployed(room, outside, dice):
        return session.run(None, {"observation": np.array([[room, outside]], np.float32)})[0][0]

    truth = sum(row[4] for row in thermostat.days(deployed, 200, random.Random(1))) / 200
    assert truth > found["mean_return"] / 2  # returns are costs
    assert first["low"] < truth < first["high"]
    assert first["gain"]["low"] < truth - found["mean_return"] < first["gain"]["high"]
    assert first["details"]["unpenalised"] == pytest.approx(truth, rel=0.2)
    policy = offrl.load_policy(first["policy"])
    assert policy.act({"obs_outside": 5, "obs_room": 15}) == policy.act([15, 5]) == "high"
    assert (
        "Did you mean"
        in run("export", out, "--trial", first["trial_id"][:-1], "--to", "p.onnx", code=1).err
    )


def test_actions_near_70_stay_near_70(train, run, tmp_path):
    dice = np.random.default_rng(0)
    table = {"level": dice.normal(size=600), "valve": dice.normal(70, 2, 600), "=profit": 1.0}
    pd.DataFrame(table).assign(done=np.arange(600) % 20 == 19).to_csv(
        tmp_path / "log.csv", index=False
    )
    columns = [
        "dataset.columns.obs=level",
        "dataset.columns.action=valve",
        "dataset.columns.reward='=profit'",
    ]
    arguments = [
        "dataset=file",
        f"dataset.path={tmp_path / 'log.csv'}",
        *columns,
        "algo=bc",
        "steps=600",
    ]
    arguments += ["dataset.action_low=0", "dataset.action_high=100"]
    code, output = train(*arguments)
    assert code == 1
    assert "dataset.time_limit=20" in output
    assert train(*arguments, "dataset.time_limit=20")[0] == 0
    (trial,) = results(tmp_path).index
    run("export", tmp_path / "out", "--trial", trial, "--to", tmp_path / "p.onnx")
    exported = onnxruntime.InferenceSession(tmp_path / "p.onnx").run(
        None, {"observation": np.zeros((1, 1), np.float32)}
    )
    acted = offrl.load_policy(tmp_path / "out" / "trials" / trial).act([0])
    assert [exported[0].item(), acted.item()] == pytest.approx([70, 70], abs=2)

    run(
        "convert",
        tmp_path / "log.csv",
        "--to",
        "offrl",
        tmp_path / "data",
        *columns,
        "time_limit=20",
    )
    assert offrl.load_dataset(tmp_path / "data").truncated.sum() == 30
    assert (
        "exists"
        in run("convert", tmp_path / "data", "--to", "offrl", tmp_path / "log.csv", code=1).err
    )
    run("convert", tmp_path / "data", "--to", "minari", tmp_path / "valve-v0")
    assert json.loads(run("inspect", tmp_path / "valve-v0", "--json").out)["mean_return"] == 20


@pytest.mark.parametrize(
    ("name", "arguments", "mean"),
    [
        ("cartpole_random_v1.1.0.h5", "algo=dqn", 22.1629),
        ("pendulum_v1.1.0.h5", "algo=iql", -180.4808),
        ("cartpole_small.json", "algo=discrete_cql", 34.0),
        ("cartpole_final.npz", "algo=discrete_bc env=cartpole", 473.0526),
        ("expert_pendulum.npz", "algo=bc env=pendulum", -149.8728),
    ],
)
def test_other_tools_logs_train(train, tmp_path, name, arguments, mean):
    code, output = train(
        "dataset=file", f"dataset.path={third_party('logs', name)}", *arguments.split()
    )
    assert code == 0, output
    assert results(tmp_path).dataset_return.item() == pytest.approx(mean, abs=1e-3)


@pytest.mark.parametrize(("arguments", "expert"), [((), -180240), (("env.setpoint=50",), None)])
def test_published_returns_normalise_only_their_own_task(train, tmp_path, arguments, expert):
    obs = np.random.default_rng(0).normal(size=(2, 2001, 180)).astype(np.float32)
    arrays = {"obs": obs[0, :-1], "next_obs": obs[0, 1:], "action": np.tanh(obs[1, 1:, :3])}
    np.savez(
        tmp_path / "ib.npz",
        **arrays,
        reward=-np.ones((2000, 1)),
        done=np.zeros((2000, 1)),
        index=[1000, 2000],
    )
    file = tmp_path / "ib.npz"
    assert (
        train(
            "dataset=file",
            f"dataset.path={file}",
            f"dataset.test_path={file}",
            "env=ib",
            "algo=bc",
            *arguments,
        )[0]
        == 0
    )
    (result,) = tmp_path.glob("out/trials/*/result.json")
    assert json.loads(result.read_text()).get("online_return") == expert
