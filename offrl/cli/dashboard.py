"""`offrl upload`, and `offrl dashboard`: a wandb workspace for those runs, as code."""

import time
from argparse import Namespace
from typing import Any

from offrl.errors import OffrlError
from offrl.records.folder import OutFolder
from offrl.runs.config.options import Wandb
from offrl.runs.tracking import follower


def workspace(entity: str, project: str) -> Any:
    try:
        import wandb_workspaces.reports.v2 as panels
        import wandb_workspaces.workspaces as views
    except ImportError as error:
        raise OffrlError(
            "The dashboard needs an optional package. Run: pip install wandb-workspaces"
        ) from error

    def curve(metric: str) -> Any:
        return panels.LinePlot(
            title=metric, x="step", y=[metric], groupby_aggfunc="mean", groupby_rangefunc="stderr"
        )

    def scatter(title: str, *metrics: str) -> Any:
        axes: Any = dict(zip("xyz", map(panels.SummaryMetric, metrics), strict=False))
        return panels.ScatterPlot(title=title, **axes)

    sections = {
        "Scores": [
            curve("return"),
            panels.BarPlot(title="Final normalised score", metrics=["normalized_score"]),
        ],
        "Datasets": [
            scatter("TQ against SACo, coloured by score", "saco", "tq", "normalized_score"),
            scatter("Score against TQ", "tq", "normalized_score"),
            scatter("Score against SACo", "saco", "normalized_score"),
        ],
        "Training": [curve(each) for each in ("value", "td_loss", "cloning_loss", "actor_loss")],
    }
    return views.Workspace(
        entity=entity,
        project=project,
        name="offrl",
        sections=[
            views.Section(name=name, panels=each, is_open=True) for name, each in sections.items()
        ],
        runset_settings=views.RunsetSettings(
            filters=views.And(views.Summary("status") == "done"), groupby=[views.Metric("Group")]
        ),
    )


def upload(args: Namespace) -> None:
    import wandb

    settings = Wandb(mode=args.mode, project=args.project, entity=args.entity)

    def until_the_end(ended: bool) -> bool:
        time.sleep(0 if ended else follower.POLL_SECONDS)
        return not ended

    out, wait = OutFolder(args.out.resolve()), until_the_end if args.follow else None
    try:
        print(f"{follower.upload(out, settings, wait, args.again)} runs copied")
    except wandb.Error as error:
        raise OffrlError(f"wandb refused the upload: {error}") from error


def dashboard(args: Namespace) -> None:
    """Store the workspace on wandb's server, and print its address."""
    import wandb

    try:
        print(workspace(args.entity, args.project).save().url)
    except wandb.Error as error:
        raise OffrlError(f"wandb refused the dashboard: {error}") from error
