"""`offrl status`: where each trial of a sweep stands."""

from argparse import Namespace
from collections import Counter
from contextlib import suppress

from offrl.errors import OffrlError
from offrl.records.folder import OutFolder
from offrl.records.plan import planned_trials
from offrl.runs.jobs import squeue
from offrl.runs.jobs.jobfile import JobFile

STATES = ("done", "running", "queued", "failed", "missing")
_SHOWN = 10


def _in_jobs(out: OutFolder) -> dict[str, tuple[str, str, float]]:
    """For each task that a live job holds: its stage, running or queued, and the job's progress."""
    states = {job: job.state() for job in JobFile.all(out)}
    queue = {}
    if any(state.slurm for state in states.values()):
        with suppress(OffrlError):  # away from the cluster, the locks still show what runs
            queue = squeue.queue()
    tasks: dict[str, tuple[str, str, float]] = {}
    for job, state in states.items():
        entry = queue.get(tuple(state.slurm))
        running = job.is_claimed() or (entry and entry.state == "RUNNING")
        if running or (entry and entry.live):
            where = (job.stage, "running" if running else "queued", state.progress)
            tasks |= dict.fromkeys(state.tasks, where)
    return tasks


def summary(out: OutFolder) -> str:
    planned, in_jobs = planned_trials(out).values(), _in_jobs(out)
    trials: dict[str, list[str]] = {state: [] for state in STATES}
    for trial in planned:
        if (found := out.status(trial.id)) == "done":
            trials["done"].append(trial.id)
        elif found == "failed":
            trials["failed"].append(f"{trial.id}: {out.failure_message(trial.id)}")
        elif trial.id in in_jobs:
            _, state, progress = in_jobs[trial.id]
            trials[state].append(f"{trial.id}: its pack is at {progress:.0%}")
        else:
            trials["missing"].append(trial.id)
    counts = ", ".join(f"{len(trials[state])} {state}" for state in STATES)
    lines = [f"{len(planned)} trials: {counts}"]
    others = Counter((stage, state) for stage, state, _ in in_jobs.values() if stage != "trial")
    lines += [f"{count} {stage} tasks are {state}." for (stage, state), count in others.items()]
    for state in STATES[1:]:
        if names := trials[state]:
            more = [f"and {len(names) - _SHOWN} more"] * (len(names) > _SHOWN)
            lines += [f"{state.capitalize()}:", *(f"  {each}" for each in names[:_SHOWN] + more)]
    if trials["failed"]:
        lines.append(f"Tracebacks are in {out.path / 'failures'}.")
    return "\n".join(lines)


def status(args: Namespace) -> None:
    print(summary(OutFolder(args.out)))
