"""The report's figures, each as a picture that the page embeds."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

# Labels can be users' text, in which a dollar sign must not start a formula.
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
MOST_PANELS = 20
MOST_LINES = 10
_COLOURS = mpl.colormaps["tab10"]


@dataclass(frozen=True)
class Picture:
    caption: str
    png: str  # base64


def picture(figure: Figure, caption: str) -> Picture:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110)
    return Picture(caption, base64.b64encode(content.getvalue()).decode())


def panels(
    count: int, columns: int, size: tuple[float, float], **shared: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((size[0] * columns + 1.2, size[1] * rows + 0.3), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.set_visible(False)
    return figure, axes[:count]


def wrapped(label: Any) -> str:
    return str(label).replace(" (", "\n(")


def measures_by_scheme(datasets: pd.DataFrame) -> Picture:
    figure, axes = panels(2, 2, (4.6, 2.9))
    schemes = {name: place for place, name in enumerate(datasets.dataset.unique())}
    envs = list(datasets.groupby("env", sort=False))
    for axis, column, name in zip(axes, ["tq", "saco"], ["TQ", "SACo"], strict=True):
        values = [datasets.loc[datasets.dataset == each, column].dropna() for each in schemes]
        grey = {"color": "0.5"}
        axis.boxplot(
            values,
            positions=range(len(schemes)),
            showfliers=False,
            widths=0.6,
            boxprops=grey,
            whiskerprops=grey,
            capprops=grey,
            medianprops={"color": "0.2"},
        )
        for index, (env, each) in enumerate(envs):
            shift = 0.45 * ((index + 0.5) / len(envs) - 0.5)
            axis.scatter(each.dataset.map(schemes) + shift, each[column], s=16, label=env, zorder=3)
        axis.axhline(1, color="0.7", linewidth=0.8, linestyle="--")
        axis.set_xticks(range(len(schemes)), list(schemes))
        axis.set_ylabel(name)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return picture(
        figure,
        "TQ and SACo of each scheme, one point a dataset. The dashed lines mark the online "
        "policy's best return and the replay dataset's coverage.",
    )


def performance_panels(points: pd.DataFrame, column: str, caption: str) -> Picture:
    """One TQ-against-SACo panel an algorithm. With several settings, a point is their mean."""
    algos = list(points.groupby("algo", sort=False))
    figure, axes = panels(len(algos), 3, (3.1, 2.5), sharex=True, sharey=True)
    for axis, (algo, each) in zip(axes, algos, strict=True):
        each = each.groupby(["dataset_id", "dataset"], as_index=False)[
            ["tq", "saco", column]
        ].mean()
        few = len(each) <= 6
        dots = axis.scatter(
            each.saco,
            each.tq,
            c=each[column],
            vmin=0,
            vmax=1,
            s=90 if few else 26,
            edgecolors="0.3",
            linewidths=0.4,
        )
        for row in each.itertuples() if few else ():
            above = row.dataset != "random"  # the mixed dataset always lies close to it
            axis.annotate(
                row.dataset,
                (row.saco, row.tq),
                (0, 7 if above else -13),
                textcoords="offset points",
                ha="center",
                fontsize=7,
            )
        axis.set_title(algo)
        axis.margins(0.16 if few else 0.05)
    figure.supxlabel("State-action coverage, SACo", fontsize=9)
    figure.supylabel("Trajectory quality, TQ", fontsize=9)
    figure.colorbar(dots, ax=axes, label="performance", shrink=min(1, 3.5 / figure.get_figheight()))
    return picture(figure, caption)


def coverage(task: str, samples: dict[str, dict[str, Any]]) -> Picture:
    """Where the datasets of a task with two observed values lie."""
    figure, axes = panels(len(samples), 5, (1.9, 2.1), sharex=True, sharey=True)
    legend = next(iter(samples.values())).get("legend") or {}
    across, up = legend.get("obs", ["first observation", "second observation"])
    for axis, (title, sample) in zip(axes, samples.items(), strict=True):
        obs, actions = np.array(sample["obs"]), np.array(sample["actions"])
        axis.scatter(obs[:, 0], obs[:, 1], c=_COLOURS(actions % 10), s=2, linewidths=0)
        axis.set_title(title)
    for action in sorted({each for sample in samples.values() for each in sample["actions"]})[:10]:
        name = legend["actions"][action] if legend else f"action {action}"
        axes[0].scatter([], [], color=_COLOURS(action % 10), s=16, label=name)
    figure.legend(loc="outside right upper", frameon=False)
    figure.supxlabel(across, fontsize=9)
    figure.supylabel(up, fontsize=9)
    return picture(figure, f"{task}: a random sample of each dataset's states, coloured by action.")


def learning_curves(task: str, scores: pd.DataFrame) -> Picture:
    note = ""
    if scores.method.nunique() > MOST_LINES:
        means = scores.groupby(["algo", "method"], observed=True).final.mean()
        leaders = [method for _, method in means.groupby("algo").idxmax()]
        scores = scores[scores.method.isin(leaders)]
        note = " Only each algorithm's best setting is drawn."
    methods = list(scores.method.drop_duplicates().sort_values())
    datasets = list(scores.groupby("data", observed=True))[:MOST_PANELS]
    figure, axes = panels(len(datasets), 5, (2.0 if len(datasets) > 2 else 3.6, 2.4), sharey=True)
    lines = {}
    for axis, (data, trials) in zip(axes, datasets, strict=True):
        for method, each in trials.groupby("method", observed=True):
            unit = each.dataset_seed if each.dataset_seed.nunique() > 1 else each.seed
            curves = pd.DataFrame([curve["returns"] for curve in each.curve])
            units = curves.groupby(unit.to_numpy()).mean().to_numpy()
            steps, mean = each.curve.iloc[0]["steps"], units.mean(0)
            colour = _COLOURS(methods.index(method) % 10)
            marker = "o" if len(steps) == 1 else None
            (lines[method],) = axis.plot(steps, mean, color=colour, linewidth=1.2, marker=marker)
            if len(units) > 1:
                error = units.std(0, ddof=1) / len(units) ** 0.5
                axis.fill_between(
                    steps, mean - error, mean + error, color=colour, alpha=0.15, linewidth=0
                )
        if not np.isnan(level := trials.dataset_return.mean()):
            axis.axhline(level, color="0.4", linewidth=0.8, linestyle="--")
        axis.set_title(wrapped(data))
        axis.xaxis.set_major_formatter(EngFormatter(sep=""))
        axis.xaxis.set_major_locator(MaxNLocator(3))
    shown = [method for method in methods if method in lines]
    figure.legend(
        [lines[each] for each in shown],
        map(wrapped, shown),
        loc="outside right upper",
        frameon=False,
        fontsize=8,
    )
    figure.supxlabel("updates", fontsize=9)
    figure.supylabel("return", fontsize=9)
    return picture(
        figure,
        f"{task}: mean return during training, ± one standard error over seeds. The dashed line "
        f"is the dataset's own return.{note}",
    )


def performance_profiles(levels: np.ndarray, profiles: dict[str, Any]) -> Picture:
    figure, (axis,) = panels(1, 1, (5.5, 2.9))
    for algo, (share, low, high) in profiles.items():
        (line,) = axis.plot(levels, share, label=algo, linewidth=1.2)
        axis.fill_between(levels, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    axis.set(xlabel="normalised score", ylabel="share of runs above it")
    figure.legend(loc="outside right upper", frameon=False)
    return picture(figure, "Performance profiles of the best settings, with 95% bands.")


def estimates_against_truth(pool: pd.DataFrame) -> Picture:
    estimators = list(pool.groupby("estimator", observed=True))
    figure, axes = panels(len(estimators), 5, (2.0 if len(estimators) > 2 else 3, 2.3), sharey=True)
    for axis, (name, each) in zip(axes, estimators, strict=True):
        for algo, own in each.groupby("algo", sort=False):
            colour = _COLOURS(list(pool.algo.unique()).index(algo) % 10)
            axis.scatter(own.value, own.truth, s=12, color=colour, label=algo)
        axis.set_xlabel(str(name))
        axis.xaxis.set_major_locator(MaxNLocator(3))
    axes[0].set_ylabel("online return")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False, fontsize=8
    )
    first = pool.iloc[0]
    return picture(
        figure, f"{first.task}, {first.data}, seed {first.dataset_seed}: each policy's estimates."
    )


def training_curves(curves: dict[str, pd.DataFrame]) -> Picture:
    """`curves` has each method's metrics, by step."""
    names = list(dict.fromkeys(name for each in curves.values() for name in each))[:8]
    figure, axes = panels(len(names), 4, (2.2, 2.2))
    lines = {}
    for axis, name in zip(axes, names, strict=True):
        for index, (method, own) in enumerate(curves.items()):
            if name in own:
                (lines[method],) = axis.plot(own[name], color=_COLOURS(index), marker=".")
        axis.set_title(name.replace("_", " "))
        axis.xaxis.set_major_formatter(EngFormatter(sep=""))
        axis.xaxis.set_major_locator(MaxNLocator(3))
    figure.legend(
        lines.values(), map(wrapped, lines), loc="outside right upper", frameon=False, fontsize=8
    )
    figure.supxlabel("updates", fontsize=9)
    return picture(figure, "Losses and values during training, averaged over seeds.")
