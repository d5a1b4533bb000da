"""A wandb workspace for offrl's runs, as code."""

from typing import Any

from offrl.errors import OffrlError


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


def save_workspace(entity: str, project: str) -> str:
    """Store the workspace on wandb's server, and return its address."""
    import wandb

    try:
        return str(workspace(entity, project).save().url)
    except wandb.Error as error:
        raise OffrlError(f"wandb refused the dashboard: {error}") from error
