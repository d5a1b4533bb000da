"""Folders that are damaged, moved, added to and cleaned."""

import errno
import fcntl
import json
import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import offrl
from offrl.cli import main
from offrl.files import read_json
from offrl.records.folder import OutFolder
from tests.helpers import fingerprint, start, switched, wait_for


def spoil(path, how):
    if how == "damage":
        path.write_bytes(path.read_bytes()[:-3] + b"xyz")
    else:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def contents(folder):
    kept = (file for file in folder.rglob("*") if file.suffix in (".safetensors", ".json", ".csv"))
    return {file: file.read_bytes() for file in kept if file.parent.name not in ("plans", "jobs")}


def test_what_is_damaged_or_deleted_is_made_again(train, tmp_path, jobs_in_this_process):
    arguments = ("algo=dqn", "seed=0,1", "dataset=replay,expert", "ope=[distance]")
    assert train(*arguments)[0] == 0
    whole = contents(tmp_path)
    for how, patterns in [
        ("damage", ["out/trials/*/policy.safetensors"]),
        ("damage", ["out/trials/*/result.json"]),
        ("damage", ["out/estimates/*/estimate.json"]),
        ("delete", ["out/trials/*/policy.safetensors"]),
        ("delete", ["out/trials/*/snapshots"]),
        ("delete", ["out/trials/*"]),
        ("delete", ["out/datasets"]),
        ("damage", ["out/trials/*/policy.*", "store/dataset/*-[re][ex]*/dataset.*"]),
        (
            "damage",
            ["out/trials/*/policy.*", "store/dataset/*/dataset.*", "store/*/*/policies/1.*"],
        ),
    ]:
        for pattern in patterns:
            for path in sorted(tmp_path.glob(pattern))[: 1 if len(patterns) == 1 else None]:
                spoil(path, how)
        code, output = train(*arguments)
        assert code == 0, output
        assert contents(tmp_path) == whole, patterns


def write_log(file, rows):
    random = np.random.default_rng(0)
    table = {"obs_x": random.random(rows), "action": random.integers(2, size=rows)}
    table |= {"reward": random.random(rows), "truncated": np.arange(rows) % 10 == 9}
    pd.DataFrame(table).to_csv(file, index=False)
    return "dataset=file", f"dataset.path={file}", "algo=dqn", "evaluation.snapshots=0"


def test_a_moved_folder_is_selected_from_and_then_only_read(train, tmp_path, jobs_in_this_process):
    (old := tmp_path / "old").mkdir()
    assert train(*write_log(old / "log.csv", 300), "seed=0,1", folder=old)[0] == 0
    new = old.rename(tmp_path / "new")
    shutil.rmtree(new / "store" / "dataset")  # so that the log must be found too
    (ranking,) = offrl.select(new / "out")
    assert not old.exists()
    assert Path(ranking.recommendation.policy).is_relative_to(new)

    last = new.rename(tmp_path / "last")
    times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    (again,) = offrl.select(last / "out")
    assert [each.value for each in again.candidates] == [each.value for each in ranking.candidates]
    assert times == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    gone = next(each.trial_id for each in again.candidates if each.algo == "dqn")
    shutil.rmtree(OutFolder(last / "out").trial(gone))
    assert gone not in [each.trial_id for each in offrl.select(last / "out")[0].candidates]


def test_rankings_of_a_growing_log_are_named_by_date_and_the_newest_is_first(
    train, tmp_path, jobs_in_this_process
):
    for rows, day in [(200, "2026-03-01 09:00"), (300, "2026-04-01 10:30")]:
        arguments = write_log(tmp_path / "sales.csv", rows)
        os.utime(tmp_path / "sales.csv", (pd.Timestamp(day).to_pydatetime().timestamp(),) * 2)
        assert train(*arguments)[0] == 0
    assert [each.dataset for each in offrl.select(tmp_path / "out")] == [
        "file (sales.csv of 2026-04-01 10:30)",
        "file (sales.csv of 2026-03-01 09:00)",
    ]


def stored(folder):
    return {each.name for each in folder.glob("store/[bdm]*/*")}


def test_clean_deletes_only_what_no_kept_sweep_needs(train, tmp_path, capsys, jobs_in_this_process):
    store, kept = tmp_path / "store", ("dataset=mixed", "ope=[model]", "algo=dqn")
    assert train(*kept, f"store={store}", folder=tmp_path / "kept")[0] == 0
    needed = stored(tmp_path)
    assert train("dataset.seed=1", f"store={store}", folder=tmp_path / "other")[0] == 0
    (store / "dataset" / "my-notes").mkdir()
    everything, keep = stored(tmp_path), ["--keep", str(tmp_path / "kept" / "out")]

    assert main(["clean", str(store), "--yes"]) == 0  # both sweeps are still there
    assert main(["clean", str(store), "--keep", str(tmp_path / "typo"), "--yes"]) == 1
    assert main(["clean", str(tmp_path), "--yes"]) == 1
    capsys.readouterr()
    assert main(["clean", str(store), *keep]) == 0
    listed = capsys.readouterr().out
    assert {name for name in everything if name in listed} == everything - needed - {"my-notes"}
    assert stored(tmp_path) == everything
    assert main(["clean", str(store), *keep, "--yes"]) == 0
    assert stored(tmp_path) == needed | {"my-notes"}


def test_clean_spares_a_running_sweep_that_was_not_named(train, tmp_path):
    switches, arguments = switched(tmp_path)
    assert train(f"store={tmp_path / 'store'}", folder=tmp_path / "kept")[0] == 0
    assert train(*arguments, f"store={tmp_path / 'store'}", folder=tmp_path / "calm")[0] == 0
    before = stored(tmp_path)
    (switches / "slow").touch()
    sweep = start(tmp_path, *arguments)
    wait_for(lambda: any(tmp_path.glob("out/jobs/*.state")))
    assert (
        main(["clean", str(tmp_path / "store"), "--keep", str(tmp_path / "kept/out"), "--yes"]) == 0
    )
    assert stored(tmp_path) == before
    (switches / "slow").unlink()
    assert (sweep.communicate()[0], sweep.returncode)[1] == 0
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "calm")


def test_a_file_system_without_locks_is_refused_before_any_work(train, tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    code, output = train()
    assert code == 1
    assert "no working locks" in output
    assert not stored(tmp_path)


def test_a_stale_nfs_handle_is_read_again(monkeypatch):
    answers = [OSError(errno.ESTALE, "Stale file handle")] * 2 + [json.dumps([7])]
    monkeypatch.setattr(Path, "read_bytes", mock.Mock(side_effect=answers))
    assert read_json(Path("state")) == [7]


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ([], 0, "ok    store  locks hold"),
        (["store=/proc/nowhere"], 1, "Cannot write /proc/nowhere"),
        (["wandb.mode=online"], 1, "wandb.mode=offline"),
    ],
)
def test_doctor(tmp_path, monkeypatch, capsys, words, code, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))  # where wandb would find a key
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    assert main(["doctor", "device=cpu", *words]) == code
    assert said in capsys.readouterr().out
    assert not [each for each in tmp_path.glob("runs/**/*") if each.is_file()]
