import json
import struct

import pandas as pd
from wandb.proto.wandb_internal_pb2 import Record

from offrl.cli import main
from offrl.cli.dashboard import workspace
from tests.helpers import ENVIRON, ROOT, results, start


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


def offline_runs(folder):
    runs = []
    for file in (folder / "out").glob("wandb/offline-run-*/*.wandb"):
        run = {"history": [], "summary": {}}
        for record in records(file):
            if record.HasField("run"):
                config = items(record.run.config.update)
                run |= {"id": record.run.run_id, "group": record.run.run_group, "config": config}
            elif record.HasField("history"):
                run["history"].append(items(record.history.item))
            elif record.HasField("summary"):
                run["summary"] |= items(record.summary.update)
            elif record.HasField("exit"):
                run["exit"] = record.exit.exit_code
        runs.append(run)
    return runs


def test_each_trial_is_one_whole_run_grouped_by_setting(train, tmp_path):
    arguments = ("algo=dqn", "algo.lr=0.001,0.01,1e38", "seed=0,1", "wandb.mode=offline")
    assert train(*arguments)[0] == train(*arguments)[0] == 1
    table, runs = results(tmp_path), offline_runs(tmp_path)
    assert sorted(run["id"] for run in runs) == sorted(table.index)
    groups = {(run["group"], run["config"]["algo"]["lr"]) for run in runs}
    assert len(groups) == len({group for group, _ in groups}) == 3
    for run in runs:
        row = table.loc[run["id"]]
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
