"""Per-step weighted importance sampling (Precup et al. 2000), in log space and without clipping."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from scipy.special import softmax

from offrl.checks import Tree
from offrl.data.dataset import Dataset
from offrl.data.spaces import Box, Spec
from offrl.evaluate.answers import Answered, answers
from offrl.evaluate.base import DatasetFacts, Estimator, ModelRequest, Problem
from offrl.models.density import Density, DensityConfig, DensityLearner
from offrl.records.estimate import Estimate, Interval, Trust
from offrl.training import Agent
from offrl.training.encoder import Observations, unit_actions
from offrl.training.footprint import footprint
from offrl.training.loop import Run
from offrl.training.settings import Values, stack

# Stands for the logarithm of 0. Once no episode is left that the candidate could have played, the
# weight goes to those that it departs from least.
_IMPOSSIBLE = -1e4
_CHUNK = 4096


@torch.no_grad()
def cloned_log_probs(density: Density, dataset: Dataset) -> np.ndarray:
    """[M, N] what each member's density gives to the logged actions."""
    scaler, actions = density.source_scaler, torch.from_numpy(unit_actions(dataset))
    actions, parts = actions if actions.is_floating_point() else actions.long(), []
    chunks = Observations([dataset], scaler.mean.device).chunks(dataset.observation_rows, _CHUNK)
    for obs, action in zip(chunks, actions.split(_CHUNK), strict=True):
        obs, action = scaler(obs), action.to(scaler.mean.device)
        parts.append(density(obs, action.expand(len(obs), *action.shape)).double().cpu().numpy())
    return np.hstack(parts)


def logged_log_probs(dataset: Dataset) -> np.ndarray:
    """The log's own probabilities. Densities in the user's units are brought to [-1, 1]."""
    assert dataset.action_probs is not None
    space, logs = dataset.spec.actions, np.log(dataset.action_probs.astype(float))
    if isinstance(space, Box):
        halves = (np.array(space.high) - space.low) / 2
        return logs + np.log(halves[halves > 0]).sum()
    return logs


def discrete_log_probs(answers: np.ndarray, dataset: Dataset) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(answers[dataset.observation_rows, dataset.actions].astype(float))


def weighted_importance_sampling(
    dataset: Dataset, log_ratio: np.ndarray, discount: float
) -> Estimate:
    """`log_ratio` [N] is the candidate's log probability of each action less the behaviour's."""
    used = dataset.is_whole
    used = used if used.any() else dataset.starts_at_reset
    starts, lengths = dataset.episode_starts[used], dataset.episode_lengths[used]
    if np.isneginf(log_ratio[starts]).all():
        reason = "the candidate takes no logged first action"
        return Estimate(Interval(None), "low", reason, {"effective_sample_size": 0})

    log_weight, influence, plain = np.zeros((3, len(starts)))
    possible = np.ones(len(starts), bool)
    value = effective = supported = total = 0.0
    for time in range(lengths.max()):
        # An episode that has ended keeps its weight and earns nothing, so that ending has a cost.
        running = np.flatnonzero(lengths > time)
        ratio, reward = log_ratio[starts[running] + time], np.zeros(len(starts))
        reward[running] = dataset.rewards[starts[running] + time]
        log_weight[running] += np.maximum(ratio, _IMPOSSIBLE)
        possible[running] &= ~np.isneginf(ratio)
        weight, share = softmax(log_weight), discount**time
        mean = weight @ reward
        value += share * mean
        influence += share * weight * (reward - mean)
        plain += share * np.exp(np.minimum(log_weight, 300)) * reward
        effective += share * possible.any() / np.square(weight).sum()
        supported += share * possible.any()
        total += share
    effective, supported = effective / total, supported / total

    trust: Trust = (
        "low" if effective < 10 or supported < 0.95 else "medium" if effective < 100 else "high"
    )
    details = {
        "effective_sample_size": effective,
        "supported": supported,
        "unweighted": plain.mean(),
    }
    interval = Interval.around(float(value), float(np.linalg.norm(influence)), effective)
    reason = f"effective sample size {effective:.1f} of {len(starts)} episodes"
    return Estimate(interval, trust, reason, {key: float(each) for key, each in details.items()})


@dataclass(frozen=True)
class ImportanceSampling(Estimator):
    values: Annotated[Tree, Values(DensityConfig), Field(validation_alias="density")]

    def models(self, facts: DatasetFacts) -> dict[str, ModelRequest]:
        clone = ModelRequest(DensityLearner, self.values, "test")
        return {} if facts.has_probs else {"density": clone}

    def bytes_each(self, spec: Spec) -> int:
        return footprint(DensityLearner, self.values, spec).total

    def estimate(self, problem: Problem, candidates: Sequence[Agent]) -> Iterator[Estimate]:
        test, clone = problem.test, problem.models.get("density")
        behaviour = cloned_log_probs(clone, test)[0] if clone else logged_log_probs(test)
        source = "estimated" if clone else "logged"
        for log_probs in self._log_probs(problem, [answers(each, test) for each in candidates]):
            found = weighted_importance_sampling(test, log_probs - behaviour, problem.discount)
            details = found.details | {"behaviour_probabilities": source}
            reason = f"{found.reason}; {source} probabilities"
            yield replace(found, reason=reason, details=details, logged=problem.logged)

    def _log_probs(self, problem: Problem, given: list[np.ndarray]) -> Iterable[np.ndarray]:
        test, members = problem.test, problem.members(len(given))
        if not isinstance(test.spec.actions, Box):
            return (discrete_log_probs(each, test) for each in given)
        # A policy with one real-valued action has no density, so one is cloned from its answers.
        data = Answered(test, given, members, problem.protocol, relabel=True)
        if problem.models:  # draws the first weights of the behaviour's clone, so that these differ
            Density(members, test.spec, stack(DensityConfig, [self.values]).hidden)
        learner = DensityLearner.build([self.values] * len(given), test.spec, members)
        problem.train(Run(learner, data, [learner.cfg.steps]))
        return cloned_log_probs(learner.best.network, test)
