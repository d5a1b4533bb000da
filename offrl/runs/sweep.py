"""A sweep from start to end: plan it, check it, run its waves, and report."""

from contextlib import closing

from omegaconf import OmegaConf

from offrl import archive
from offrl.errors import DamagedFileError, FailedTasksError, OffrlError
from offrl.report.folder import OutFolder
from offrl.report.page import write_report
from offrl.runs.app import App
from offrl.runs.checks import check
from offrl.runs.dry_run import describe_plan
from offrl.runs.estimates import plan_estimates
from offrl.runs.grid import Grids, expand
from offrl.runs.job import run_pack
from offrl.runs.local import Local
from offrl.runs.options import Options
from offrl.runs.plans import finished_trials, record_plan
from offrl.runs.slurm import Slurm
from offrl.runs.stages import STAGES
from offrl.runs.tasks import Places, Task, environment
from offrl.runs.tracking import try_upload
from offrl.runs.trials import plan_trials
from offrl.runs.waves import Wave

_FAILURES_SHOWN = 10


def run_sweep(app: App, grids: Grids) -> None:
    configs = expand(app, grids)
    chosen = OmegaConf.masked_copy(app.config, list(Options.model_fields))
    options = check(Options, OmegaConf.to_container(chosen, resolve=True))
    if options.pack:
        if not options.pack.is_file():
            raise OffrlError(f"There is no pack file at {options.pack}.")
        if message := run_pack(options.pack, by_hand=True):
            raise OffrlError(message)
        return
    if options.select:
        trials, store = finished_trials(OutFolder(options.out), app.arguments)
        options = options.model_copy(
            update={"store": store or options.store, "ope": [*options.ope, "selector"]}
        )
    places = Places(OutFolder(options.out), options.store)
    on_slurm = "SlurmLauncher" in app.config.hydra.launcher._target_
    with closing((Slurm if on_slurm else Local)(app, options)) as launcher:
        trials = trials if options.select else plan_trials(configs)
        estimates = plan_estimates(trials, list(options.ope))
        missing, done = places.needed([*trials, *estimates])
        finished = sum(task.stage == "trial" for task in done)
        print(f"{len(trials)} trials, {finished} already done", flush=True)
        if options.dry_run:
            print(describe_plan(trials, missing, done, launcher.capacity))
            return
        _verify(missing, done, places)
        record_plan(trials, estimates, places)
        for task in missing:
            places.out.failure(task.id).unlink(missing_ok=True)  # it gets another chance
        for stage in STAGES:
            wave = [task for task in missing if task.stage == stage]
            if wave := [task for task in wave if not places.inherit_failure(task)]:
                Wave(wave, launcher, places).run()
    try_upload(places.out, options.wandb, [trial.id for trial in trials])
    _conclude(trials, estimates, places)


def _verify(missing: list[Task], done: list[Task], places: Places) -> None:
    """Open all that the work ahead depends on, so that trouble shows now."""
    envs = {str(env): env for task in missing if (env := task.settings.get("env"))}
    for env in envs.values():
        environment(
            env
        ).make()  # fetches a task's data here, since a cluster's nodes may be offline
    for task in [*done, *missing]:
        folder = places.folder(task)
        stored = [] if task.stage in ("trial", "estimate") else folder.rglob("*.safetensors")
        for file in stored if places.done(task) else folder.glob("checkpoint.safetensors"):
            try:
                archive.load(file, kind=None)
            except DamagedFileError as error:
                what = f"the folder {folder}" if places.done(task) else "it"
                raise OffrlError(
                    f"{error} Delete {what} and repeat the command, which builds it again."
                ) from error


def _conclude(trials: list[Task], estimates: list[Task], places: Places) -> None:
    failed = [trial for trial in trials if not places.done(trial)]
    print(f"{len(trials) - len(failed)} done, {len(failed)} failed")
    counts = [f"{len(failed)} of {len(trials)} trials"] if failed else []
    if unfinished := [
        each for each in estimates if places.done(each.inputs["trial"]) and not places.done(each)
    ]:
        counts.append(f"{len(unfinished)} of {len(estimates)} estimates")
    for task in [*failed, *unfinished][:_FAILURES_SHOWN]:
        print(f"  {task.id}: {places.out.failure_message(task.id)}")
    print(f"Report: {write_report(places.out)}", flush=True)
    if counts:
        raise FailedTasksError(
            f"{' and '.join(counts)} failed. Each one's cause and traceback is in "
            f"{places.out.path / 'failures'}. Repeating the command tries them again."
        )
