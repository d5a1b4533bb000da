"""A log's returns, lengths, actions and observations, drawn on one page."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.readers import Log
from offrl.data.spaces import Discrete
from offrl.errors import OffrlError
from offrl.files import write_text

if TYPE_CHECKING:
    from offrl.report.figures import Picture

_MOST_PANELS, _MOST_BARS, _BINS = 20, 30, 40


def column_names(data: Dataset, what: str) -> list[str]:
    width = data.spec.stored_dim if what == "observation" else data.actions[0].size
    numbered = [f"{what}_{index}" for index in range(width)]
    return list(data.provenance.get(f"{what}_names") or numbered)


def write_plots(log: Log, path: str | os.PathLike[str]) -> None:
    """Write one self-contained HTML page."""
    # Imported here, since most inspections draw nothing.
    import matplotlib as mpl
    from jinja2 import Environment, FileSystemLoader

    from offrl.report.figures import STYLE

    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OffrlError(f"The plots are a web page, so name a file ending in .html, not {path}.")
    data = log.dataset
    episodes = {"return": data.episode_returns, "length": data.episode_lengths}
    observed = zip(column_names(data, "observation"), data.observations.T, strict=True)
    with mpl.rc_context(STYLE):
        pictures = [
            _histograms("Episodes, partial ones included", list(episodes.items())),
            _actions(data),
            _histograms("Observations", list(observed)),
        ]
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template("plots.html").render(log=log, pictures=pictures)
    write_text(Path(path), page)


def short(name: object, most: int = 28) -> str:
    text = "".join(each if each.isprintable() else " " for each in str(name))
    return text if len(text) <= most else text[: most - 1] + "…"


def _histograms(title: str, columns: list[tuple[str, np.ndarray]]) -> "Picture":
    from offrl.report.figures import panels, picture

    shown = columns[:_MOST_PANELS]
    figure, axes = panels(len(shown), 5, (2.2 if len(shown) > 2 else 3.6, 2.0))
    for axis, (name, column) in zip(axes, shown, strict=True):
        values = column[~np.isnan(column)].astype(np.float64)
        margin = 1e-6 * max(np.abs(values).max(), 1e-20)  # so that a constant has bins too
        axis.stairs(
            *np.histogram(values, _BINS, (values.min() - margin, values.max() + margin)), fill=True
        )
        axis.set_title(short(name))
    figure.supylabel("count", fontsize=9)
    rest = f" ({len(columns) - len(shown):,} more are not drawn)" * (len(columns) > len(shown))
    return picture(figure, f"{title}: {', '.join(name for name, _ in shown)}{rest}.")


def _actions(data: Dataset) -> "Picture":
    from offrl.report.figures import panels, picture

    space = data.spec.actions
    if not isinstance(space, Discrete):
        columns = zip(column_names(data, "action"), data.actions.T, strict=True)
        return _histograms("Actions", list(columns))
    counts = np.bincount(data.actions, minlength=space.size)
    shown = np.argsort(-counts, kind="stable")[:_MOST_BARS]
    figure, (axis,) = panels(1, 1, (5, 0.6 + 0.25 * len(shown)))
    axis.barh(range(len(shown)), counts[shown], tick_label=[short(space.labels[i]) for i in shown])
    axis.invert_yaxis()
    labels = ", ".join(str(space.labels[index]) for index in shown)
    return picture(figure, f"How often each action was taken, commonest first: {labels}.")
