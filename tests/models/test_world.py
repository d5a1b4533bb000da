"""The world model and the clone: as packs, and on a log whose laws are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch

import offrl
from offrl.models.clone import Clone
from offrl.models.world import NETWORKS, WorldLearner
from offrl.nn import Members
from offrl.testing import contracts
from offrl.testing.packs import Packs, member_values, noise_dataset
from offrl.training.encoder import Observations
from offrl.training.fit import new_run
from offrl.training.logged import SCALED


@dataclass(frozen=True)
class EitherKind(Packs):
    actions: str

    def dataset(self, member):
        return noise_dataset(self.actions, member, 150 + 20 * member)


@pytest.mark.parametrize(
    "contract", [each for each in contracts.CONTRACTS if "saved" not in each.__name__]
)
@pytest.mark.parametrize(
    ("kind", "actions"), [(WorldLearner, "discrete"), (Clone, "discrete"), (Clone, "continuous")]
)
def test_contract(kind, actions, contract):
    given = {"steps": 20, "validate_every": 5}
    contract(
        EitherKind(kind, [member_values(kind.config(), given, each) for each in range(4)], actions)
    )


def shop():
    random, parts, count = np.random.default_rng(0), [], 400
    stock, target, alive = (
        random.integers(6, size=count),
        random.normal(size=count),
        np.ones(count, bool),
    )
    shelf = random.choice(["top", "low"], count)
    for step in range(30):
        shock, order = random.normal(size=count), random.integers(2, size=count) * (stock < 5)
        fire = random.random(count) < 0.02 * order
        row = {
            "episode": np.arange(count),
            "step": step,
            "obs_shelf": shelf,
            "obs_shift": ["early", "late", "night"][step % 3],
            "obs_stock": stock,
            "obs_target": target,
            "obs_here": shock + 0.2 * random.normal(size=count),
            "obs_there": shock,
            "obs_sensor": np.where(random.random(count) < 0.2, np.nan, random.normal(size=count)),
            "allowed_1": stock < 5,
            "action": order,
            "reward": stock - 50.0 * fire,
            "terminated": fire,
            "truncated": ~fire & (step == 29),
        }
        parts.append(pd.DataFrame(row)[alive])
        stock, alive = np.maximum(stock + order - (random.random(count) < 0.4), 0), alive & ~fire
        target = np.where(random.random(count) < 0.1, random.normal(size=count), target)
    return offrl.read_log(pd.concat(parts).sort_values(["episode", "step"]))


def test_each_kind_of_column_keeps_its_law():
    log = shop()
    values = {
        "steps": 900,
        "hidden": [48, 48],
        "batch_size": 192,
        "validate_every": 100,
        "lr": 5e-3,
    }
    (run := new_run(WorldLearner, [values], [log], Members([0]), [900], SCALED)).train()
    rows = log.observation_rows[log.observations[log.observation_rows, 2] == 4]
    obs = Observations([log], "cpu").at(torch.from_numpy(rows).expand(1, NETWORKS, -1))
    order = torch.ones_like(obs[..., 0], dtype=torch.int64)
    step = run.learner.product.step(obs, order, order == 0, Members([0]).stream("test"))
    before, after = (each.flatten(0, 2).numpy() for each in (obs, step.next_obs))
    stock, target, here, there, _, missing, _, allowed = after[:, 5:].T

    assert (after[:, :2] == before[:, :2]).all()
    assert (after[:, 2:5] == np.roll(before[:, 2:5], 1, 1)).all(1).mean() > 0.99
    assert np.abs(stock - stock.round()).max() < 1e-4
    assert [np.mean(stock.round() == each) for each in (4, 5)] == pytest.approx(
        [0.4, 0.6], abs=0.06
    )
    assert (allowed == (stock < 4.5)).mean() > 0.99
    assert np.mean(target == before[:, 6]) == pytest.approx(0.9, abs=0.03)
    assert np.corrcoef(here, there)[0, 1] > 0.8
    assert missing.mean() == pytest.approx(0.2, abs=0.04)
    assert float(step.ending.mean()) == pytest.approx(0.02, abs=0.008)
    assert float(step.reward.mean()) == pytest.approx(4 - 50 * 0.02, abs=0.4)


@pytest.mark.parametrize(
    ("rule", "tolerance"), [(lambda x: x > 0.4, 0.06), (lambda x: abs(x) > 0.7, 0.1)]
)
def test_a_clone_of_a_short_log_finds_the_rules_threshold_among_idle_columns(rule, tolerance):
    random = np.random.default_rng(0)
    obs = random.normal(size=(1500, 8))
    action = rule(obs[:, 3]) ^ (random.random(1500) < 0.15)
    log = offrl.Dataset.from_arrays(obs, action * 1, obs[:, 0], np.ones(1500, bool))
    values = {"steps": 3000, "hidden": [64, 64], "batch_size": 192, "validate_every": 100}
    run = new_run(Clone, [values | {"lr": 5e-3}], [log], Members([0]), [3000], SCALED)
    run.train()
    fresh = torch.tensor(random.normal(size=(1, 4000, 8))).float()
    found = run.learner.varied_on_raw(fresh).logits.softmax(-1)[..., 1]
    assert (found - torch.where(rule(fresh[..., 3]), 0.85, 0.15)).abs().mean() < tolerance
