"""The CUDA path: on a pretend card in `make test`, and on a real one in `make test-gpu`."""

import json
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import torch

from offrl.algos import ALGORITHMS
from offrl.algos.discrete.dqn import DQN
from offrl.cli import main
from offrl.files import content_hash
from offrl.nn import Adam
from offrl.records.estimate import read_estimates
from offrl.records.folder import OutFolder
from offrl.runs.config.app import CONF, App
from offrl.runs.jobs import run_job
from offrl.runs.jobs.waves import Wave
from offrl.runs.stages.workbench import Places
from offrl.runs.sweep import launcher_of, planned
from offrl.testing.contracts import captured_equals_eager, packs_of
from tests.faulty import RUINOUS_SEED
from tests.helpers import ENVIRON, results, settings, start
from tests.pretend_gpu import pretend_gpu


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_an_algorithm_keeps_its_graph_and_learns_what_it_does_on_a_cpu(gpu, algo):
    for packs in packs_of(ALGORITHMS[algo], **settings(algo, batch_size=32, target_period=8)):
        captured_equals_eager(packs)
        started, resumed, on_cpu = packs.new(device="cuda"), packs.new(device="cuda"), packs.new()
        started.advance()
        resumed.restore([started.state(member) for member in range(4)])
        for run in (resumed, on_cpu):
            run.train()
        obs = np.stack([packs.dataset(0).obs[:50]] * 4)
        ours, theirs = (run.learner.act_on_codes(obs) for run in (resumed, on_cpu))
        assert np.isclose(ours, theirs, atol=0.02).mean() > 0.95


def test_many_learning_rates_take_one_call_and_the_steps_of_torchs_own_adam(gpu):
    rates, start = torch.logspace(-3, -1, 9), torch.linspace(-1, 2, 45).view(9, 5)
    weight = torch.nn.Parameter(start.to("cuda"))
    ours = Adam([weight], rates[:, None].to("cuda"), weight_decay=0.1)
    rows = [torch.nn.Parameter(each.clone()) for each in start]
    groups = [{"params": [row], "lr": float(lr)} for row, lr in zip(rows, rates, strict=True)]
    theirs = torch.optim.AdamW(groups, weight_decay=0.1)
    for _ in range(5):
        ours.minimize(weight.sin())
        theirs.zero_grad()
        sum(row.sin().mean() for row in rows).backward()
        theirs.step()
    assert len(ours.calls) == 1
    assert torch.allclose(weight.cpu(), torch.stack(rows), atol=1e-6)


def write_log(file, kind):
    """With a category, a whole number, a mask where there are labels, and a late effect."""
    random, rows = np.random.default_rng(0), 2000
    action = random.integers(3, size=rows) if kind == "labels" else random.random(rows).round(3)
    table = {
        "episode": np.arange(rows) // 20,
        "obs_level": np.roll(action, 2) + random.normal(0, 0.05, rows),
        "obs_count": random.poisson(4, rows),
        "obs_site": random.choice(["north", "south", "east"], rows),
        "action": np.array(["off", "low", "high"])[action] if kind == "labels" else action,
        "reward": np.roll(action, 3) + random.normal(0, 0.1, rows),
        "truncated": np.arange(rows) % 20 == 19,
    }
    if kind == "labels":
        table |= {"allowed_off": True, "allowed_low": True, "allowed_high": action != 0}
    pd.DataFrame(table).to_csv(file, index=False)


LOG = "dataset=file dataset.path=log.csv dataset.history=2"
SWEEPS = {
    "cartpole": "dataset=mixed algo=discrete_crr seed=0,1",
    "grid": "env=lavagap dataset=noisy algo=dqn",
    "pendulum": "env=pendulum dataset=medium algo=plas,mopo,bremen",
    "labels": f"{LOG} algo=model_gradient",
    "amounts": f"{LOG} algo=model_gradient",
    "decisions": "dataset=file dataset.path=log.csv dataset.ends=each_row algo=iql",
}


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweep_through_every_stage_and_estimator(
    gpu, jobs_in_this_process, train, tmp_path, monkeypatch, caplog, name
):
    monkeypatch.chdir(tmp_path)
    write_log("log.csv", name)
    if name == "decisions":
        pd.read_csv("log.csv").iloc[:, 1:-1].to_csv("log.csv", index=False)
    words = [*SWEEPS[name].split(), "ope=[fqe,wis,model,distance,selector]"]
    code, output = train(*words, "evaluation.snapshots=0", "device=cuda")
    assert code == 0, output + "".join(map(read, tmp_path.glob("out/failures/*")))
    assert "runs without" not in caplog.text
    for file in tmp_path.glob("out/trials/*/result.json"):
        result = json.loads(read(file))
        assert (result["device"], result["captured"]) == ("cuda", "bremen" not in file.parent.name)
    assert len({key.estimator for key in read_estimates(OutFolder(tmp_path / "out"))}) == 5


