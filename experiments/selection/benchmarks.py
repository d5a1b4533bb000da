"""Pools of nine algorithms on the papers' tasks, and how well each estimator ranks them."""

import os
from pathlib import Path

import pandas as pd

import offrl
from offrl.records.candidates import estimator_names, with_truth
from offrl.records.folder import OutFolder
from offrl.records.table import load_results
from offrl.selection.quality import estimator_quality

DISCRETE = "algo=discrete_bc,bve,mce,dqn,qrdqn,rem,discrete_bcq,discrete_cql,discrete_crr"
CONTINUOUS = "algo=bc,bcq,plas,cql,crr,bremen,mopo,iql,td3_bc form=paper"
ACTORS = Path(os.environ.get("OFFRL_TEST_DATA", ""), "policies")
SWEEPS = {
    "cartpole": f"{DISCRETE} env=cartpole dataset=random,replay,expert",
    "pendulum": f"{CONTINUOUS} env=pendulum dataset=replay",
    "mountaincar": f"{DISCRETE} env=mountaincar dataset=noisy",
    "acrobot": f"{DISCRETE} env=gymnasium env.id=Acrobot-v1 dataset=mixed",
    "minigrid": f"{DISCRETE} env=lavagap,dynamic_obstacles dataset=replay dataset.seed=42 "
    "time_limits=terminal",
    "ib": f"{CONTINUOUS} env=ib dataset=medium",
    "hopper": f"{CONTINUOUS} env=hopper dataset=medium behaviour.steps=30000 "
    "dataset.transitions=30000 "
    f"behaviour.policies=[{ACTORS}/sac_Hopper.npz,{ACTORS}/tqc_Hopper.npz]",
}


def estimates(name: str, folder: Path, ope: list[str]) -> pd.DataFrame:
    words = [*SWEEPS[name].split(), "dataset.expert=last"]
    sweep = offrl.train(*words, out=folder / name, store=folder / "store", ope=ope)
    found = load_results(OutFolder(sweep.out))
    return with_truth(found.estimates, found.done)


def show(folder: Path, ope: list[str]) -> None:
    sweeps = [name for name in SWEEPS if name != "hopper" or ACTORS.exists()]
    found = pd.concat([estimates(name, folder, ope) for name in sweeps], ignore_index=True)
    names, quality = estimator_names(found), estimator_quality(found)["mean"].unstack("estimator")
    print("\n## Benchmarks\n\n| Task | " + " | ".join(names) + " | Random pick |")
    print("|---" + "|--:" * (len(names) + 1) + "|")
    for key, row in [*quality.iterrows(), (None, quality.mean())]:
        cells = [f"{row.rank_correlation[each]:.2f} / {row.top1_mean[each]:.2f}" for each in names]
        task = f"{key[0]} `{key[1]}`" if key else "**Mean**"
        print("| " + " | ".join([task, *cells, f"{row.policy_mean['selector']:.2f}"]) + " |")
