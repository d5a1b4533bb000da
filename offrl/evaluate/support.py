"""How unusual an action is for the logged behaviour.

A model's members can agree and all be wrong about an action that the log never took. Where the
log tried everything, as a random policy does, nothing is unusual and nothing is penalised.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.evaluate.logged import leaving_rate, poor_reward
from offrl.evaluate.wis import cloned_log_probs
from offrl.models.density import Density
from offrl.nn import Members
from offrl.records.estimate import Estimate, Interval
from offrl.training import Agent
from offrl.training.encoder import Observations

_SAMPLED_STATES = 4096


class Support:
    """`density` has one member, cloned from `dataset`."""

    def __init__(self, density: Density, dataset: Dataset, members: Members) -> None:
        self.density, self.dataset, self.members = density, dataset, members
        self.rare = float(np.quantile(cloned_log_probs(density, dataset), 0.02))

    def excess(self, raw_obs: Tensor, action: Tensor) -> Tensor:
        """By how many nats, up to 3, an action is less likely than the log's rarest fiftieth."""
        log_prob = self.density(self.density.source_scaler(raw_obs), action)
        return (self.rare - log_prob).clamp(0, 3).nan_to_num(3)

    @torch.no_grad()
    def penalised(
        self, estimate: Estimate, candidate: Agent, discount: float, horizon: float
    ) -> Estimate:
        """A discounted value, if the candidate left the data at a constant rate throughout."""
        data, random = self.dataset, np.random.default_rng(0)
        rows = random.choice(data.observation_rows, _SAMPLED_STATES)
        (obs,) = Observations([data], self.members.device).chunks(rows, _SAMPLED_STATES)
        action = candidate.on_raw(obs).sample(self.members.stream("actions"))
        staying = float((-leaving_rate(horizon) * self.excess(obs, action)).exp().mean())
        kept = 1 / (1 + horizon * discount * (1 - staying))  # of the discounted future

        def lowered(value: float | None) -> float | None:
            floor = poor_reward(data) * horizon
            return None if value is None else value - (1 - kept) * max(0, value - floor)

        plain = estimate.interval
        return replace(
            estimate,
            interval=Interval(lowered(plain.value), lowered(plain.low), plain.high),
            trust=estimate.trust if kept > 0.5 else "low",
            reason=f"FQE, since no model fits ({estimate.reason}); {kept:.0%} within the data",
            details=estimate.details | {"unpenalised": plain.value, "within_data": kept},
        )