def read(file):
    return file.read_text()


FAULTS = {
    "a tensor on the host": lambda value, calls: value + torch.ones(1),
    "numpy": lambda value, calls: value + value.detach().numpy().sum(),
    "item": lambda value, calls: value + value.sum().item(),
    "a copy from the host": lambda value, calls: value + torch.ones(1).to(value.device),
    "a list": lambda value, calls: value + torch.tensor([1.0], device=value.device),
    "a mask": lambda value, calls: value + value[value > 0].sum(),
    "a frozen number": lambda value, calls: value + calls,
}


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_the_pretend_gpu_notices_each_fault(fault):
    class Faulty(DQN):
        calls = 0

        def update(self, data):
            self.calls += 1
            value = super().update(data)["value"]
            return {"value": FAULTS[fault](value, self.calls) if fault else value}

    (packs,) = packs_of(Faulty)
    packs.trained()  # none is a fault on a CPU
    with pretend_gpu() as card:
        if fault in ("a tensor on the host", "numpy"):
            with pytest.raises((RuntimeError, TypeError), match="device"):
                packs.trained(device="cuda")
        else:
            assert packs.trained(device="cuda").captured == (card.replays > 10) == (not fault)


def test_a_lasting_cuda_error_in_one_member_spares_the_rest_of_its_pack(gpu, request, tmp_path):
    (file := tmp_path / "conf/algo/ruinous.yaml").parent.mkdir(parents=True)
    file.write_text(
        (CONF / "algo/dqn.yaml").read_text().replace("name: dqn", "target: tests.faulty:Ruinous")
    )
    if request.node.callspec.id == "pretend":
        (tmp_path / "sitecustomize.py").write_text(
            "from tests.pretend_gpu import pretend_gpu\n(kept := pretend_gpu()).__enter__()"
        )
    words = ["--config-dir", tmp_path / "conf", "algo=ruinous", "seed=range(5)", "device=cuda"]
    sweep = start(
        tmp_path,
        *map(str, words),
        env=ENVIRON | {"PYTHONPATH": f"{tmp_path}:{ENVIRON['PYTHONPATH']}"},
    )
    output = sweep.communicate()[0]
    assert "4 done, 1 failed" in output, output
    (failed,) = results(tmp_path).query("status == 'failed'").itertuples()
    assert failed.seed == RUINOUS_SEED
    assert "device-side assert" in failed.error


def test_doctor_checks_graphs(gpu, jobs_in_this_process, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["doctor"]) == 0
    assert "ok    graphs" in capsys.readouterr().out
    monkeypatch.setattr("offrl.training.capture._paced", lambda replay: lambda: None)
    assert main(["doctor", "cluster.gpu_memory_gb=999"]) == 1
    assert "device, graphs" in capsys.readouterr().err


@pytest.mark.parametrize(("gres", "device"), [("gpu:1", "auto"), ("null", "cpu")])
def test_a_job_without_a_gpu_of_its_own_takes_none(tmp_path, gres, device):
    app = App.open(run_job, ["cluster=slurm", f"cluster.gres={gres}", "budget=smoke"])
    (trial,) = planned(app)
    with closing(launcher_of(app)) as launcher:
        job = Wave([trial], launcher, Places(OutFolder(tmp_path), tmp_path))._freeze([trial], 1)
    assert json.loads(read(job.pack))["options"]["device"] == device


@pytest.mark.parametrize("name", ["pendulum", "labels"])
def test_tapes_change_no_model_policy_or_estimate(
    jobs_in_this_process, train, tmp_path, monkeypatch, caplog, name
):
    monkeypatch.chdir(tmp_path)
    write_log("log.csv", name)
    words = [*SWEEPS[name].split(), "ope=[fqe,wis,model,selector]", "evaluation.snapshots=0"]

    def files(least):
        monkeypatch.setattr("offrl.training.loop._WORTH_A_TAPE", least)
        folder = tmp_path / str(least)
        assert train(*words, folder=folder)[0] == 0
        found = [*folder.rglob("*.safetensors"), *folder.rglob("estimate.json")]
        return {file.relative_to(folder): content_hash(file) for file in found}

    assert files(least=0) == files(least=10**9)
    assert "runs without" not in caplog.text
