"""Sweeps through a real SLURM: `make test-slurm`."""

import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from offrl import archive
from tests.helpers import (
    ROOT,
    command,
    fingerprint,
    results,
    start,
    switched,
    users_configs,
    wait_for,
)
from tests.runs.slurm_site import ARRAY_LIMIT, running_site
from tests.runs.test_upkeep import write_log

pytestmark = pytest.mark.slurm


@pytest.fixture(scope="module")
def site(request):
    with running_site(accounts=getattr(request, "param", False)) as running:
        yield running


with_accounts = pytest.mark.parametrize("site", [True], indirect=True, ids=["accounts"])
SMALL = ("cluster=slurm_v100", "cluster.cores=1", "cluster.memory_gb=4")


@pytest.fixture
def submit(site, tmp_path):
    sweeps = []

    def run(*arguments):
        sweeps.append(start(tmp_path, *SMALL, *arguments, env=site.environ))
        return sweeps[-1]

    yield run
    for sweep in sweeps:
        sweep.kill()
    site.run("scancel", "--user=root")
    wait_for(lambda: not site.jobs("PENDING,RUNNING,COMPLETING"))


def finish(sweep):
    return sweep.communicate(timeout=400)[0], sweep.returncode


def status(site, folder):
    line = [sys.executable, "-c", "from offrl.cli import main; main()", "status", folder / "out"]
    return subprocess.run(line, env=site.environ, capture_output=True, text=True).stdout


@pytest.fixture
def slow_trials(train, tmp_path):
    """Two trials with their data in the store, undisturbed results, and a slowed simulator."""
    switches, arguments = switched(tmp_path)
    arguments += [f"store={tmp_path / 'store'}", "seed=0,1", "steps=600", "evaluation.points=200"]
    assert train(*arguments, folder=tmp_path / "undisturbed")[0] == 0
    (switches / "slow").touch()
    (switches / "tally").touch()
    return switches, arguments


def wait_for_training(switches):
    wait_for(lambda: len((switches / "tally").read_text()) > 12)


def assert_saved_midway(folder):
    files = list(folder.glob("out/trials/*/checkpoint.safetensors"))
    assert [0 < archive.read_info(file, "checkpoint")["step"] < 600 for file in files] == [True] * 2


@pytest.mark.parametrize("site", [False, True], indirect=True)
def test_the_site_listens_on_loopback_only(site):
    sockets = [
        each for daemon in site.daemons for each in psutil.Process(daemon.pid).net_connections()
    ]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_sweep_of_three_stages_with_a_split_array_and_a_failing_trial(
    site, submit, train, tmp_path
):
    arguments = ["algo=dqn", "dataset=mixed", "algo.lr=1e-3,2e-3,3e-3,4e-3,1e38"]
    before = set(site.jobs("all"))
    output, code = finish(submit(*arguments, "cluster.pack_size=1"))
    assert code == 1, output
    assert "4 done, 1 failed" in output
    assert "diverged" in status(site, tmp_path)
    arrays = [job.split("_")[0] for job in set(site.jobs("all")) - before]
    assert sorted(map(arrays.count, set(arrays))) == [1, 1, 5 - ARRAY_LIMIT, ARRAY_LIMIT]
    train(*arguments, folder=tmp_path / "local")
    assert results(tmp_path).equals(results(tmp_path / "local"))


@pytest.mark.parametrize("event", ["pre-emption", "time limit"])
def test_a_requeued_job_ends_with_the_same_weights(site, submit, slow_trials, tmp_path, event):
    switches, arguments = slow_trials
    if event == "time limit":
        sweep = submit(*arguments, "cluster.minutes=2", "hydra.launcher.signal_delay_s=45")
        wait_for_training(switches)
        (job,) = site.jobs("RUNNING")
    else:
        sweep = submit(*arguments)
        wait_for_training(switches)
        (job,) = site.jobs("RUNNING")
        site.run("sbatch", "-p", "urgent", "--gres=gpu:v100:2", "-o", "/dev/null", "--wrap", "true")
    wait_for(lambda: job in site.jobs("PENDING"), 150)
    assert_saved_midway(tmp_path)
    assert "2 queued" in status(site, tmp_path)
    (switches / "slow").unlink()
    site.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    output, code = finish(sweep)
    assert code == 0, output
    assert "Restarts=1" in site.run("scontrol", "show", "job", job)
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "undisturbed")


