"""Interruptions and failures on one machine."""

import os
import platform
import random
import resource
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
import torch

from offrl import OffrlError, archive
from offrl.cli.status import summary
from offrl.records.folder import OutFolder
from offrl.runs.jobs import devices
from offrl.runs.jobs.stopping import is_alive
from offrl.runs.stages.trial import TrialTask
from tests.helpers import fingerprint, results, start, switched, wait_for
from tests.pretend_gpu import pretend_gpu


def jobs_in(folder, phase):
    return [each for each in (folder / "out").glob("jobs/*.state") if f'"{phase}"' in read(each)]


def read(file):
    try:
        return file.read_text()
    except FileNotFoundError:
        return ""


def assert_no_corrupt_file(folder):
    for file in folder.rglob("*.safetensors"):
        archive.load(file, kind=None)


def test_ten_kills_change_no_result(train, tmp_path):
    arguments = [
        *("algo=discrete_crr,qrdqn", "dataset=mixed,replay", "seed=0,1", "dataset.seed=0,1"),
        *("dataset.transitions=2500", "steps=1500", "algo.quantiles=4", "evaluation.points=10"),
        "cluster.checkpoint_minutes=0.002",
    ]
    assert train(*arguments, folder=tmp_path / "unbroken")[0] == 0
    folder, moments, resumed = tmp_path / "killed", random.Random(0), set()
    for _ in range(10):
        earlier = set(folder.glob("out/jobs/*.state"))
        sweep = start(folder, *arguments)
        wait_for(lambda: set(jobs_in(folder, "running")) - earlier or sweep.poll() is not None)  # noqa: B023
        time.sleep(moments.uniform(0, 1.2))
        if sweep.poll() is None:
            os.killpg(sweep.pid, signal.SIGKILL)
        sweep.communicate()
        assert_no_corrupt_file(folder)
        resumed |= {file.parents[1].name for file in folder.rglob("checkpoint.safetensors")}
    assert train(*arguments, folder=folder)[0] == 0
    assert resumed, "no kill fell within training"
    assert fingerprint(folder) == fingerprint(tmp_path / "unbroken")
    assert not [*folder.rglob("checkpoint.safetensors"), *folder.glob("out/trials/*/.tmp*")]


@pytest.mark.parametrize("how", ["ctrl-c", "the sweep alone is killed"])
def test_a_stopped_sweep_saves_and_resumes_without_repeating_work(train, tmp_path, how):
    switches, arguments = switched(tmp_path)
    arguments += [f"store={tmp_path / 'store'}", "steps=400", "evaluation.points=100"]
    assert train(*arguments, folder=tmp_path / "unbroken")[0] == 0
    (switches / "slow").touch()
    (tally := switches / "tally").touch()
    sweep = start(tmp_path, *arguments)
    wait_for(lambda: len(tally.read_text()) > 20)
    assert "1 running" in summary(OutFolder(tmp_path / "out"))
    workers = psutil.Process(sweep.pid).children()
    if how == "ctrl-c":
        os.killpg(sweep.pid, signal.SIGINT)
    else:
        sweep.kill()
    output = sweep.communicate(timeout=60)[0]  # returns once the workers have gone too
    assert workers
    if how == "ctrl-c":
        assert sweep.returncode == 130
        assert "Traceback" not in output
    assert "0 running, 0 queued, 0 failed, 1 missing" in summary(OutFolder(tmp_path / "out"))

    (checkpoint,) = tmp_path.glob("out/trials/*/checkpoint.safetensors")
    evaluated = archive.read_info(checkpoint, "checkpoint")["recorded"]
    assert evaluated >= 3
    (switches / "slow").unlink()
    tally.write_text("")
    assert train(*arguments, "cluster.cores=1")[0] == 0
    assert len(tally.read_text()) == 2 * (100 - evaluated)
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "unbroken")


def test_a_checkpoint_that_lacks_a_part_is_not_taken_up(train, tmp_path):
    arguments = ["algo=dqn", "dataset=random", "cluster.cores=1"]
    assert train(*arguments)[0] == 0
    whole, (trial,) = fingerprint(tmp_path), tmp_path.glob("out/trials/*")
    for file in [*trial.glob("policy.*"), trial / "result.json"]:
        file.unlink()
    info = {"step": 8, "updates": 8, "recorded": 0}
    archive.save(trial / "checkpoint.safetensors", "checkpoint", {"totals": np.zeros(1)}, info)
    assert train(*arguments)[0] == 0
    assert fingerprint(tmp_path) == whole


def test_two_sweeps_build_a_shared_store_once(train, tmp_path):
    switches, arguments = switched(tmp_path)
    arguments += ["dataset.transitions=3000", "cluster.cores=1"]
    (tally := switches / "tally").touch()
    train(*arguments, folder=tmp_path / "alone")
    alone = len(tally.read_text())
    tally.write_text("")
    sweeps = [start(tmp_path / name, *arguments, f"store={tmp_path / 'store'}") for name in "ab"]
    assert [(sweep.communicate()[0], sweep.returncode)[1] for sweep in sweeps] == [0, 0]
    # The second sweep adds only its trial's two evaluations of two episodes.
    assert len(tally.read_text()) == alone + 4
    assert fingerprint(tmp_path / "a") == fingerprint(tmp_path / "b")


