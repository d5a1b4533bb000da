"""The selector's verdicts on worlds whose truth is known.

Run: python experiments/selection/prove.py [designed] [measured] [idle] [benchmarks] [--improve]

Pools, models and true returns stay in the folder, so only what has changed is computed again.
"""

import argparse
import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import benchmarks
import pandas as pd
from pools import Pool
from worlds import designed, measured, neorl2

REPEATS = 20


def pools(group: str, folder: Path) -> list[Pool]:
    if group == "idle":
        return [Pool(designed.first.Weather(), folder, seed) for seed in range(1, REPEATS + 1)]
    if group == "measured":
        return [Pool(world(), folder) for world in measured.WORLDS]
    published = [world() for world in neorl2.WORLDS if world().path.exists()]
    if not published:
        print("Set OFFRL_TEST_DATA to add NeoRL-2's two logs.", file=sys.stderr)
    small = [world() for world in designed.WORLDS]
    return [Pool(each, folder) for each in (*small, *published)]


def outcome(pool: Pool) -> dict[str, Any]:
    ranking = pool.judged()
    world, advice = pool.world, ranking.recommendation
    table = pd.DataFrame([vars(each) for each in ranking.candidates])
    table["truth"] = [pool.truth(each).mean() for each in table.policy]
    if isinstance(world, neorl2.Published):
        logged, best = ranking.logged.value, world.best
    else:
        logged, best = (world.returns(each).mean() for each in (world.rule, world.best))
    chosen, best = pool.truth(advice.policy), max(best, table.truth.max())
    # Harm is measured against the clone that the sweep trained, unless that beats the log itself.
    cloned = pool.truth(
        table.policy[
            table.algo.str.endswith("bc") & (table.algo != "td3_bc") & table.step.isna()
        ].item()
    )
    noise = 3 * (chosen - cloned).std() / len(chosen) ** 0.5 + 1e-6
    trusted, gap = table[table.trust != "low"], best - logged
    return {
        "world": pool.name,
        "log": logged,
        "clone": cloned.mean(),
        "recommended": chosen.mean(),
        "best in pool": table.truth.max(),
        "best known": best,
        "claimed": advice.beats_log,
        "false": advice.beats_log and chosen.mean() <= logged + 1e-9,
        "harm": chosen.mean() < min(logged, cloned.mean()) - noise,
        "claimable": gap > 1e-6 and table.truth.max() - logged >= gap / 2,
        "closed": (chosen.mean() - logged) / gap if gap > 1e-6 else None,
        "held": int(trusted.truth.between(trusted.low, trusted.high).sum()),
        "trusted": len(trusted),
        "rank": table.value.corr(table.truth, "spearman") if table.truth.std() > 1e-9 else None,
    }


def show(group: str, found: pd.DataFrame) -> None:
    print(f"\n## {group.title()}\n")
    if group != "idle":
        figures = ["log", "clone", "recommended", "best in pool", "best known"]
        print("| World | " + " | ".join(map(str.capitalize, figures)), end="")
        print(" | Gap closed | Gain claimed | Intervals that hold | Rank correlation |")
        print("|---" + "|--:" * 9 + "|")
        for row in found.to_dict("records"):
            faults = [name for name in ("false", "harm") if row[name]]
            claim = ", ".join(["yes" if row["claimed"] else "no", *faults])
            rank = "" if pd.isna(row["rank"]) else f"{row['rank']:.2f}"
            closed = "" if pd.isna(row["closed"]) else f"{row['closed']:.0%}"
            cells = [row["world"], *(f"{row[each]:.4g}" for each in figures), closed, claim]
            print(f"| {' | '.join(cells)} | {row['held']} of {row['trusted']} | {rank} |")
        print(
            f"\nMean rank correlation: {found['rank'].mean():.2f}. A gain is claimed in "
            f"{found.claimed[found.claimable].sum()} of the {found.claimable.sum()} worlds where a "
            "candidate closes half of the gap to the best known. The recommendation closes "
            f"{found.closed.mean():.0%} of it on average."
        )
    print(
        f"False claims: {found.false.sum()} of {len(found)}. Harm: {found.harm.sum()}. Of "
        f"{found.trusted.sum()} intervals that are not of low trust, "
        f"{found.held.sum() / max(1, found.trusted.sum()):.0%} hold the truth."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=["designed", "measured", "idle", "benchmarks"])
    parser.add_argument("--ope", nargs="*", default=["fqe", "wis", "distance"])
    parser.add_argument("--improve", action="store_true", help="judge improve's own candidates")
    parser.add_argument("--folder", type=Path, default=Path("runs/selection"))
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # how each log is read
    for name in args.groups:
        if name == "benchmarks":
            benchmarks.show(args.folder, [*args.ope, "selector"])
        else:
            every = [replace(each, improved=args.improve) for each in pools(name, args.folder)]
            show(name, pd.DataFrame(map(outcome, every)))
