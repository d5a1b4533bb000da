"""Finding out in a minute what would otherwise waste a night."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import NamedTemporaryFile, mkdtemp

from offrl.errors import OffrlError
from offrl.files import locked, read_json, writing
from offrl.records.folder import OutFolder
from offrl.runs.config.app import App
from offrl.runs.config.options import Wandb
from offrl.runs.jobs.limits import describe_limits
from offrl.runs.jobs.slurm import CHECK_REQUEST, Slurm
from offrl.runs.stages.checkup import CheckupTask, Finding
from offrl.runs.stages.workbench import Places
from offrl.runs.survey import Survey
from offrl.runs.sweep import launcher_of, work

_JOB_MINUTES, _WANDB_SECONDS = 10, 30


def examine(app: App) -> Iterator[Finding]:
    yield Finding.of("wandb", lambda: _wandb(app.options.wandb))
    try:
        yield from _in_a_job(app)
    except OffrlError as error:
        yield Finding("job", False, " ".join(str(error).split()))


def _in_a_job(app: App) -> Iterator[Finding]:
    options = app.options
    with closing(launcher_of(app)) as launcher, ExitStack() as held:
        if isinstance(launcher, Slurm):
            yield (site := Finding.of("site", lambda: _site(launcher)))
            if not site.sound:
                return
            asked = app.config.hydra.launcher
            asked.timeout_min = min(asked.timeout_min, _JOB_MINUTES + asked.signal_delay_s // 60)
        locks = {}
        for name, folder in (("out", options.out), ("store", options.store)):
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                locks[name] = Path(held.enter_context(NamedTemporaryFile(dir=folder)).name)
            held.enter_context(locked(locks[name]))
        # Its own folder stays if the job fails, for the logs.
        options.out = Path(mkdtemp(prefix="doctor-", dir=options.out))
        places = Places(OutFolder(options.out), options.store)
        task = CheckupTask(locks=locks, planned_gpu_bytes=launcher.capacity.gpu_bytes)
        work(Survey(places).add([task]), launcher)
        if message := places.out.failure_message(task.id):
            raise OffrlError(f"{message} See {places.out.path}.")
        yield from (Finding(*each) for each in read_json(places.outputs(task)[0]))
        shutil.rmtree(options.out, ignore_errors=True)


def _site(launcher: Slurm) -> str:
    asked = launcher.app.config.hydra.launcher
    limits = describe_limits(asked.partition, asked.qos, asked.timeout_min)
    if objection := launcher.objection():
        raise OffrlError(f"{objection}. {CHECK_REQUEST}")
    return limits


def _wandb(settings: Wandb) -> str:
    if settings.mode == "disabled":
        return "not used"
    code = "import sys, wandb"
    if settings.mode == "online":
        code += "\nuser = wandb.Api(timeout=10).viewer\nteams = ['', user.entity, *user.teams]"
        code += (
            "\nif sys.argv[1] not in teams: sys.exit('wandb.entity is none of ' + str(teams[1:]))"
        )
    try:
        subprocess.run(
            [sys.executable, "-c", code, settings.entity or ""],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_WANDB_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        said = error.stderr if isinstance(error, subprocess.CalledProcessError) else ""
        cause = ["wandb gave no answer.", *said.strip().splitlines()][-1]
        raise OffrlError(
            f"{cause} Run `wandb login` where there is a network, or use wandb.mode=offline."
        ) from error
    return f"{settings.mode}, to the project {settings.project}"
