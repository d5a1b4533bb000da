"""One wandb run a trial, kept level with the trial's files, and one run for the sweep."""

import base64
import csv
import io
import os
import resource
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from offrl.files import digest, read_json, write_json
from offrl.records.folder import OutFolder
from offrl.records.labels import trial_names
from offrl.records.live import Rows, read_live
from offrl.records.plan import Planned, nested, planned_trials
from offrl.records.trial import read_result
from offrl.runs.config.options import Wandb

_MOST_REFUSALS = 5  # in a row. Then wandb itself is down, and each try may take minutes
_KILLED = 255  # the exit code that wandb shows so


class Copier:
    """Beside each trial, `wandb.json` has its run's id and how it ended, for each destination."""

    def __init__(self, out: OutFolder, settings: Wandb) -> None:
        if settings.mode == "offline":
            os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        # Each open run holds some files, and thousands of trials may train at once.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.out, self.settings = out, settings
        self.destination = f"{settings.mode}:{settings.entity or ''}/{settings.project}"
        self.runs: dict[str, Any] = {}  # those that are open
        self.sent: dict[str, int] = {}  # rows to each of them
        self.whole: set[str] = set()  # trials whose files need no further look
        self.finished = 0
        self.errors: dict[str, str] = {}  # of the last pass

    def _entry(self, folder: Path) -> dict[str, str]:
        file = folder / "wandb.json"
        entry = read_json(file).get(self.destination, {}) if file.exists() else {}
        # Format 1 has the status alone, of a run with the trial's own id.
        return {"id": folder.name, "sent": entry} if isinstance(entry, str) else entry

    def _note(self, folder: Path, entry: dict[str, str]) -> None:
        file = folder / "wandb.json"
        write_json(file, (read_json(file) if file.exists() else {}) | {self.destination: entry})

    def forget(self) -> None:
        """So that everything is sent again, as new runs."""
        for folder in [*map(self.out.trial, planned_trials(self.out)), self.out.path / "wandb"]:
            if self._entry(folder):
                self._note(folder, {})

    def _open(self, folder: Path, stem: str, **about: Any) -> Any:
        import wandb

        # wandb refuses for good the id of a deleted run, so no id comes from content alone.
        id = self._entry(folder).get("id") or f"{stem}-{secrets.token_hex(3)}"
        self._note(folder, {"id": id})
        online = self.settings.mode == "online"
        # An offline run cannot be continued, so it is written anew from the files.
        for earlier in [] if online else self.out.path.glob(f"wandb/offline-run-*-{id}"):
            shutil.rmtree(earlier)
        return wandb.init(
            **self.settings.model_dump(),
            **about,
            dir=self.out.path,
            id=id,
            resume="allow" if online else None,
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

    def catch_up(self) -> bool:
        """Send what is new, and say whether every trial has ended."""
        planned, live = planned_trials(self.out), read_live(self.out, self.sent)
        status = {name: self.out.status(name) for name in planned if name not in self.whole}
        entries = {name: self._entry(self.out.trial(name)) for name in status}
        self.whole |= {name for name, entry in entries.items() if entry.get("sent") == "done"}
        behind = [
            name
            for name, now in status.items()
            if (live.get(name) if now == "missing" else entries[name].get("sent") != now)
        ]
        # Those that were refused before come last, so that they cannot hold up the others.
        behind.sort(key=lambda name: bool(entries[name]) and name not in self.runs)
        self.errors, refusals = {}, 0
        names = trial_names(planned.values()) if behind else {}
        for name in behind:
            try:
                self._copy(planned[name], names[name], status[name], live.get(name, []))
                refusals = 0
            except Exception as error:
                self.errors[name], refusals = str(error), refusals + 1
                if refusals == _MOST_REFUSALS:
                    break
        return "missing" not in status.values()

    def _copy(self, trial: Planned, title: str, status: str, rows: Rows) -> None:
        name, config, folder = trial.id, trial.settings, self.out.trial(trial.id)
        if name not in self.runs:
            own = {"seed": trial.seed, "dataset.seed": trial.dataset_seed, "trial_id": name}
            group = "-".join([config["env"], config["dataset"], config["algo"], trial.setting[:6]])
            run = self._open(folder, name, name=title, group=group, config=nested(config | own))
            run.define_metric("*", step_metric="step")
            self.runs[name], self.sent[name] = run, 0
        run, result = self.runs[name], read_result(self.out, name) if status == "done" else None
        if result:
            table = csv.DictReader(io.StringIO((folder / "metrics.csv").read_text()))
            rows = [{key: float(x) for key, x in row.items()} for row in table][self.sent[name] :]
        for row in rows:
            # With explicit numbers, wandb drops the rows that a resumed run has already.
            run.log(row, step=self.sent[name], commit=True)
            self.sent[name] += 1
        if status != "missing":
            scalars = {key: x for key, x in (result or {}).items() if not isinstance(x, dict)}
            error = None if result else self.out.failure_message(name)
            run.summary.update(scalars | {"status": status, "error": error})
            del self.runs[name], self.sent[name]
            run.finish(exit_code=0 if result else 1)
            self._note(folder, {"id": run.id, "sent": status})
            self.finished += 1

    def copy_report(self) -> None:
        """The table and the figures, if the trials have come further since they were sent."""
        import wandb
        from PIL import Image

        from offrl.records.table import load_results
        from offrl.report.figures import Picture
        from offrl.report.page import sections

        results, folder = load_results(self.out), self.out.path / "wandb"
        table = results.published
        if table.empty or self._entry(folder).get("sent") == (content := digest(table.to_csv())):
            return
        parts = (part for section in sections(results, self.out) for part in section.parts)
        figures = [
            wandb.Image(Image.open(io.BytesIO(base64.b64decode(each.png))), caption=each.caption)
            for each in parts
            if isinstance(each, Picture)
        ]
        run = self._open(folder, "sweep", name=f"sweep {self.out.path.name}", job_type="report")
        cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
        run.log({"results": wandb.Table([*table], cells, allow_mixed_types=True)}, commit=False)
        run.log({"figures": figures} if figures else {})
        run.finish()
        self._note(folder, {"id": run.id, "sent": content})

    def close(self) -> None:
        """A later copier takes up the runs that are still open."""
        import wandb

        for run in self.runs.values():
            run.finish(exit_code=_KILLED)
        wandb.teardown()
