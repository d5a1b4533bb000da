"""What `dry_run=true` prints."""

from collections import Counter

from offrl.runs.jobs.packing import GB, Capacity, cut, device_bytes
from offrl.runs.stages import STAGES
from offrl.runs.stages.task import Task
from offrl.runs.stages.trial import TrialTask

_ROW = "{:<20}{:>7}{:>7}{:>7}{:>9}{:>12}{:>10}"


def describe_plan(
    trials: list[TrialTask], missing: list[Task], done: list[Task], capacity: Capacity
) -> str:
    settings = {(trial.name, trial.dataset.id, str(trial.learner.values)) for trial in trials}
    per_dataset = Counter((algo, dataset) for algo, dataset, _ in settings)
    most = {algo: count for (algo, _), count in reversed(per_dataset.most_common())}
    counts = [f"{algo} {most[algo]}" for algo in dict.fromkeys(trial.name for trial in trials)]
    lines = [f"Settings of each algorithm: {', '.join(counts)}"]
    lines.append(
        _ROW.format("stage", "done", "to do", "packs", "largest", "memory, GB", "disk, GB")
    )
    jobs = disk = too_large = 0
    for name, plural in STAGES.items():
        costs = {task: task.cost() for task in missing if task.stage == name}
        finished = sum(task.stage == name for task in done)
        if not costs and not finished:
            continue
        packs = [[costs[task] for task in pack] for pack in cut(list(costs), capacity)]
        size = sum(cost.disk for cost in costs.values())
        largest, memory = max(map(len, packs), default=0), max(map(device_bytes, packs), default=0)
        lines.append(
            _ROW.format(
                plural,
                finished,
                len(costs),
                len(packs),
                largest,
                f"{memory / GB:.2f}",
                f"{size / GB:.2f}",
            )
        )
        jobs, disk = jobs + len(packs), disk + size
        too_large += sum(not capacity.holds(pack) for pack in packs)
    lines.append(
        f"{jobs} packs, one job each. About {disk / GB:.2f} GB of disk, apart from checkpoints."
    )
    if too_large:
        lines.append(f"{too_large} tasks may not fit in memory even alone.")
    return "\n".join(lines)
