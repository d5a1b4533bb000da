import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from offrl import archive
from offrl.algos import ALGORITHMS
from offrl.nn import Members
from offrl.runs.config.app import CONF
from offrl.runs.horizon import with_horizon
from offrl.runs.stages.model import MODELS
from offrl.training.fit import new_run
from offrl.training.logged import Protocol
from offrl.training.settings import checked, declared

ROOT = Path(__file__).parents[1]
_PATH = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
ENVIRON = os.environ | {"PYTHONPATH": os.pathsep.join(_PATH)}  # lets jobs import tests.toys
NORMALIZED = Protocol(normalize_observations=True)
BY_KIND = {
    kind: [name for name in ALGORITHMS if ALGORITHMS[name].takes(kind)]
    for kind in ("discrete", "continuous")
}


@cache
def config(*overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return OmegaConf.to_container(compose("config", list(overrides)), resolve=True)


def settings(algo, budget="smoke", **changes):
    """An algorithm's settings from its YAML. Changes that it has no key for are dropped."""
    values = config(f"algo={algo}", f"budget={budget}")["algo"]
    kind, values = ALGORITHMS[algo].config(), with_horizon(values, 0)
    return checked(kind, {key: changes.get(key, values[key]) for key in declared(kind)})


def third_party(*path):
    """A file of the test data that is not ours to ship."""
    if not os.environ.get("OFFRL_TEST_DATA"):
        pytest.skip("needs third-party data: set OFFRL_TEST_DATA")
    return Path(os.environ["OFFRL_TEST_DATA"], *path).resolve()


def pretrain(agent, values, dataset, protocol):
    """Train the cached models of an agent of one member."""
    for key, attribute, _ in agent.pretrained:
        own = values[key]
        run = new_run(MODELS[key], [own], [dataset], Members([0]), [own["steps"]], protocol)
        run.train()
        kept = run.learner.get_submodule(run.learner.keeps)
        getattr(agent, attribute).load_state_dict(kept.state_dict())


def make_run(algo, values, datasets, seeds, marks, **options):
    return new_run(ALGORITHMS[algo], values, datasets, Members(seeds), marks, **options)


def command(folder, *arguments):
    places = [f"out={folder / 'out'}", f"store={folder / 'store'}", "budget=smoke", "device=cpu"]
    given = {each.partition("=")[0] for each in arguments}
    defaults = [each for each in places if each.partition("=")[0] not in given]
    return ["train", *arguments, *defaults]


def start(folder, *arguments, **options):
    """`offrl train` as a process of its own, in a process group of its own."""
    line = [sys.executable, ROOT / "train.py", *command(folder, *arguments)[1:]]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(line, **{"env": ENVIRON, "start_new_session": True, **pipes, **options})


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def results(folder):
    return pd.read_csv(folder / "out" / "results.csv", index_col="trial_id")


def fingerprint(folder):
    """Every trial's weights, metrics and returns."""
    return {
        trial.name: (
            {key: each.tobytes() for key, each in archive.load(file, "policy")[0].items()},
            (trial / "metrics.csv").read_text(),
            json.loads((trial / "result.json").read_text()),
        )
        for trial in (folder / "out" / "trials").iterdir()
        for file in [trial / "policy.safetensors"]
    }


def switched(folder):
    """Arguments for a toy task whose faults are files in the returned folder."""
    switches = folder / "switches"
    switches.mkdir()
    return switches, ["env=gymnasium", "env.id=tests.toys:Lottery-v0", f"+env.switches={switches}"]


def users_configs(folder):
    """A folder for --config-dir, with the classes of tests.outside."""
    files = {
        "dataset/repeated.yaml": "target: tests.outside:Repeated\ntimes: 2",
        "estimators/leftward.yaml": "target: tests.outside:Leftward\nscale: 1\n"
        "clone: ${estimators.density}",
        "algo/awac.yaml": (ROOT / "examples/conf/algo/awac.yaml").read_text(),
    }
    for name, text in files.items():
        (file := folder / "conf" / name).parent.mkdir(parents=True)
        file.write_text(text)
    return folder / "conf"
