"""Playing a candidate in a learned model, with a penalty for leaving the data.

At each step a rollout loses part of its weight, the more so the more the ensemble disagrees there.
The lost part earns a poor reward for the rest of the episode, as in MOReL (arXiv:2005.05951).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from offrl.data.dataset import Dataset
from offrl.data.termination import Termination
from offrl.evaluate.logged import leaving_rate, logged_return, poor_reward, start_rows
from offrl.models.dynamics import Dynamics
from offrl.nn import Members
from offrl.records.estimate import Details, Estimate, Interval, Trust
from offrl.training import Agent
from offrl.training.logged import SCALED, LoggedData

_CALIBRATION_STEPS = 4096
_FITS_BELOW = 0.2  # the share of a step that a model may leave unexplained and still be used


@dataclass(frozen=True)
class Rollouts:
    """Each is [n], in the log's units."""

    plain: np.ndarray  # the return, taking the model at its word
    careful: np.ndarray  # with the penalty
    discounted: np.ndarray  # with the penalty
    within_data: np.ndarray  # the share of the episode that the model could vouch for
    data_error: float = 0  # the standard error that is due to the size of the log


class World:
    """A model of one member, calibrated on the dataset from which it was learned."""

    @torch.no_grad()
    def __init__(
        self,
        model: Dynamics,
        dataset: Dataset,
        members: Members,
        rule: Termination,
    ) -> None:
        self.model, self.dataset, self.members, self.rule = model, dataset, members, rule
        data = LoggedData([dataset], members, SCALED)
        self.reward_unit = float(data.reward_unit)
        self.offset = data.reward_shift / self.reward_unit
        starts = torch.from_numpy(start_rows(dataset)).to(members.device)
        self.starts = model.source_scaler(data.observations.at(starts[None]))

        batch = data.sample(_CALIBRATION_STEPS)
        expected = model.predict(batch.obs, batch.action)
        self.usual_disagreement = (
            model.disagreement(expected, raw=False).quantile(0.99).clamp(min=1e-6)
        )
        self.poor_reward = poor_reward(dataset) / self.reward_unit
        change = model.change_scaler(
            torch.cat([batch.next_obs - batch.obs, batch.reward[..., None]], -1)
        )
        known = ~batch.terminated[0] if not batch.terminated.all() else batch.terminated[0]
        change, mean = change[0, known], expected.change.mean.mean(1)[0, known]
        # The share of the variance of a step's outcome that the model cannot explain.
        self.unexplained = float(
            (mean - change).square().sum() / change.square().sum().clamp(min=1e-6)
        )

    @torch.no_grad()
    def play(
        self, candidate: Agent, count: int, horizon: int, discount: float, watch: Callable[[], None]
    ) -> Rollouts:
        # Every candidate meets the same starts and the same noise, which sharpens comparisons.
        model = self.model
        noise = self.members.stream("model")
        dice = self.members.stream("actions")
        obs = self.starts[:, noise.integers(self.starts.shape[1], count)[0]]
        alive, weight = obs.new_ones(2, 1, count)
        plain, careful, discounted, within, length = obs.new_zeros(5, 1, count, dtype=torch.float64)
        lost = torch.zeros_like(weight)
        for time in range(horizon):
            watch()
            raw = model.source_scaler.undo(obs)
            action = candidate.on_raw(raw).sample(dice)
            expected = model.predict(obs, action)
            doubt = model.disagreement(expected, raw=False) / self.usual_disagreement
            excess = (doubt - 1).clamp(min=0).nan_to_num(1e3)
            leaving = weight * (1 - (-leaving_rate(horizon) * excess).exp())
            weight, lost = weight - leaving, lost + leaving
            step = model.sample(obs, action, model.choose(expected, noise), self.rule, noise)
            reward = step.reward + self.offset
            earned = weight * reward + lost * self.poor_reward
            plain += alive * reward
            careful += earned
            discounted += discount**time * earned
            within += weight
            length += alive
            obs, alive, weight = step.next_obs, alive * ~step.terminated, weight * ~step.terminated
            if not alive.any() and not (lost * self.poor_reward).any():
                break
        columns = (
            *(self.reward_unit * each for each in (plain, careful, discounted)),
            within / length,
        )
        plain_returns, careful_returns, values, shares = (each[0].cpu().numpy() for each in columns)
        # The model knows no more than its log, which gives even its own return only this well.
        logged = logged_return(self.dataset, 1, horizon)
        error = (
            (logged.high - logged.low) / 4
            if logged.high is not None and logged.low is not None
            else 0
        )
        return Rollouts(plain_returns, careful_returns, values, shares, error)


def model_estimate(rollouts: Rollouts, unexplained: float) -> Estimate:
    """The episode's return. Its interval reaches up to what the model promises without penalty."""

    def interval(returns: np.ndarray) -> Interval:
        error = np.hypot(returns.std(ddof=1) / np.sqrt(len(returns)), rollouts.data_error)
        return Interval.around(float(returns.mean()), error, len(returns))

    careful, plain = interval(rollouts.careful), interval(rollouts.plain)
    high = None if careful.high is None or plain.high is None else max(careful.high, plain.high)
    within = float(rollouts.within_data.mean())
    trust: Trust = "low"
    if within > 0.5 and unexplained < _FITS_BELOW:
        trust = "high" if within > 0.9 and unexplained < 0.02 else "medium"
    details: Details = {
        "discounted": float(rollouts.discounted.mean()),
        "unpenalised": plain.value,
        "within_data": within,
        "unexplained": unexplained,
    }
    reason = (
        f"{within:.0%} of its play is within the data; the model explains {1 - unexplained:.0%}"
    )
    return Estimate(Interval(careful.value, careful.low, high), trust, reason, details)
