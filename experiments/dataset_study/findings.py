"""A sweep's measures, performance and correlations, each with the paper's in brackets.

Run: python experiments/dataset_study/findings.py OUT
"""

import sys
from pathlib import Path

import pandas as pd

from offrl.records.folder import OutFolder
from offrl.records.table import load_results
from offrl.report.statistics import seed_scores
from offrl.report.tables import published_performance

scores = seed_scores(load_results(OutFolder(Path(sys.argv[1]))).done)
algos, keys = list(scores.algo.unique()), ["env", "dataset"]
measures = ["dataset_return", "unique_state_actions", "tq", "saco"]
ours = scores.groupby(keys, sort=False)[measures].mean()
best, final = (
    scores.pivot_table(each, keys, "algo") for each in ("best_performance", "final_performance")
)
ours = ours.join(best)
theirs = pd.read_csv(Path(__file__).with_name("published.csv"), index_col=keys)
theirs = theirs.join(published_performance()["mean"].unstack()).loc[ours.index]


def table(header, rows):
    print("| " + " | ".join(header) + " |\n|---" + "|--:" * (len(header) - 1) + "|")
    print(*("| " + " | ".join(row) + " |" for row in rows), sep="\n", end="\n\n")


def both(key, column):
    form = ",.0f" if abs(theirs[column][key]) > 50 else ".2f"
    return f"{ours[column][key]:{form}} ({theirs[column][key]:{form}})"


short = [each.removeprefix("discrete_").upper() for each in algos]
for header, columns in [(["Return", "Unique pairs", "TQ", "SACo"], measures), (short, algos)]:
    table(
        ["Dataset", *header],
        [[" ".join(key), *(both(key, each) for each in columns)] for key in ours.index],
    )
rows = [
    [
        f"r with {name}",
        *(
            f"{ours[each].corr(ours[column]):.2f} ({theirs[each].corr(theirs[column]):.2f})"
            for each in algos
        ),
    ]
    for name, column in [("TQ", "tq"), ("SACo", "saco")]
]
rows.append(
    [
        "Mean, best of curve",
        *(f"{ours[each].mean():.2f} ({theirs[each].mean():.2f})" for each in algos),
    ]
)
rows.append(["Mean, final", *(f"{final[each].mean():.2f}" for each in algos)])
table(["", *short], rows)
