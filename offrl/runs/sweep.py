"""A sweep from start to end: plan it, check it, run its waves, and report."""

import json
import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TextIO, cast

import torch

from offrl.checks import Tree
from offrl.errors import FailedTasksError, OffrlError
from offrl.evaluate.judging.judge import Judge
from offrl.evaluate.selector import Selector
from offrl.files import locked
from offrl.records.folder import OutFolder
from offrl.records.plan import planned_estimates, planned_trials, record_plan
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
from offrl.runs.stages.stored import finished_trials, record_needs, record_trials
from offrl.runs.stages.task import Task
from offrl.runs.stages.trial import TrialTask
from offrl.runs.stages.workbench import Places, Workbench
from offrl.runs.store import using
from offrl.runs.survey import Survey
from offrl.runs.tracking.follower import following

_FAILURES_SHOWN = 10


def planned(app: App, configs: list[Tree] | None = None) -> dict[TrialTask, Tree]:
    """The trials that the app's overrides ask for."""
    return Planner(app.keys).trials(configs or expand(app))


def train(app: App, messages: TextIO, trees: dict[TrialTask, Tree] | None = None) -> None:
    """Run those trials and their estimates."""
    trees = trees or planned(app)
    _run(app, list(trees), plan_estimates(trees, app.options.ope), app.options.store, messages)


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
    estimates = plan_estimates(trees, [*app.options.ope, "selector"])
    store = app.options.store if "store" in app.keys or not store.parent.exists() else store
    # With nothing to compute, nothing is written, so the folder may be read-only.
    on_record = {*planned_estimates(out).values()}.issuperset(task.id for task in estimates)
    if not on_record or Survey(Places(out, store)).add([*trials, *estimates]).missing:
        _run(app, trials, estimates, store, messages)


def judge(app: App, untrained: bool) -> Judge:
    """Of the app's one log. Its models are trained if the store lacks them."""
    (tree,), places = expand(app), Places(OutFolder(app.options.out), app.options.store)
    task = Planner(app.keys).judge(tree)
    record_needs(places.out, [task])
    with closing(launcher_of(app)) as launcher, using(places.store, places.out):
        survey = Survey(places).add(task.inputs.values())
        work(survey, launcher)
        for each in (each for each in survey.missing if not places.done(each)):
            raise OffrlError(f"{each.id} failed: {places.out.failure_message(each.id)}")
        bench = Workbench(places, torch.device("cpu"), 1, math.inf, lambda _: None)
        return cast(Selector, task.method).judge(task.problem(bench), untrained)


def _run(
    app: App, trials: list[TrialTask], estimates: list[EstimateTask], store: Path, messages: TextIO
) -> None:
    out = OutFolder(app.options.out)
    places = Places(out, store)
    undescribed = {
        each.dataset: each for each in trials if not out.dataset(each.dataset.id).exists()
    }
    left = [trial for trial in trials if not places.done(trial)]
    earlier = finished_trials(out)[0] if any(trial.env for trial in left) else []
    earlier = [trial for trial in earlier if places.done(trial)]
    goals = [*train_once(left, earlier), *trials, *undescribed, *estimates]

    def surveyed() -> Survey:
        survey = Survey(places).add(goals)
        finished = len(survey.done.intersection(trials))
        print(f"{len(trials)} trials, {finished} already done", file=messages, flush=True)
        return survey

    with closing(launcher_of(app)) as launcher, ExitStack() as held:
        if app.options.dry_run:
            print(describe_plan(trials, surveyed(), launcher.capacity), file=messages)
            return
        for env in {str(env): env for task in left if (env := task.simulator())}.values():
            env.make()  # fetches a task's data here, since a cluster's nodes may be offline
        configs = {trial.id: trial.config for trial in trials}
        dates = {each.dataset.id[-12:]: each.dataset.date for each in trials if each.dataset.date}
        plan = record_plan(out, configs, {task.id: task.candidate for task in estimates}, dates)
        record_trials(plan, trials, store)
        record_needs(out, estimates)
        held.enter_context(using(store, out))
        held.enter_context(following(out, app.options.wandb))
        work(surveyed(), launcher)
        for trial in (each for dataset, each in undescribed.items() if places.done(dataset)):
            trial.describe_dataset(places)
        _conclude(trials, estimates, places, messages)


def launcher_of(app: App) -> Launcher:
    return (Slurm if "SlurmLauncher" in app.config.hydra.launcher._target_ else Local)(app)


def work(survey: Survey, launcher: Launcher) -> None:
    with locked(survey.places.out.jobs / ".lock"):  # also shows at once whether locks work there
        survey.clear_the_way()
    launcher.workers_for = sorted({code for task in survey.missing for code in task.outside_code()})
    for stage in STAGES:
        wave = [task for task in survey.missing if task.stage == stage]
        if wave := [task for task in wave if not survey.places.inherit_failure(task)]:
            Wave(wave, launcher, survey.places).run()


def _conclude(
    trials: Sequence[Task], estimates: list[EstimateTask], places: Places, messages: TextIO
) -> None:
    from offrl.report.page import write_report  # slow to load, and no job should wait for it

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
