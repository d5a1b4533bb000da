"""Each estimator's rank correlation and top pick, for the sweeps in the folders given.

Run: python experiments/selection/compare.py OUT...
"""

import sys
from pathlib import Path

import pandas as pd

from offrl.records.candidates import PROBLEM, estimator_names, with_truth
from offrl.records.folder import OutFolder
from offrl.records.table import load_results
from offrl.selection.quality import estimator_quality

sweeps = [load_results(OutFolder(Path(each))) for each in sys.argv[1:]]
estimates = pd.concat([with_truth(each.estimates, each.done) for each in sweeps], ignore_index=True)
names = estimator_names(estimates)
quality = estimator_quality(estimates)["mean"].unstack("estimator")
chosen = estimates[estimates.estimator == "selector"].groupby(PROBLEM, observed=True)

print("| Task | Policies | Selector used | " + " | ".join(names) + " | Random pick |")
print("|---|--:|---" + "|--:" * (len(names) + 1) + "|")
for key, row in [*quality.iterrows(), (None, quality.mean())]:
    cells = ["**Mean**", "", ""]
    if key:
        pool = chosen.get_group(key)
        used = "FQE" if "FQE" in pool.found.iloc[0].reason else "a model"
        cells = [f"{key[0]} `{key[1]}`", str(len(pool)), used]
    cells += [f"{row.rank_correlation[each]:.2f} / {row.top1_mean[each]:.2f}" for each in names]
    print("| " + " | ".join([*cells, f"{row.policy_mean['selector']:.2f}"]) + " |")
