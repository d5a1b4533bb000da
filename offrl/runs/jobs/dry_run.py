"""What `dry_run=true` prints."""

from collections import Counter

from offrl.runs.jobs.packing import GB, Capacity, cut, device_bytes
from offrl.runs.stages import STAGES
from offrl.runs.stages.trial import TrialTask
from offrl.runs.survey import Survey

_ROW = "{:<20}{:>7}{:>7}{:>7}{:>9}{:>12}{:>10}{:>10}{:>9}"


def describe_plan(trials: list[TrialTask], survey: Survey, capacity: Capacity) -> str:
    settings = {(trial.name, trial.dataset.id, str(trial.learner.values)) for trial in trials}
    per_dataset = Counter((algo, dataset) for algo, dataset, _ in settings)
    most = {algo: count for (algo, _), count in reversed(per_dataset.most_common())}
    counts = [f"{algo} {most[algo]}" for algo in dict.fromkeys(trial.name for trial in trials)]
    lines = [f"Settings of each algorithm: {', '.join(counts)}"]
    unit = "GPU" if capacity.gpu_bytes else "core"
    lines.append(
        _ROW.format(
            "stage",
            "done",
            "to do",
            "packs",
            "largest",
            "memory, GB",
            "disk, GB",
            f"{unit}, h",
            "wall, h",
        )
    )
    jobs = disk = too_large = 0
    hours = wall = 0.0
    for name, plural in STAGES.items():
        costs = {task: task.cost() for task in survey.missing if task.stage == name}
        finished = sum(task.stage == name for task in survey.done)
        if not costs and not finished:
            continue
        packs = [[costs[task] for task in pack] for pack in cut(list(costs), capacity)]
        size = sum(cost.disk for cost in costs.values())
        largest, memory = max(map(len, packs), default=0), max(map(device_bytes, packs), default=0)
        times = [capacity.seconds(pack) / 3600 for pack in packs]
        hours, wall = hours + sum(times), wall + capacity.wall_seconds(times)
        lines.append(
            _ROW.format(
                plural,
                finished,
                len(costs),
                len(packs),
                largest,
                f"{memory / GB:.2f}",
                f"{size / GB:.2f}",
                f"{sum(times):,.2f}",
                f"{capacity.wall_seconds(times):,.2f}",
            )
        )
        jobs, disk = jobs + len(packs), disk + size
        too_large += sum(not capacity.holds(pack) for pack in packs)
    lines.append(
        f"{jobs} packs, one job each. About {disk / GB:.2f} GB of disk, apart from checkpoints."
    )
    lines += [
        f"About {hours:,.2f} {unit}-hours, and {wall:,.2f} hours with {capacity.slots} at a time.",
        f"That is the updates' operations on {capacity.processor}. It leaves out the queue, "
        "simulators, and estimators other than FQE.",
    ]
    if too_large:
        lines.append(f"{too_large} tasks may not fit in memory even alone.")
    return "\n".join(lines)
