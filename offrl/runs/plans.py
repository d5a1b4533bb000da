"""Writing down what a command asks for, so that later commands can take it up."""

from pathlib import Path

from offrl.errors import OffrlError
from offrl.files import read_json, write_json, writing
from offrl.report.folder import RESULTS_VERSION, Candidate, OutFolder
from offrl.runs.options import Options
from offrl.runs.tasks import Places, Task


def record_plan(trials: list[Task], estimates: list[Task], places: Places) -> None:
    if not (places.out.path / "plans").is_dir():
        for name in ("results.csv", "report.html"):
            if (file := places.out.path / name).exists():
                raise OffrlError(
                    f"{file} is not from a sweep, and would be replaced. Choose another out=."
                )
    with writing(places.store):
        places.store.mkdir(parents=True, exist_ok=True)
    candidates = {
        task.id: Candidate(
            task.inputs["trial"].id, task.settings["step"], task.name, task.notes["seed"]
        )
        for task in estimates
    }
    plan = places.out.record_plan({trial.id: trial.notes["config"] for trial in trials}, candidates)
    tasks = [trial.to_json() for trial in trials]
    content = {"version": RESULTS_VERSION, "store": str(places.store), "tasks": tasks}
    write_json(plan.with_suffix(".tasks"), content)


def finished_trials(out: OutFolder, arguments: list[str]) -> tuple[list[Task], Path | None]:
    """The folder's finished trials and their store, unless the command line names another."""
    keys = [argument.lstrip("+").partition("=")[0] for argument in arguments]
    if others := [key for key in keys if key.split(".")[0] not in Options.model_fields]:
        raise OffrlError(
            f"{others[0]} was fixed when the trials were planned. To change it, repeat their "
            "command with it and with ope=[selector]."
        )
    out.planned()
    files = sorted(out.path.glob("plans/*.tasks"), key=lambda file: file.stat().st_mtime)
    plans = list(map(read_json, files))
    tasks = {each["id"]: each for plan in plans for each in plan["tasks"]}
    trials = [Task.from_json(each) for name, each in tasks.items() if out.has_result(name)]
    if not trials:
        raise OffrlError(f"No trial in {out.path} has finished, so there is nothing to select.")
    return trials, None if "store" in keys else Path(plans[-1]["store"])
