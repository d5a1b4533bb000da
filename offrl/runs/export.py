"""`offrl export`: one of a sweep's policies, as a file to deploy."""

import shutil
from pathlib import Path

from offrl.algos.policy import load_policy
from offrl.errors import OffrlError, unknown
from offrl.files import atomic
from offrl.report.folder import OutFolder
from offrl.report.ranking import rank


def _first_ranked(out: OutFolder) -> str:
    rankings = rank(out)
    ranked = {each["trial_id"] for ranking in rankings for each in ranking["candidates"]}
    if not ranked or any(
        out.has_result(trial.id) and trial.id not in ranked for trial in out.planned()
    ):
        raise OffrlError(f"Name a policy with --trial, or run `offrl select {out.path}` first.")
    if len(rankings) > 1:
        raise OffrlError("Name a policy with --trial: each dataset has its own ranking.")
    return str(rankings[0]["candidates"][0]["id"])


def export(out: OutFolder, name: str | None, destination: Path) -> str:
    """`name` is a trial's id, followed by @STEP for a snapshot. Gives the name that was used."""
    if destination.suffix not in (".onnx", ".safetensors"):
        raise OffrlError(f"{destination} must end in .onnx or .safetensors.")
    name = name or _first_ranked(out)
    trial, _, step = name.partition("@")
    if trial not in (known := [each.id for each in out.planned()]):
        raise unknown("trial", trial, known)
    if not out.has_result(trial):
        raise OffrlError(f"The trial {trial} has not finished. See `offrl status {out.path}`.")
    steps = [file.stem for file in out.trial(trial).glob("snapshots/*.safetensors")]
    if step and step not in steps:
        raise unknown("snapshot", step, steps)
    source = out.policy(trial, int(step) if step else None)
    policy = load_policy(source)
    if destination.suffix == ".onnx":
        from offrl.algos.export import export_onnx

        export_onnx(policy, destination)
    else:
        if destination.exists():
            load_policy(destination)  # refuses to replace anything but a policy, such as a dataset
        with atomic(destination) as scratch:
            shutil.copyfile(source, scratch)
    return name
