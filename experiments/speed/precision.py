"""Whether coarser products move returns and estimates by more than the seeds do.

Run: python experiments/speed/precision.py [OVERRIDE ...]
"""

import sys

import pandas as pd

import offrl

SWEEP = "env=pendulum dataset=replay algo=cql,iql,td3_bc algo.hidden=[256,256] seed=range(8)"
SIZES = "steps=6000 evaluation.points=1 evaluation.snapshots=0 estimators.fqe.hidden=[256,256]"

tables = {
    kind: offrl.train(
        *f"{SWEEP} {SIZES} ope=[fqe] cluster.precision={kind} out=runs/precision/{kind}".split(),
        *sys.argv[1:],
    ).results
    for kind in ("float32", "bfloat16", "float16")
}
found = pd.concat(tables, names=["precision"]).groupby(["algo", "precision"], sort=False)
print(found[["final_return", "fqe"]].agg(["mean", "std"]).sort_index().round(1))
