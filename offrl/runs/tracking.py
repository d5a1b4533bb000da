"""Copying finished and failed trials to wandb, one run each.

A run is written in one go from the trial's files, after its training. So it is whole however often
its job was requeued, which a live offline run would not be, and wandb cannot disturb training.
"""

import csv
import json
import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from offrl.errors import OffrlError
from offrl.files import read_json, write_json
from offrl.records.folder import OutFolder
from offrl.records.plan import Planned, nested, planned_trials
from offrl.records.trial import read_result
from offrl.runs.config.options import Wandb

log = logging.getLogger(__name__)
_SECONDS, _SECONDS_A_TRIAL = 120, 10


def _destination(settings: Wandb) -> str:
    return f"{settings.mode}:{settings.entity or ''}/{settings.project}"


def _copied(out: OutFolder, trial: str) -> dict[str, str]:
    """For each destination, the status in which the trial was copied there."""
    file = out.trial(trial) / "wandb.json"
    return read_json(file) if file.exists() else {}


def _pending(out: OutFolder, trials: list[str], settings: Wandb) -> list[str]:
    place = _destination(settings)
    return [
        each
        for each in trials
        if out.status(each) not in ("missing", _copied(out, each).get(place))
    ]


def upload(out: OutFolder, settings: Wandb, only: list[str] | None = None) -> int:
    """Copy the trials that the destination lacks, and say how many those were."""
    if settings.mode == "offline":
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    planned = planned_trials(out)
    pending = _pending(out, list(planned) if only is None else only, settings)
    try:
        for name in tqdm(pending, unit="run", disable=True if only else None):
            _copy(out, planned[name], settings)
    except wandb.Error as error:
        raise OffrlError(f"wandb refused the upload: {error}") from error
    finally:
        wandb.teardown()
    return len(pending)


def _copy(out: OutFolder, trial: Planned, settings: Wandb) -> None:
    import wandb

    config, result = trial.settings, read_result(out, trial.id)
    run = wandb.init(
        mode=settings.mode,
        project=settings.project,
        entity=settings.entity,
        dir=out.path,
        id=trial.id,
        name=trial.id,
        group="-".join([config["env"], config["dataset"], config["algo"], trial.setting[:6]]),
        config=nested(config | {"seed": trial.seed, "dataset.seed": trial.dataset_seed}),
        resume="allow" if settings.mode == "online" else None,
        reinit="create_new",
        settings=wandb.Settings(
            console="off",
            silent=True,
            disable_git=True,
            x_disable_stats=True,
            x_disable_meta=True,
            x_disable_machine_info=True,
            x_save_requirements=False,
        ),
    )
    summary: dict[str, Any] = {"status": "failed", "error": out.failure_message(trial.id)}
    if result:
        run.define_metric("*", step_metric="step")
        with (out.trial(trial.id) / "metrics.csv").open() as file:
            # With explicit numbers, wandb drops the rows that an interrupted upload already sent.
            for index, row in enumerate(csv.DictReader(file)):
                run.log({key: float(value) for key, value in row.items()}, step=index, commit=True)
        scalars = {key: value for key, value in result.items() if not isinstance(value, dict)}
        summary = scalars | {"status": "done", "error": None}
    run.summary.update(summary)
    run.finish(exit_code=0 if result else 1)
    copied = _copied(out, trial.id) | {_destination(settings): summary["status"]}
    write_json(out.trial(trial.id) / "wandb.json", copied)


def try_upload(out: OutFolder, settings: Wandb, trials: list[str]) -> None:
    """Upload in another process, so that a hang or a crash of wandb costs only a warning."""
    if settings.mode == "disabled" or not (pending := _pending(out, trials, settings)):
        return
    try:
        subprocess.run(
            [sys.executable, "-m", __name__],
            input=json.dumps([str(out.path), settings.model_dump(), pending]),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=_SECONDS + _SECONDS_A_TRIAL * len(pending),
            capture_output=True,
            text=True,
            check=True,
        )
    except subprocess.SubprocessError as error:
        lines = str(getattr(error, "stderr", None) or error).strip().splitlines()
        log.warning(
            "wandb failed (%s). The results are safe; copy them later with: offrl upload %s",
            lines[-1],
            out.path,
        )


if __name__ == "__main__":
    folder, given, names = json.load(sys.stdin)
    upload(OutFolder(Path(folder)), Wandb(**given), names)