def test_failures_are_all_recorded_and_spoil_no_other_trial(train, tmp_path):
    switches, arguments = switched(tmp_path)
    arguments += ["algo=dqn", "+env.fault=none,raise", "algo.lr=0.001,1e38", "seed=0,1"]
    code, output = train(*arguments)
    assert code == 1
    assert "2 done, 6 failed" in output
    table = results(tmp_path)
    assert table.error.str.contains("diverged").sum() == 2
    broken = table.index[table["env.fault"] == "raise"]
    for trial in broken:
        record = OutFolder(tmp_path / "out").failure(trial).read_text()
        assert "RuntimeError: the pump is broken" in table.error[trial]
        assert "Traceback" in record
    assert "2 done, 0 running, 0 queued, 6 failed" in summary(OutFolder(tmp_path / "out"))

    # A passing fault is tried again by the same command.
    again = [*arguments[:4], "+env.fault=none", "seed=0,1,2"]
    (switches / "raise").touch()
    assert train(*again)[0] == 1
    assert "2 of 3 seeds" in (tmp_path / "out" / "report.html").read_text()
    (switches / "raise").unlink()
    assert train(*again)[0] == 0


def test_a_task_that_kills_its_worker_fails_alone(train, tmp_path):
    code, output = train("env=gymnasium", "env.id=tests.toys:Lottery-v0", "+env.fault=none,crash")
    assert code == 1
    assert "1 done, 1 failed" in output
    assert "killed twice" in output


def test_a_pack_that_runs_out_of_memory_is_split(
    train, tmp_path, monkeypatch, jobs_in_this_process
):
    arguments = ("seed=range(5)", "cluster.cores=1")
    train(*arguments, folder=tmp_path / "roomy")
    run, sizes = TrialTask.run, []

    def cramped(tasks, bench):
        sizes.append(len(tasks))
        if len(tasks) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        run(tasks, bench)

    monkeypatch.setattr(TrialTask, "run", cramped)
    assert train(*arguments)[0] == 0
    assert sizes == [5, 2, 3, 1, 2]
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "roomy")


def refuse_and_recover(folder, make_room, **options):
    arguments = ("dataset.transitions=6000", "behaviour.dqn.warm_up=5900", "seed=0,1")
    sweep = start(folder, *arguments, **options)
    output = sweep.communicate()[0]
    assert sweep.returncode == 1
    assert "Traceback" not in output
    assert "Free some space" in output
    assert_no_corrupt_file(folder)
    assert not list(folder.rglob(".tmp*"))
    make_room()
    assert "2 done" in start(folder, *arguments).communicate()[0]
    return output


def test_a_full_disk_gives_a_clear_error_and_no_corrupt_file(tmp_path):
    def mount(options):
        return subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path]).returncode

    if not psutil.LINUX or os.geteuid() or mount("size=400k"):
        # Without the right to mount a small disk, a limit on file size refuses the same writes.
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        assert "too large" in refuse_and_recover(tmp_path, lambda: None, preexec_fn=limit)
        return
    try:
        assert "No space left" in refuse_and_recover(tmp_path, lambda: mount("remount,size=50m"))
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_only_a_build_without_kernels_for_the_card_is_blamed():
    with pretend_gpu() as card:
        card.lasting_error = "CUDA error: no kernel image is available for execution on the device"
        with pytest.raises(OffrlError, match=r"no kernel image.*pip install.*cu126"):
            devices.open_gpu(0)
        card.lasting_error = "CUDA error: CUDA-capable device(s) is/are busy or unavailable"
        with pytest.raises(devices.DeviceLost, match=f"GPU 0 of {platform.node()} failed.*busy"):
            devices.open_gpu(0)


@pytest.mark.parametrize("launcher", ["basic", "submitit_local"])
def test_failures_are_counted_under_hydras_other_launchers(train, launcher):
    code, output = train("algo.lr=0.001,1e38,2e38", "cluster.cores=1", f"hydra/launcher={launcher}")
    assert code == 1
    assert "1 done, 2 failed" in output


@pytest.mark.parametrize(
    ("fault", "cause"), [("exit", "licence expired"), ("void", "reward of nan")]
)
def test_a_simulators_fault_is_named(train, fault, cause):
    code, output = train("env=gymnasium", "env.id=tests.toys:Lottery-v0", f"+env.fault={fault}")
    assert code == 1
    assert cause in output


@pytest.mark.parametrize("how", ["ctrl-c twice", "the sweep alone is killed"])
def test_a_hanging_simulator_does_not_outlive_its_sweep(tmp_path, how):
    switches, arguments = switched(tmp_path)
    (switches / "hang").touch()
    sweep = start(tmp_path, *arguments)
    wait_for((switches / "hanging").exists)
    workers = psutil.Process(sweep.pid).children(recursive=True)
    if how == "ctrl-c twice":
        os.killpg(sweep.pid, signal.SIGINT)
        wait_for(lambda: "Saving checkpoints" in sweep.stdout.readline())
        os.killpg(sweep.pid, signal.SIGINT)
    else:
        sweep.kill()
    sweep.communicate(timeout=60)
    wait_for(lambda: not any(map(is_alive, (each.pid for each in workers))), 30)
