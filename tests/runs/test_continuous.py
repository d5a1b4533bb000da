"""Whole sweeps with real-valued actions, and with estimators."""

import json

import numpy as np
import pytest

import offrl
from offrl.cli import main
from offrl.envs.kinds import KINDS
from offrl.testing.packs import noise_dataset
from tests.helpers import results, third_party


def stored(folder, pattern):
    (file,) = folder.glob(f"store/dataset/{pattern}.safetensors")
    return offrl.load_dataset(file)


def test_table5_finishes_and_shares_its_models(train, tmp_path):
    code, output = train("sweep=table5", "env=pendulum", "dataset=medium", "seed=0")
    assert code == 0, output
    assert results(tmp_path).normalized_score.notna().tolist() == [True] * 50
    assert sorted(each.name.split("-")[0] for each in tmp_path.glob("store/model/*")) == [
        "cloning",
        "dynamics",
        "vae",
    ]
    data, test = stored(tmp_path, "*-medium-*/dataset"), stored(tmp_path, "*-medium-*/test")
    assert (data.num_episodes, test.num_episodes) == (4, 1)
    assert not np.isin(test.obs[0], data.obs).any()
    assert all(
        data.measures[f"{each}_return"] < 0
        for each in ("random", "deterministic", "dataset", "online")
    )
    assert "Table 6" in (tmp_path / "out" / "report.html").read_text()


def test_the_schemes_of_each_paper_serve_the_others_actions(train, tmp_path):
    assert (
        train("env=pendulum", "dataset=random,mixed,replay,noisy,expert", "algo=iql,td3_bc")[0] == 0
    )
    assert train("env=cartpole", "dataset=low,medium,high")[0] == 0
    assert results(tmp_path)[["tq", "saco"]].notna().sum().tolist() == [13, 13]
    torque = stored(tmp_path, "pendulum-random-*/dataset").actions
    assert (torque.min(), torque.max()) == pytest.approx((-2, 2), abs=0.05)


def test_the_mujoco_tasks_run_from_sac_to_report(train, tmp_path):
    code, output = train(
        "env=halfcheetah,hopper,walker2d", "dataset=low", "algo=bremen", "+env.max_episode_steps=50"
    )
    assert code == 0, output
    assert results(tmp_path).final_return.notna().sum() == 3


def test_a_supplied_actor_makes_the_data(train, tmp_path):
    actor = third_party("policies", "sac_Hopper.npz")
    assert train("env=hopper", "dataset=medium", "algo=bc", f"behaviour.policies={actor}")[0] == 0
    assert stored(tmp_path, "*-medium-*/dataset").measures["deterministic_return"] == pytest.approx(
        1096, abs=60
    )
    assert "needs (256, 3)" in train("env=pendulum", "algo=bc", f"behaviour.policies={actor}")[1]


def test_a_trained_policy_can_make_the_next_data(train, tmp_path):
    train("algo=dqn")
    (trial,) = tmp_path.glob("out/trials/*")
    assert train("dataset=expert", f"behaviour.policies={trial / 'policy.safetensors'}")[0] == 0
    data = stored(tmp_path, "*-expert-*/dataset")
    assert (offrl.load_policy(trial).act(data.obs) == data.actions).mean() > 0.99


def test_select_needs_no_simulator_and_reads_no_online_return(train, tmp_path, capsys, monkeypatch):
    assert train("algo=dqn,discrete_bc", "seed=0,1", "ope=[fqe,wis,model,distance]")[0] == 0
    assert results(tmp_path)[["fqe", "wis", "model", "distance"]].notna().all(axis=None)
    assert "rank correlation" in (tmp_path / "out" / "report.html").read_text()
    monkeypatch.delitem(KINDS, "cartpole")

    def select():
        assert main(["select", str(tmp_path / "out"), "--json", "device=cpu"]) == 0
        return json.loads(capsys.readouterr().out)

    (ranking,) = select()
    values = [each["value"] for each in ranking["candidates"]]
    assert values == sorted(values, reverse=True)
    assert sorted(str(each["step"]) for each in ranking["candidates"]) == ["20"] * 4 + ["None"] * 4
    assert offrl.load_policy(ranking["candidates"][0]["policy"]).act([0, 0, 0, 0]) in (0, 1)
    for file in tmp_path.glob("out/trials/*/result.json"):
        result = json.loads(file.read_text())
        result["final_return"] *= -1
        result["curve"]["returns"] = [-each for each in result["curve"]["returns"]]
        file.write_text(json.dumps(result))
    assert select() == [ranking]


def test_a_log_without_probabilities_or_simulator_can_be_estimated(train, tmp_path, capsys):
    offrl.save_dataset(noise_dataset("continuous", 0), tmp_path / "log")
    assert (
        train(
            "dataset=file",
            f"dataset.path={tmp_path / 'log'}",
            "algo=bc,iql",
            "env.discount=0.5,0.99",
            "ope=[fqe,wis]",
        )[0]
        == 0
    )
    assert "regret, are unavailable" in (tmp_path / "out" / "report.html").read_text()
    assert main(["select", str(tmp_path / "out"), "--json"]) == 0
    (ranking,) = json.loads(capsys.readouterr().out)
    assert (
        ranking["candidates"][0]["others"]["wis"]["details"]["behaviour_probabilities"]
        == "estimated"
    )
    assert main(["select", str(tmp_path / "out")]) == 0
    assert "The log itself" in capsys.readouterr().out
    assert ranking["discount"] == 0.99
    train("dataset=file", f"dataset.path={tmp_path / 'log'}", "algo=td3_bc")
    assert main(["export", str(tmp_path / "out"), "--to", str(tmp_path / "p.onnx")]) == 1
    assert "offrl select" in capsys.readouterr().err  # the new trial has not been ranked