@pytest.mark.parametrize("partition", ["graceful", "harsh"])
def test_a_job_that_is_pre_empted_and_not_requeued_is_submitted_again(
    site, submit, slow_trials, tmp_path, partition
):
    switches, arguments = slow_trials
    before, sweep = set(site.jobs("all")), submit(*arguments, f"cluster.partition={partition}")
    wait_for_training(switches)
    (job,) = site.jobs("RUNNING")
    site.run("sbatch", "-p", "urgent", "--gres=gpu:v100:2", "-o", "/dev/null", "--wrap", "true")
    wait_for(lambda: job in site.jobs("FAILED,PREEMPTED"))
    assert_saved_midway(tmp_path)
    (switches / "slow").unlink()
    output, code = finish(sweep)
    assert code == 0, output
    assert len(set(site.jobs("all")) - before) == 3
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "undisturbed")


@pytest.mark.parametrize("event", ["scancel", "ctrl-c"])
def test_a_cancelled_job_saves_and_stays_cancelled(site, submit, slow_trials, tmp_path, event):
    switches, arguments = slow_trials
    sweep = submit(*arguments)
    wait_for_training(switches)
    if event == "scancel":
        site.run("scancel", *site.jobs("RUNNING"))
    else:
        os.killpg(sweep.pid, signal.SIGINT)
    output, code = finish(sweep)
    assert code != 0
    assert "Repeat the command" in output
    assert "Traceback" not in output
    assert not site.jobs("PENDING,RUNNING")
    assert_saved_midway(tmp_path)
    (switches / "slow").unlink()
    assert finish(submit(*arguments))[1] == 0
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "undisturbed")


def test_after_the_shell_dies_queued_jobs_are_not_submitted_again(
    site, submit, slow_trials, tmp_path
):
    switches, arguments = slow_trials
    (switches / "slow").unlink()
    first = submit(*arguments, "cluster.partition=closed")
    (job,) = wait_for(lambda: site.jobs("PENDING"))
    os.killpg(first.pid, signal.SIGHUP)
    first.wait()
    before = set(site.jobs("all"))
    second = submit(*arguments, "seed=0,1,2")
    wait_for(lambda: "1 done, 0 running, 2 queued" in status(site, tmp_path))
    site.run("scontrol", "update", f"JobId={job}", "Partition=main")
    output, code = finish(second)
    assert code == 0, output
    assert "holds jobs back: PartitionDown" in output
    assert len(set(site.jobs("all")) - before) == 1


def test_a_killed_job_is_split_and_tried_again(site, submit, slow_trials, tmp_path):
    switches, arguments = slow_trials
    sweep = submit(*arguments)
    wait_for_training(switches)
    (switches / "crash").touch()
    wait_for(lambda: len(list(tmp_path.glob("out/jobs/*.state"))) == 2)
    (switches / "crash").unlink()
    (switches / "slow").unlink()
    output, code = finish(sweep)
    assert code == 0, output
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "undisturbed")


def test_classes_from_outside_run_in_jobs(submit, tmp_path):
    words = ("env=pendulum", "dataset=repeated", "algo=awac", "ope=[distance]")
    output, code = finish(submit("--config-dir", str(users_configs(tmp_path)), *words))
    assert code == 0, output
    assert results(tmp_path).distance.notna().all()


def test_a_wrong_gres_name_is_reported(submit):
    output, code = finish(submit("cluster.gres=gpu:V100:1"))
    assert code == 1
    assert "cluster.gres" in output
    assert "Traceback" not in output


