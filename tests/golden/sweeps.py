"""Small sweeps through every stage, algorithm, scheme and estimator.

They use only documented commands, so that any release can run them. From a release's checkout,

    PYTHONPATH=. python THIS_FILE FOLDER

fills FOLDER, and packs it with what that release made of it into FOLDER.tar.xz.
"""

import contextlib
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import offrl
from offrl.cli import main

SMALL = "budget=smoke device=cpu store=store evaluation.snapshots=0 algo.hidden=[8]"
ESTIMATES = "ope=[fqe,wis,model,distance,selector]"
SWEEPS = {
    "labels": "dataset=file dataset.path=labels.csv "
    "algo=discrete_bc,bve,mce,dqn,qrdqn,rem,discrete_bcq,discrete_cql,discrete_crr",
    "amounts": "dataset=file dataset.path=amounts.safetensors "
    "algo=bc,bcq,plas,cql,crr,bremen,mopo,iql,td3_bc",
    "cartpole": "dataset=random,mixed,replay,noisy,expert,low algo=discrete_bc",
    "estimated": f"dataset=mixed algo=dqn,discrete_bc {ESTIMATES} evaluation.snapshots=1",
    "pendulum": f"env=pendulum dataset=medium algo=plas {ESTIMATES} evaluation.final_episodes=3",
    "supplied": "dataset=noisy algo=dqn behaviour.policies=[player.safetensors]",
}


def arguments(name):
    words = f"{SMALL} {SWEEPS[name]} out={name}".split()
    return list({word.partition("=")[0]: word for word in words}.values())


def write_logs():
    random = np.random.default_rng(0)
    obs = random.normal(20, 3, (121, 2)).round(2)
    rewards, ends = random.normal(0, 50, 120).round(2), np.arange(120) % 10 == 9
    table = {"obs_room": obs[:-1, 0], "obs_outside": obs[:-1, 1], "reward": rewards}
    table |= {"action": random.choice(["off", "low", "high"], 120), "terminated": ends}
    pd.DataFrame(table).to_csv("labels.csv", index=False)
    amounts, box = random.uniform(0, 100, (120, 2)), offrl.Box((0, 0), (100, 100))
    data = offrl.Dataset.from_arrays(
        obs[:-1], amounts, rewards, np.zeros(120), ends, obs[1:], action_space=box
    )
    offrl.save_dataset(data, "amounts.safetensors")


def run_sweeps(*more):
    for name in SWEEPS:
        if name == "supplied" and not Path("player.safetensors").exists():
            shutil.copy(next(Path().glob("estimated/trials/dqn-*/policy.*")), "player.safetensors")
        assert main(["train", *arguments(name), *more]) == 0


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(list(words)) == 0
    return output.getvalue()


def actions(file):
    policy = offrl.load_policy(file)
    obs = np.random.default_rng(0).normal(0, 15, (12, policy.spec.obs_dim))
    return policy.act(obs, deterministic=True).tolist()


def contents(file):
    data = offrl.load_dataset(file)
    names = ["obs", "next_obs", "actions", "rewards", "terminated", "truncated", "episode_ends"]
    sums = {name: float(getattr(data, name).sum(dtype=float)) for name in names}
    return sums | {"spec": data.spec.to_json(), "measures": data.measures}


def observed():
    """What the installed offrl makes of the files in the working folder."""
    policies = [*Path().glob("*/trials/*/policy.*"), *Path().glob("store/behaviour/*/policies/*")]
    datasets = [Path("amounts.safetensors"), *Path().glob("store/dataset/*/*.safetensors")]
    return {
        "actions": {str(file): actions(file) for file in policies},
        "datasets": {str(file): contents(file) for file in datasets},
        "rankings": {
            name: json.loads(printed("select", name, "--json", "store=store", "device=cpu"))
            for name in ("estimated", "pendulum")
        },
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    with contextlib.chdir(folder):
        write_logs()
        run_sweeps()
        Path("observed.json").write_text(json.dumps(observed()))
    for file in [*folder.glob("*/report.html"), *folder.rglob(".lock")]:
        file.unlink()
    shutil.make_archive(str(folder), "xztar", folder)
