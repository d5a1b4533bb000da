import json
import struct

import pandas as pd
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from offrl.cli import main
from offrl.cli.dashboard import workspace
from offrl.runs.jobs.stopping import kill_tree
from tests.helpers import ENVIRON, ROOT, results, start, switched, wait_for


def records(file):
    """An offline run is a LevelDB log: 32 kB blocks of fragments, each with a 7-byte header."""
    content, whole = file.read_bytes(), b""
    for block in range(0, len(content), 2**15):
        at, end = block or 7, min(block + 2**15, len(content))
        while at + 7 <= end:
            length, kind = struct.unpack_from("<HB", content, at + 4)
            whole += content[at + 7 : at + 7 + length]
            at += 7 + length
            if kind in (1, 4):
                yield Record.FromString(whole)
                whole = b""


def items(entries):
    return {each.key or ".".join(each.nested_key): json.loads(each.value_json) for each in entries}


def offline_runs(folder, kind=""):
    runs = []
    for file in (folder / "out").glob("wandb/offline-run-*/*.wandb"):
        run = {"history": [], "summary": {}, "kind": None}
        for record in records(file):
            if record.HasField("run"):
                config = items(record.run.config.update)
                run |= {
                    "id": config.get("trial_id"),
                    "group": record.run.run_group,
                    "config": config,
                }
                run |= {"name": record.run.display_name, "kind": record.run.job_type}
            elif record.HasField("history"):
                run["history"].append(items(record.history.item))
            elif record.HasField("summary"):
                run["summary"] |= items(record.summary.update)
            elif record.HasField("exit"):
                run["exit"] = record.exit.exit_code
        runs.append(run)
    return [run for run in runs if run["kind"] == kind]


def test_each_trial_is_one_whole_run_grouped_by_setting(train, tmp_path):
    arguments = ("algo=dqn", "algo.lr=0.001,0.01,1e38", "seed=0,1", "wandb.mode=offline")
    assert train(*arguments)[0] == train(*arguments)[0] == 1
    table, runs = results(tmp_path), offline_runs(tmp_path)
    assert sorted(run["id"] for run in runs) == sorted(table.index)
    groups = {(run["group"], run["config"]["algo"]["lr"]) for run in runs}
    assert len(groups) == len({group for group, _ in groups}) == 3
    (report,) = offline_runs(tmp_path, "report")
    assert report["history"][0]["results.nrows"] == 6
    assert report["history"][0]["figures.count"] > 1
    for run in runs:
        row = table.loc[run["id"]]
        assert run["name"] == f"dqn (lr={row['algo.lr']}), seed {row.seed}"
        assert (run["config"]["seed"], run["config"]["algo"]["name"]) == (row.seed, "dqn")
        assert (run["summary"]["status"], run["exit"]) == (row.status, row.status == "failed")
        if row.status == "failed":
            assert "diverged" in run["summary"]["error"]
            continue
        metrics = pd.read_csv(tmp_path / "out" / "trials" / run["id"] / "metrics.csv")
        logged = pd.DataFrame(run["history"])[metrics.columns]
        pd.testing.assert_frame_equal(logged, metrics, check_dtype=False)
        for name in ("tq", "saco", "final_return"):
            assert abs(run["summary"][name] - row[name]) < 1e-9


def test_a_broken_wandb_stops_nothing_and_the_sweep_can_be_uploaded_later(tmp_path, capsys):
    (tmp_path / "wandb.py").write_text("raise RuntimeError('wandb is down')")
    sweep = start(
        tmp_path, "wandb.mode=offline", env=ENVIRON | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    )
    output = sweep.communicate()[0]
    assert sweep.returncode == 0
    assert "wandb is down" in output
    for count in (1, 0):
        assert main(["upload", str(tmp_path / "out"), "--mode", "offline"]) == 0
        assert f"{count} runs copied" in capsys.readouterr().out
    assert [run["id"] for run in offline_runs(tmp_path)] == list(results(tmp_path).index)


def test_the_dashboard_shows_only_what_runs_log(train, tmp_path):
    assert train("algo=discrete_bcq,discrete_crr", "wandb.mode=offline")[0] == 0
    logged = {key for run in offline_runs(tmp_path) for key in run["summary"] | run["history"][0]}
    view = workspace("team", "offrl")
    shown = set()
    for panel in (panel for section in view.sections for panel in section.panels):
        for axis in filter(None, (getattr(panel, key, None) for key in ("x", "y", "z", "metrics"))):
            names = axis if isinstance(axis, list) else [axis]
            shown |= {getattr(each, "name", each) for each in names}
    assert len(shown) > 5
    assert shown <= logged
    assert "group" in view._to_model().model_dump_json()


def test_curves_appear_during_training_and_a_kill_leaves_no_gap_and_no_repeat(train, tmp_path):
    switches, arguments = switched(tmp_path)
    arguments += ["steps=400", "evaluation.points=200", "seed=0,1", "wandb.mode=offline"]
    assert train(*arguments, "wandb.mode=disabled", f"out={tmp_path / 'calm'}")[0] == 0
    (switches / "slow").touch()
    sweep = start(tmp_path, *arguments, "cluster.checkpoint_minutes=0.1")
    wait_for(lambda: sum(len(run["history"]) > 2 for run in offline_runs(tmp_path)) == 2)
    assert not list(tmp_path.glob("out/trials/*/result.json"))
    early = {run["id"]: pd.DataFrame(run["history"]) for run in offline_runs(tmp_path)}
    kill_tree(sweep.pid)
    sweep.communicate()
    (switches / "slow").unlink()
    assert train(*arguments)[0] == 0
    runs = offline_runs(tmp_path)
    assert len(runs) == 2
    for run in runs:
        metrics = pd.read_csv(tmp_path / "calm" / "trials" / run["id"] / "metrics.csv")
        for logged in (pd.DataFrame(run["history"]), early[run["id"]]):
            expected = metrics[: len(logged)]
            pd.testing.assert_frame_equal(logged[metrics.columns], expected, check_dtype=False)
        assert len(run["history"]) == 200


def test_a_refused_run_holds_up_no_other_and_again_sends_new_runs(
    train, tmp_path, monkeypatch, capsys
):
    assert train("seed=range(3)")[0] == 0
    init, ids = wandb.init, []

    def choosy(**given):
        ids.append(given["id"])
        if given["id"] == ids[0]:
            raise wandb.Error("previously created and deleted")
        return init(**given)

    monkeypatch.setattr(wandb, "init", choosy)
    upload = ["upload", str(tmp_path / "out"), "--mode", "offline"]
    assert main(upload) == 1
    assert "--again" in capsys.readouterr().err
    assert len(offline_runs(tmp_path)) == 2
    assert main([*upload, "--again", "--follow"]) == 0
    assert "3 runs copied" in capsys.readouterr().out
    assert len(set(ids)) == len(ids) == 7