def test_a_sweep_started_inside_another_job(site, slow_trials, tmp_path):
    switches, arguments = slow_trials
    (switches / "slow").unlink()
    line = shlex.join(
        [sys.executable, str(ROOT / "train.py"), *command(tmp_path, *SMALL, *arguments)[1:]]
    )
    habits = "SQUEUE_PARTITION=closed SBATCH_JOB_NAME=mine SBATCH_PARTITION=closed"
    outer = ["sbatch", "--wait", "--mem-per-cpu=500", "-o", tmp_path / "log", "--wrap"]
    line = f"srun env {habits} {line} cluster.partition=main"
    done = subprocess.run([*outer, line], env=site.environ, timeout=300)
    assert done.returncode == 0, (tmp_path / "log").read_text()
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "undisturbed")


def test_datasets_are_made_without_a_gpu_and_no_more_than_max_jobs_are_queued(site, submit):
    sweep = submit("seed=range(3)", "cluster.pack_size=1", "cluster.max_jobs=2", "device=auto")
    counts, gres = set(), {}
    while sweep.poll() is None:
        queue = site.run("squeue", "--noheader", "--array", "--format=%i,%b")
        counts.add(len(queue))
        gres |= dict(each.split(",") for each in queue)
        time.sleep(0.2)
    assert finish(sweep)[1] == 0
    assert max(counts) == 2
    assert ["v100" in each for each in gres.values()] == [True, False, True, True, True]


@with_accounts
def test_a_submit_limit_below_a_wave_and_a_rule_that_every_job_has_a_gpu(
    site, submit, train, tmp_path
):
    rules = ["MaxSubmitJobsPerUser=2", "MinTRESPerJob=gres/gpu=1"]
    site.run("sacctmgr", "-i", "modify", "qos", "normal", "set", *rules)
    arguments = ["seed=range(5)", "cluster.pack_size=1"]
    output, code = finish(submit(*arguments, "device=auto"))
    assert code == 0, output
    assert "limits submitted jobs" in output
    train(*arguments, folder=tmp_path / "local")
    assert fingerprint(tmp_path) == fingerprint(tmp_path / "local")
    assert "cluster.max_jobs=2" in doctor(site, tmp_path, "device=cpu")


def doctor(site, folder, *arguments):
    line = [sys.executable, "-c", "from offrl.cli import main; main()", "doctor", *SMALL]
    pipes = {"stdout": subprocess.PIPE, "text": True, "timeout": 200}
    return subprocess.run([*line, *arguments], env=site.environ, cwd=folder, **pipes).stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("cluster.gres=null", "ok    store  locks hold"),
        ("device=auto", "sees none there"),  # this site's cards are not real
        ("cluster.partition=brief", "Set cluster.minutes=30"),
        ("cluster.partition=closed", "takes no jobs"),
        ("cluster.gres=gpu:V100:1", "cluster.gres"),
    ],
)
def test_doctor_at_a_site(site, tmp_path, arguments, said):
    assert said in doctor(site, tmp_path, arguments)


def test_improve_runs_in_jobs(site, tmp_path):
    write_log(tmp_path / "log.csv", 300)
    line = [sys.executable, "-c", "from offrl.cli import main; main()", "improve", "log.csv"]
    before = set(site.jobs("all"))
    subprocess.run(
        [*line, *SMALL, "budget=smoke", "steps=20"], env=site.environ, cwd=tmp_path, timeout=400
    )
    assert (tmp_path / "runs/improve/decision.html").exists()
    assert len(set(site.jobs("all")) - before) >= 4


def test_a_node_whose_gpu_cannot_be_opened_is_named_and_avoided(site, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nif 'SLURM_JOB_ID' in os.environ:\n"
        "    from tests.pretend_gpu import pretend_gpu\n"
        "    (kept := pretend_gpu()).__enter__().lasting_error = 'CUDA error: device is busy'"
    )
    environ = site.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    output, code = finish(start(tmp_path, *SMALL, "device=auto", env=environ))
    assert code == 1  # since this site has no other
    assert "GPU 0 of node failed: CUDA error: device is busy. Later jobs avoid" in output
    assert "pip install" not in output
    assert not list(tmp_path.glob("out/failures/*"))
