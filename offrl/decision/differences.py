"""What a policy would do at the logged steps, beside what was done."""

from dataclasses import dataclass

import numpy as np
import torch

from offrl.data.dataset import Dataset
from offrl.data.features import Feature
from offrl.data.spaces import Discrete
from offrl.inspection.plots import column_names
from offrl.training import Agent
from offrl.training.encoder import Observations, recent

_STEPS, _CELLS = 20_000, 2**20
_GROUPS, _LABELS, _AMOUNTS, _VIEWS = 10, 6, 3, 4


@dataclass(frozen=True)
class View:
    """The steps, grouped by one observation."""

    name: str
    labels: list[str]
    group: np.ndarray  # [n]

    def means(self, values: np.ndarray) -> np.ndarray:
        """[n, K] -> [groups, K]"""
        return np.array([values[self.group == each].mean(0) for each in range(len(self.labels))])


@dataclass(frozen=True)
class Differences:
    discrete: bool
    names: list[str]  # of the commonest choices, or of the amounts that change most
    logged: np.ndarray  # [n, K] whether each choice was taken, or each amount
    proposed: np.ndarray
    views: list[View]  # those that matter most


@torch.no_grad()
def differences(agent: Agent, dataset: Dataset) -> Differences:
    dataset, space = dataset.with_history(agent.spec.history), dataset.spec.actions
    steps = np.random.default_rng(0).permutation(len(dataset))[:_STEPS]
    rows, size = dataset.observation_rows[steps], _CELLS // dataset.spec.obs_dim + 1
    chunks = Observations([dataset], torch.device("cpu")).chunks(rows, size)
    chosen = [agent.on_raw(recent(obs, agent.spec)).mode[0].numpy() for obs in chunks]
    logged, proposed = dataset.actions[steps], np.concatenate(chosen)
    if isinstance(space, Discrete):
        counts = np.bincount(np.r_[logged, proposed])
        shown = np.sort(np.argsort(-counts)[: min(_LABELS, np.count_nonzero(counts))])
        names = [str(space.labels[each]) for each in shown]
        logged, proposed = (1.0 * (each[:, None] == shown) for each in (logged, proposed))
        scale = np.ones(len(shown))
    else:
        proposed, scale = space.to_user(proposed), logged.std(0) + 1e-9
        shown = np.sort(np.argsort(-abs(proposed - logged).mean(0) / scale)[:_AMOUNTS])
        names = [column_names(dataset, "action")[each] for each in shown]
        logged, proposed, scale = logged[:, shown], proposed[:, shown], scale[shown]

    def importance(view: View) -> float:
        """How much of the policy's action, and of its change, the observation explains."""
        both = np.hstack([proposed / scale, (proposed - logged) / scale])
        return float(view.means(both)[view.group].var(0).sum())

    spec, stored = dataset.spec, dataset.observations[rows]
    columns = spec.features_named(dataset.provenance.get("observation_names")).columns
    values = stored if spec.features else spec.encoding.decode(stored)
    views = [_view(*each) for each in zip(columns, values.astype(float).T, strict=True)]
    views = sorted((each for each in views if len(each.labels) > 1), key=importance, reverse=True)
    telling = [each for each in views[:_VIEWS] if importance(each) >= importance(views[0]) / 20]
    return Differences(isinstance(space, Discrete), names, logged, proposed, telling)


def _view(column: Feature, values: np.ndarray) -> View:
    known = ~np.isnan(values)
    seen, counts = np.unique(values[known], return_counts=True)
    if column.categories or len(seen) <= _GROUPS:
        seen = np.sort(seen[np.argsort(-counts)[:_GROUPS]])
        labels = [
            str(column.categories[int(at)]) if column.categories else _short(at) for at in seen
        ]
        group = np.where(np.isin(values, seen), seen.searchsorted(values), len(seen))
    else:
        shares = np.arange(_GROUPS) / _GROUPS
        starts = np.unique(np.quantile(values[known], shares, method="lower"))
        group = np.where(known, starts.searchsorted(values, "right") - 1, len(starts))
        parts = (values[group == each] for each in range(len(starts)))
        digits = next(
            each for each in range(2, 18) if len({_short(at, each) for at in starts}) == len(starts)
        )
        labels = [
            " to ".join(dict.fromkeys(_short(end, digits + 1) for end in (part.min(), part.max())))
            for part in parts
        ]
    rest = "other" if (group[known] == len(labels)).any() else "missing"
    return View(column.name, labels + [rest] * int(group.max() == len(labels)), group)


def _short(value: float, digits: int = 6) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")
