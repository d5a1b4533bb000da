import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from offrl import Box, Dataset, Discrete, archive
from offrl.algos import ALGORITHMS
from offrl.nn import Members
from offrl.runs.entry import CONF
from offrl.runs.stages.model import MODELS
from offrl.training.logged import LoggedData
from offrl.training.loop import Run
from offrl.training.settings import schema

ROOT = Path(__file__).parents[1]
ENVIRON = os.environ | {"PYTHONPATH": str(ROOT)}  # lets jobs import tests.toys


@cache
def config(*overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return OmegaConf.to_container(compose("config", list(overrides)), resolve=True)


def settings(algo, budget="smoke", **changes):
    """An algorithm's settings from its YAML. Changes that it has no key for are dropped."""
    values = config(f"algo={algo}", f"budget={budget}")["algo"]
    values = {
        key: changes.get(key, each) for key, each in values.items() if key not in ("name", "steps")
    }
    return schema(ALGORITHMS[algo].config())(**values).model_dump(mode="json")


def third_party(*path):
    """A file of the test data that is not ours to ship."""
    if not os.environ.get("OFFRL_TEST_DATA"):
        pytest.skip("needs third-party data: set OFFRL_TEST_DATA")
    return Path(os.environ["OFFRL_TEST_DATA"], *path).resolve()


def pretrain(agent, values, dataset, **source):
    """Train the cached models of an agent of one member, as their stage would."""
    for role, attribute in agent.pretrained:
        kind, product = MODELS[role]
        learner = kind.build([values[role]], dataset.spec, Members([0]))
        data = LoggedData([dataset], Members([0]), needs=learner.needs, **source)
        Run(learner, data, [values[role]["steps"]]).train()
        getattr(agent, attribute).load_state_dict(learner.get_submodule(product).state_dict())


def make_run(algo, values, datasets, seeds, marks, device="cpu", **source):
    members = Members(seeds, device)
    agent = ALGORITHMS[algo].build(values, datasets[0].spec, members)
    discounts = [each.get("discount", 0) for each in values]
    data = LoggedData(datasets, members, needs=agent.needs, discounts=discounts, **source)
    return Run(agent, data, marks)


def noise_dataset(kind, seed, steps=200):
    """Five observations and three actions, with episodes that end in both ways."""
    random = np.random.default_rng(seed)
    obs = random.normal(seed, 1 + seed, (steps + 1, 5)).astype(np.float32)
    ends = random.random((2, steps)) < 0.06
    if kind == "discrete":
        space, actions = Discrete((0, 1, 2)), random.integers(3, size=steps)
    else:
        space, actions = Box((-1, 0, -3), (1, 2, 3)), random.random((steps, 3))
    rewards = random.normal(size=steps)
    return Dataset.from_arrays(obs[:-1], actions, rewards, *ends, obs[1:], action_space=space)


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
