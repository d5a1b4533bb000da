"""`offrl export`: one of a sweep's policies, as a file to deploy."""

import shutil
from pathlib import Path

from offrl import archive
from offrl.algos import ALGORITHMS
from offrl.errors import OffrlError, unknown
from offrl.files import atomic
from offrl.policy.acting import Policy, load_policy
from offrl.records.folder import OutFolder, is_clone
from offrl.records.plan import planned_trials
from offrl.selection.ranking import rank


def _recommended(out: OutFolder) -> str:
    rankings = rank(out)
    ranked = {each.trial_id for ranking in rankings for each in ranking.candidates}
    if not ranked or any(
        out.status(trial) == "done" and trial not in ranked for trial in planned_trials(out)
    ):
        raise OffrlError(f"Name a policy with --trial, or run `offrl select {out.path}` first.")
    if len(rankings) > 1:
        raise OffrlError("Name a policy with --trial: each dataset has its own ranking.")
    return rankings[0].recommendation.id


def _open(out: OutFolder, name: str) -> tuple[Path, Policy]:
    if is_clone(name) and out.policy(name).exists():
        return out.policy(name), load_policy(out.policy(name))
    trial, _, step = name.partition("@")
    if trial not in (known := planned_trials(out)):
        raise unknown("trial", trial, known)
    if out.status(trial) != "done":
        raise OffrlError(f"The trial {trial} has not finished. See `offrl status {out.path}`.")
    steps = [file.stem for file in out.trial(trial).glob("snapshots/*.safetensors")]
    if step and step not in steps:
        raise unknown("snapshot", step, steps)
    source = out.policy(trial, int(step) if step else None)
    settings = known[trial].settings
    return source, load_policy(
        source, agent=ALGORITHMS.find(settings["algo"], settings.get("algo.target"))
    )


def export_policy(out: OutFolder, name: str | None, destination: Path) -> str:
    """`name` is a trial's id, followed by @STEP for a snapshot. Gives the name that was used."""
    if destination.suffix not in (".onnx", ".safetensors"):
        raise OffrlError(f"{destination} must end in .onnx or .safetensors.")
    name = name or _recommended(out)
    source, policy = _open(out, name)
    if destination.suffix == ".onnx":
        from offrl.policy.onnx import export_onnx

        export_onnx(policy, destination)
    else:
        if destination.exists():
            archive.read_info(destination, "policy")  # nothing else, such as a dataset, is replaced
        with atomic(destination) as scratch:
            shutil.copyfile(source, scratch)
    return name
