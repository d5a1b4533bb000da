"""A sweep from start to end: plan it, check it, run its waves, and report."""

import json
import math
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import TextIO, cast

import torch

from offrl import archive
from offrl.checks import Tree
from offrl.errors import DamagedFileError, FailedTasksError, OffrlError
from offrl.evaluate.judging.judge import Judge
from offrl.evaluate.selector import Selector
from offrl.files import writing
from offrl.records.folder import OutFolder
from offrl.records.plan import planned_trials, record_plan
from offrl.report.page import write_report
from offrl.runs.config.app import App
from offrl.runs.config.expander import WHOLE_SWEEP, flatten
from offrl.runs.config.grid import expand
from offrl.runs.jobs.dry_run import describe_plan
from offrl.runs.jobs.launcher import Launcher
from offrl.runs.jobs.local import Local
from offrl.runs.jobs.slurm import Slurm
from offrl.runs.jobs.waves import Wave
from offrl.runs.plan import Planner, plan_estimates, train_once
from offrl.runs.stages import STAGES
from offrl.runs.stages.estimate import EstimateTask
from offrl.runs.stages.stored import finished_trials, record_trials
from offrl.runs.stages.task import Task
from offrl.runs.stages.trial import TrialTask
from offrl.runs.stages.workbench import Places, Workbench
from offrl.runs.tracking import try_upload

_FAILURES_SHOWN = 10


def planned(app: App) -> dict[TrialTask, Tree]:
    """The trials that the app's overrides ask for."""
    return Planner(app.keys).trials(expand(app))


def train(app: App, messages: TextIO, trees: dict[TrialTask, Tree] | None = None) -> None:
    """Run those trials and their estimates."""
    _run(app, trees or planned(app), app.options.ope, app.options.store, messages)


def estimate(app: App, messages: TextIO) -> None:
    """Run the selector, and any other estimators, on the finished trials of the app's folder."""
    if others := [key for key in app.keys if key.split(".")[0] not in {*WHOLE_SWEEP, "estimators"}]:
        raise OffrlError(
            f"{others[0]} was fixed when the trials were planned. To change it, repeat their "
            "command with it and with ope=[selector]."
        )
    planned_trials(out := OutFolder(app.options.out))
    trials, store = finished_trials(out)
    if not trials or not store:
        raise OffrlError(f"No trial in {out.path} has finished, so there is nothing to select.")

    @cache
    def settings(stored: str, budget: str) -> Tree:
        fixed = flatten(json.loads(stored), "estimators.")
        fixed["env.discount"] = fixed["estimators.discount"]
        known = {"budget": budget} if budget in app.group_options("budget") else {}
        return expand(app, fixed | known)[0]["estimators"]

    trees = {trial: settings(json.dumps(trial.estimators), trial.budget) for trial in trials}
    store = app.options.store if "store" in app.keys else store
    _run(app, trees, [*app.options.ope, "selector"], store, messages)


def judge(app: App, untrained: bool) -> Judge:
    """Of the app's one log. Its models are trained if the store lacks them."""
    (tree,), places = expand(app), Places(OutFolder(app.options.out), app.options.store)
    task = Planner(app.keys).judge(tree)
    missing, done = places.needed(task.inputs.values())
    _verify(missing, done, places)
    with closing(_launcher(app)) as launcher:
        _work(missing, launcher, places)
    for each in (each for each in missing if not places.done(each)):
        raise OffrlError(f"{each.id} failed: {places.out.failure_message(each.id)}")
    bench = Workbench(places, torch.device("cpu"), 1, math.inf, lambda _: None)
    return cast(Selector, task.method).judge(task.problem(bench), untrained)


def _run(
    app: App, trees: dict[TrialTask, Tree], estimators: list[str], store: Path, messages: TextIO
) -> None:
    places, trials = Places(OutFolder(app.options.out), store), list(trees)
    estimates = plan_estimates(trees, estimators)
    left = [trial for trial in trials if not places.done(trial)]
    earlier = finished_trials(places.out)[0] if any(trial.env for trial in left) else []
    missing, done = places.needed([*train_once(left, earlier), *trials, *estimates])
    with closing(_launcher(app)) as launcher:
        finished = len(trials) - len(left)
        print(f"{len(trials)} trials, {finished} already done", file=messages, flush=True)
        if app.options.dry_run:
            print(describe_plan(trials, missing, done, launcher.capacity), file=messages)
            return
        _verify(missing, done, places)
        configs = {trial.id: trial.config for trial in trials}
        plan = record_plan(places.out, configs, {task.id: task.candidate for task in estimates})
        record_trials(plan, trials, store)
        _work(missing, launcher, places)
    try_upload(places.out, app.options.wandb, list(configs))
    _conclude(trials, estimates, places, messages)


def _launcher(app: App) -> Launcher:
    return (Slurm if "SlurmLauncher" in app.config.hydra.launcher._target_ else Local)(app)


def _work(missing: list[Task], launcher: Launcher, places: Places) -> None:
    with writing(places.store):
        places.store.mkdir(parents=True, exist_ok=True)
    launcher.workers_for = sorted({code for task in missing for code in task.outside_code()})
    for task in missing:
        places.out.failure(task.id).unlink(missing_ok=True)  # it gets another chance
    for stage in STAGES:
        wave = [task for task in missing if task.stage == stage]
        if wave := [task for task in wave if not places.inherit_failure(task)]:
            Wave(wave, launcher, places).run()


def _verify(missing: list[Task], done: list[Task], places: Places) -> None:
    """Open all that the work ahead depends on, so that trouble shows now."""
    for env in {str(env): env for task in missing if (env := task.simulator())}.values():
        env.make()  # fetches a task's data here, since a cluster's nodes may be offline
    for task in [*done, *missing]:
        folder = task.folder(places)
        stored = folder.rglob("*.safetensors") if folder.parents[1] == places.store else []
        for file in stored if places.done(task) else folder.glob("checkpoint.safetensors"):
            try:
                archive.load(file, kind=None)
            except DamagedFileError as error:
                what = f"the folder {folder}" if places.done(task) else "it"
                raise OffrlError(
                    f"{error} Delete {what} and repeat the command, which builds it again."
                ) from error


def _conclude(
    trials: Sequence[Task], estimates: list[EstimateTask], places: Places, messages: TextIO
) -> None:
    failed = [trial for trial in trials if not places.done(trial)]
    print(f"{len(trials) - len(failed)} done, {len(failed)} failed", file=messages)
    counts = [f"{len(failed)} of {len(trials)} trials"] if failed else []
    if unfinished := [
        each for each in estimates if not places.done(each) and each.trial not in failed
    ]:
        counts.append(f"{len(unfinished)} of {len(estimates)} estimates")
    for task in [*failed, *unfinished][:_FAILURES_SHOWN]:
        print(f"  {task.id}: {places.out.failure_message(task.id)}", file=messages)
    print(f"Report: {write_report(places.out)}", file=messages, flush=True)
    if counts:
        raise FailedTasksError(
            f"{' and '.join(counts)} failed. Each one's cause and traceback is in "
            f"{places.out.path / 'failures'}. Repeating the command tries them again."
        )
