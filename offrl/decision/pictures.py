"""The decision page's pictures. Each is narrow enough for a phone."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from offrl.decision.answer import Answer
from offrl.decision.differences import Differences, View
from offrl.inspection.plots import short

_TODAY, _NEW = "#6b7685", "#0b6bcb"
# Okabe and Ito's, which readers of any colour vision can tell apart.
_CHOICES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_WIDTH = 4.2  # inches


@dataclass(frozen=True)
class Drawing:
    caption: str
    svg: str  # base64


def _drawing(figure: Figure, caption: str) -> Drawing:
    figure.savefig(content := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return Drawing(caption, base64.b64encode(content.getvalue()).decode())


def _figure(height: float) -> Figure:
    return Figure((_WIDTH, height), layout="constrained")


def gain(answer: Answer) -> Drawing:
    axis, found = (figure := _figure(1.05)).subplots(), answer.gain
    low, value, high = (each or 0 for each in (found.low, found.value, found.high))
    axis.plot([low, high], [0, 0], color=_NEW, linewidth=9, alpha=0.35, solid_capstyle="butt")
    axis.plot([value], [0], "o", color=_NEW)
    axis.axvline(0, color=_TODAY)
    axis.annotate(" today", (0, 0.55), color=_TODAY)
    axis.set(yticks=[], ylim=(-0.6, 1), xmargin=0.15)
    axis.set_xlabel(f"{'saving' if answer.ranking.is_cost else 'gain'} per {answer.unit}")
    axis.xaxis.set_major_locator(MaxNLocator(5))
    axis.spines.left.set_visible(False)
    return _drawing(figure, "The dot is the estimate, and the band the range that is likely.")


def actions(found: Differences, view: View, new: str) -> Drawing:
    places, labels = np.arange(len(view.labels)), [short(each, 22) for each in view.labels]
    figure = _figure(1.5 + 0.22 * len(places))
    sides = (("today", found.logged, _TODAY), (new, found.proposed, _NEW))
    axes = figure.subplots(
        1, 2 if found.discrete else len(found.names), sharey=True, squeeze=False
    )[0]
    if found.discrete:
        for axis, (title, taken, _) in zip(axes, sides, strict=True):
            shares = view.means(taken)
            parts = zip(shares.T, (shares.cumsum(1) - shares).T, _CHOICES, strict=False)
            marks = [axis.barh(places, own, left=left, color=hue) for own, left, hue in parts]
            axis.set(title=title, xlim=(0, 1), xticks=[0, 0.5])
            axis.xaxis.set_major_formatter(PercentFormatter(1))
        keys = [short(each, 14) for each in found.names]
    else:
        for column, axis in enumerate(axes):
            marks = [
                axis.plot(view.means(taken)[:, column], places, "o-", color=hue, markersize=4)[0]
                for _, taken, hue in sides
            ]
            axis.set_xlabel(short(found.names[column], 30 // len(axes)))
            axis.xaxis.set_major_locator(MaxNLocator(6 // len(axes)))
        keys = [title for title, *_ in sides]
    axes[0].set_yticks(places, labels)
    figure.suptitle(short(view.name, 36), x=0.01, ha="left", weight="bold", size=10)
    figure.legend(marks, keys, loc="outside lower center", ncols=3, frameon=False)
    what = "How often each action is chosen" if found.discrete else "The average action"
    return _drawing(figure, f"{what}, by {view.name}.")


def replay(answer: Answer) -> Drawing:
    details, sign = answer.ranking.clone.details, -1 if answer.ranking.is_cost else 1
    said, real, error = (np.array(details[f"replay_{each}"]) for each in ("said", "real", "chance"))
    axis = (figure := _figure(3)).subplots()
    axis.errorbar(sign * said, sign * real, error, fmt="o", color=_NEW, markersize=4)
    axis.axline((sign * said.mean(),) * 2, slope=1, color=_TODAY, linewidth=1)
    axis.set(xlabel="predicted", ylabel="really", title=f"{short(answer.quantity)} per step")
    axis.xaxis.set_major_locator(MaxNLocator(5))
    return _drawing(
        figure,
        "Each dot is a group of stretches of your log that the simulation never learned from, "
        "replayed with the same actions. On the line, it predicts what really happened.",
    )
