import pytest
import torch

from offrl.runs.config.app import App
from offrl.runs.config.grid import expand
from offrl.runs.jobs import run_job
from offrl.runs.jobs.packing import GB, Capacity, cut
from offrl.runs.plan import Planner


@pytest.mark.parametrize(
    ("arguments", "trials"),
    [
        ("sweep=dataset_study env=cartpole seed=0", 225),
        ("sweep=quickstart algo=rem", 20),
        ("sweep=table5_cql env=pendulum", 48),
        ("sweep=table5 algo=bcq,iql env=pendulum seed=0", 5),
        ("sweep=table6 env=hopper dataset=low", 63),
        ("sweep=neorl env=finance algo=bc", 18),
        ("algo=dqn,discrete_cql algo.penalty_weight=0.1,1,1.0", 3),
        ("algo=glob(discrete_*) algo.hidden=[8],[8,8] seed=range(3)", 24),
        ("dataset=noisy,expert dataset.epsilon=0.1,0.2", 3),
    ],
)
def test_dry_run_counts(train, tmp_path, arguments, trials):
    code, output = train(*arguments.split(), "dry_run=true")
    assert code == 0
    assert output.startswith(f"{trials} trials")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algo=dqnn", "Did you mean 'dqn'?"),
        ("algo=dqn,remm", "Did you mean 'rem'?"),
        ("sweep=quikstart", "Did you mean 'quickstart'?"),
        ("algo=cql", "Use algo=discrete_cql"),
        ("env=pendulum algo=discrete_bc", "Use algo=bc"),
        ("env=pendulum algo=dqn", "continuous actions. Use one of: bc, bcq"),
        ("env=pendulum algo=mopo algo.dynamics.elites=9", "elites"),
        ("env=pendulum algo=bc behaviour.policies=nowhere.npz", "Cannot read"),
        ("ope=[fqe,wiz]", "Unknown estimator 'wiz'. Did you mean 'wis'?"),
        ("cluster.partition=gpu", "Add cluster=slurm"),
        ("estimators.rollouts=4,8", "cannot be swept"),
        ("algo.steps=5", "Unknown setting 'algo.steps'"),
        ("dataset=file dataset.path=log.csv dataset.transitions=5", "Unknown setting"),
        ("env=hopper budget=laptop", "Use algo=cql"),
        ("sead=1", "Did you mean 'seed'?"),
        ("algo.learning_rate=1", "algo.lr"),
        ("algo=dqn algo.penalty_weight=1", "Unknown setting 'algo.penalty_weight'"),
        ("+algo.speed=1", "Unknown setting 'algo.speed'"),
        ("cluster.core=1", "Did you mean 'cluster.cores'?"),
        ("algo.lr=-1", "algo.lr=-1 is not valid: it should be greater than 0"),
        ("algo.discount=0.9,1.5", "algo.discount=1.5 is not valid"),
        ("algo.lr=nan", "finite"),
        ("env=gymnasium env.id=Pendulum-v1 algo=bc +env.g=inf", "env.g=inf"),
        ("steps=0", "steps=0 is not valid"),
        ("seed=one", "seed=one is not valid"),
        ("device=gpu", "'auto', 'cpu' or 'cuda'"),
        ("time_limits=never", "'bootstrap' or 'terminal'"),
        ("env=gymnasium", "env.id needs a value"),
        ("env=gymnasium env.id=Nowhere-v0", "Nowhere"),
        ("env=none", "dataset=file"),
        ("dataset=file dataset.path=nowhere", "nowhere"),
        ("dataset=[random,expert]", "dataset"),
        ("sweep=quickstart,dataset_study", "cannot be swept"),
        ("seed=range(1000000000)", "at most"),
        ("seed 1", "Write key=value"),
        ("behaviour.steps=10", "Raise behaviour.steps"),
        pytest.param(
            "device=cuda",
            "Use device=cpu",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="needs no GPU"),
        ),
    ],
)
def test_bad_input_gives_one_message_before_any_work(train, tmp_path, arguments, message):
    code, output = train(*arguments.split())
    assert code == 1
    assert message in output
    assert output.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_packs_fit_memory_and_count_shared_data_once():
    words = ["dataset.transitions=50000000", "dataset.seed=0,1"]
    app = App.open(run_job, [*words, "seed=range(8)", "algo.hidden=[8],[9]"])
    tasks = list(Planner().trials(expand(app)))
    one = tasks[0].dataset.bytes
    # Room for one dataset and a half, beside the CUDA context.
    packs = cut(tasks, Capacity(GB, (GB + 1.5 * one) / 0.9, largest_pack=None))
    assert [len(pack) for pack in packs] == [8] * 4
    assert all(len({(task.dataset, str(task.learner)) for task in pack}) == 1 for pack in packs)


def test_table5_has_the_papers_settings(train):
    assert (
        "bcq 4, plas 5, cql 16, crr 4, bremen 4, mopo 16, bc 1"
        in train("sweep=table5", "dry_run=true")[1]
    )


@pytest.mark.parametrize(("sweep", "trials"), [("dataset_study", 5500), ("neorl", 7650)])
def test_both_papers_sweeps_are_planned_to_fit_a_v100(train, sweep, trials):
    code, output = train(
        f"sweep={sweep}", "budget=paper", "cluster=slurm_v100", "device=auto", "dry_run=true"
    )
    assert code == 0
    assert output.startswith(f"{trials} trials")
    assert "may not fit" not in output
    rows = [line.replace(",", "").split() for line in output.splitlines()[3:-3]]
    assert 1 < max(float(row[-4]) for row in rows) < 15
    ((hours, wall),) = [map(float, row[-2:]) for row in rows if row[0] == "trials"]
    assert hours / 16 <= wall < 1.15 * hours / 16  # no pack keeps the other GPUs waiting


def test_a_task_that_cannot_fit_is_named_in_the_plan(train):
    assert (
        "may not fit"
        in train("cluster=slurm", "device=auto", "cluster.gpu_memory_gb=1", "dry_run=true")[1]
    )


def test_a_users_file_in_the_way_is_not_replaced(train, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert "Choose another out=" in train(f"out={tmp_path}")[1]
    assert (tmp_path / "results.csv").read_text() == "mine"
