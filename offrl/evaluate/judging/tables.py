"""Letting a user's own rule act in the models, on rows that look like the log's."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.data.features import Feature
from offrl.data.spaces import Box
from offrl.errors import OffrlError
from offrl.evaluate.judging.rollouts import Actor
from offrl.nn import Distribution, Fixed, Greedy, one_hot, pick
from offrl.policy.rules import Rule, answers
from offrl.training.encoder import Observations, beyond_limits

_PROBES = 500


class Tables:
    """From encoded observations back to the log's columns."""

    def __init__(self, dataset: Dataset) -> None:
        self.spec, names = dataset.spec, dataset.provenance.get("observation_names")
        self.columns = self.spec.features_named(names).columns
        self.action_names = dataset.provenance.get("action_names") or ()
        rows = torch.from_numpy(dataset.observation_rows[:: len(dataset) // _PROBES + 1])
        self.logged = Observations([dataset], rows.device).at(rows[None])
        stored = dataset.observations[:: len(dataset.observations) // 10_000 + 1]
        values = stored if self.spec.features else self.spec.encoding.decode(stored)
        self.decimals = [_decimals(each[~np.isnan(each)]) for each in values.astype(float).T]

    def __call__(self, obs: np.ndarray) -> pd.DataFrame:
        table, place = {}, 0
        for column, decimals in zip(self.columns, self.decimals, strict=True):
            if column.allows is not None:
                table[column.name] = obs[:, column.allows - self.spec.num_actions] > 0.5
            else:
                table[column.name] = _cells(obs[:, place : place + column.width], column, decimals)
            place += column.width
        return pd.DataFrame(table)

    def actor(self, rule: Rule) -> Actor:
        space = self.spec.actions

        def start() -> Callable[[Tensor], Distribution]:
            running = rule()

            def act(obs: Tensor) -> Distribution:
                actions = answers(running, self(obs[0].cpu().numpy()), space, self.action_names)
                if isinstance(space, Box):
                    return Fixed(torch.from_numpy(space.to_unit(actions))[None].to(obs))
                return Greedy(one_hot(torch.from_numpy(actions)[None].to(obs.device), space.size))

            return act

        if self.spec.masked:
            self._require_allowed(start()(self.logged).mode)
        return start

    def _require_allowed(self, chosen: Tensor) -> None:
        forbidden = pick(self.logged[..., -self.spec.num_actions :], chosen) < 0.5
        if forbidden.any():
            label = self.spec.actions.to_user(chosen[forbidden].numpy()).tolist()[0]
            raise OffrlError(
                f"On {forbidden.float().mean():.1%} of the log's rows, the policy takes an action "
                f"that is not allowed there, such as {label!r}. It gets the columns that say so."
            )


def _decimals(values: np.ndarray) -> int | None:
    """How many the log gives. A rule such as `stock >= 6` must not meet 5.9999999."""
    exact = (each for each in range(6) if np.allclose(values, values.round(each), 2e-7, 1e-12))
    return next(exact, None)


def _cells(features: np.ndarray, column: Feature, decimals: int | None) -> Any:
    if column.categories:
        labels = [*column.categories, *[np.nan] * column.gaps]
        return np.array(labels, object if column.in_words else None)[features.argmax(1)]
    number = beyond_limits(features[:, 0].astype(float), column) + column.origin
    number = number if decimals is None else number.round(decimals)
    if column.gaps:
        return np.where(features[:, 1] > 0.5, np.nan, number)
    return number.astype(np.int64) if decimals == 0 else number
