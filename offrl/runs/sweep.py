"""A sweep from start to end: plan it, check it, run its waves, and report."""

from contextlib import closing

from omegaconf import OmegaConf

from offrl import archive
from offrl.errors import DamagedFileError, OffrlError
from offrl.files import writing
from offrl.report.folder import OutFolder
from offrl.report.page import write_report
from offrl.runs.app import App
from offrl.runs.checks import check
from offrl.runs.grid import expand
from offrl.runs.job import run_pack
from offrl.runs.launching import Launcher
from offrl.runs.local import Local
from offrl.runs.options import Options
from offrl.runs.packing import GB, cut
from offrl.runs.slurm import Slurm
from offrl.runs.stages import STAGES
from offrl.runs.tasks import Places, Task
from offrl.runs.tracking import try_upload
from offrl.runs.trials import plan_trials
from offrl.runs.waves import Wave

_FAILURES_SHOWN = 10
_ROW = "{:<20}{:>8}{:>8}{:>8}{:>9}{:>10.2f}"


def run_sweep(app: App, grids: list[dict[str, str]]) -> None:
    configs = expand(app, grids)
    chosen = OmegaConf.masked_copy(app.config, list(Options.model_fields))
    options = check(Options, OmegaConf.to_container(chosen, resolve=True))
    if options.pack:
        if not options.pack.is_file():
            raise OffrlError(f"There is no pack file at {options.pack}.")
        if message := run_pack(options.pack, by_hand=True):
            raise OffrlError(message)
        return
    places = Places(OutFolder(options.out), options.store)
    on_slurm = "SlurmLauncher" in app.config.hydra.launcher._target_
    with closing((Slurm if on_slurm else Local)(app, options)) as launcher:
        trials = plan_trials(configs)
        missing, done = places.needed(trials)
        finished = sum(task.stage == "trial" for task in done)
        print(f"{len(trials)} trials, {finished} already done", flush=True)
        if options.dry_run:
            _describe(missing, done, launcher)
            return
        _verify(missing, done, places)
        _record(trials, missing, places)
        for stage in STAGES:
            wave = [task for task in missing if task.stage == stage]
            if wave := [task for task in wave if not places.inherit_failure(task)]:
                Wave(wave, launcher, places).run()
    try_upload(places.out, options.wandb, [trial.id for trial in trials])
    _conclude(trials, places)


def _describe(missing: list[Task], done: list[Task], launcher: Launcher) -> None:
    print(f"{'stage':<20}{'done':>8}{'to do':>8}{'packs':>8}{'largest':>9}{'disk, GB':>10}")
    jobs = disk = 0
    for name, stage in STAGES.items():
        tasks = [task for task in missing if task.stage == name]
        finished = sum(task.stage == name for task in done)
        if not tasks and not finished:
            continue
        packs = cut(tasks, launcher.capacity)
        size = sum(stage.cost(task).disk for task in tasks)
        largest = max(map(len, packs), default=0)
        print(_ROW.format(stage.plural, finished, len(tasks), len(packs), largest, size / GB))
        jobs, disk = jobs + len(packs), disk + size
    print(f"{jobs} packs, one job each. About {disk / GB:.2f} GB of disk, apart from checkpoints.")


def _verify(missing: list[Task], done: list[Task], places: Places) -> None:
    """Read every stored file that the work ahead depends on, so that damage shows now."""
    files = [file for task in done if task.stage != "trial" for file in places.outputs(task)]
    files += [file for task in missing if (file := places.checkpoint(task)).exists()]
    for file in files:
        try:
            archive.load(file, "dataset" if file.stem == "replay" else file.stem)
        except DamagedFileError as error:
            raise OffrlError(
                f"{error} Delete it and repeat the command, which builds it again."
            ) from error


def _record(trials: list[Task], missing: list[Task], places: Places) -> None:
    """Write down what the sweep is to hold, and give failed tasks another chance."""
    places.out.record_plan({trial.id: trial.notes["config"] for trial in trials})
    with writing(places.store):
        places.store.mkdir(parents=True, exist_ok=True)
    for task in missing:
        places.out.failure(task.id).unlink(missing_ok=True)


def _conclude(trials: list[Task], places: Places) -> None:
    failures = {
        trial.id: places.out.failure_message(trial.id) for trial in trials if not places.done(trial)
    }
    print(f"{len(trials) - len(failures)} done, {len(failures)} failed")
    for name, message in list(failures.items())[:_FAILURES_SHOWN]:
        print(f"  {name}: {message}")
    print(f"Report: {write_report(places.out)}", flush=True)
    if failures:
        raise OffrlError(
            f"{len(failures)} of {len(trials)} trials failed. Each one's cause and traceback is in "
            f"{places.out.path / 'failures'}. Repeating the command tries them again."
        )
