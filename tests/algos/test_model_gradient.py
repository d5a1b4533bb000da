"""What `model_gradient` looks ahead to, and what keeps it from a cliff that it cannot see."""

import numpy as np
import pytest
import torch

from offrl import Box, Dataset
from offrl.models.territory import Territory
from offrl.nn import Members
from offrl.training.logged import SCALED, LoggedData
from tests.helpers import make_run, pretrain, settings


@pytest.fixture(scope="module")
def trained():
    """More pays more. The log's rule is noisy, but never goes above a limit that it can see."""
    dice = np.random.default_rng(0)
    limit = dice.uniform(4, 8, (6000, 1))
    action = np.minimum(dice.normal(4, 1.4, limit.shape), limit).clip(0)
    data = Dataset.from_arrays(limit, action, action, limit > 0, action_space=Box((0,), (10,)))
    return data, *without_and_with("caution", data, clone_steps=2000)


def without_and_with(setting, data, clone_steps):
    """The learner that holds the models, and a pack whose first member has the setting at 0."""
    values = settings("model_gradient", "laptop", steps=600, window=1, hidden=[32, 32])
    values["world"]["steps"], values["clone"]["steps"] = 300, clone_steps
    first = make_run("model_gradient", [values], [data], [0], [600], protocol=SCALED).learner
    pretrain(first, values, data, SCALED)
    members = [values | {setting: 0}, values]
    run = make_run("model_gradient", members, [data] * 2, [0, 0], [600], protocol=SCALED)
    for name in ("world", "clone"):
        for key, tensor in getattr(run.learner, name).state_dict().items():
            tensor.copy_(getattr(first, name).state_dict()[key].expand_as(tensor))
    run.train()
    return first, run.learner


def test_caution_stops_at_the_limit_that_the_log_keeps(trained):
    limits = np.array([4.5, 5, 6], np.float32)
    bold, cautious = trained[2].act_on_codes(np.tile(limits[:, None], (2, 1, 1)))[..., 0]
    assert (bold > limits + 0.5).all()
    assert cautious == pytest.approx(limits, abs=0.2)


def test_a_step_just_past_that_limit_is_outside_the_log(trained):
    data, agent, _ = trained
    steps = LoggedData([data], members := Members([0]), needs="action")
    territory = Territory(agent.world, agent.clone, members, len(data), 1024)
    territory.fit(steps, steps.sample(2000))
    limits = torch.tensor([[[4.5], [5]]])
    assert territory.hazard(limits, (limits - 0.1) / 5 - 1).max() < 0.01
    assert territory.hazard(limits, (limits + 0.3) / 5 - 1).min() > 0.9


def test_only_foresight_pays_now_for_what_comes_after_the_window():
    paid = np.random.default_rng(0).uniform(size=(2001, 1))
    obs, action, last = paid[:-1], paid[1:], np.arange(2000) % 20 == 19
    data = Dataset.from_arrays(obs, action, 3 * obs - action, last & False, last, action)
    _, pack = without_and_with("foresight", data, clone_steps=200)
    blind, seeing = pack.act_on_codes(np.full((2, 1, 1), 0.5, np.float32)).ravel()
    assert blind < 0.2 and seeing > 0.8
