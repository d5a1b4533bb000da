import numpy as np
import pytest
import torch

from offrl import Box, Dataset
from offrl.collect.behaviours import uniform
from offrl.collect.episodes import collect, generator
from offrl.data.termination import RULES
from offrl.envs.environment import Environment
from offrl.envs.simulators import InProcess
from offrl.models.dynamics import DynamicsLearner
from offrl.nn import Members
from offrl.testing.packs import noise_dataset
from offrl.training.logged import LoggedData
from offrl.training.loop import Run
from tests.helpers import NORMALIZED, make_run, pretrain, settings

SMALL = {"steps": 1000, "hidden": [32, 32], "batch_size": 64, "ensemble": 3, "elites": 2}
SMALL |= {"validate_every": 50, "patience": 5, "lr": 5e-3, "noise_weighting": 0.5}


def fitted(datasets, seeds, **changes):
    members, values = Members(seeds), SMALL | changes
    learner = DynamicsLearner.build([values] * len(seeds), datasets[0].spec, members)
    run = Run(learner, LoggedData(datasets, members), [values["steps"]])
    run.train()
    return run


@pytest.mark.parametrize("name", ["hopper", "walker2d"])
def test_the_rules_agree_with_the_simulator(name):
    env = Environment(name)
    data = collect(InProcess(env), uniform(env.spec), generator(0, "random"), episodes=60)
    assert RULES[name](data.next_obs).tolist() == data.terminated.tolist()
    assert RULES[name](torch.from_numpy(data.next_obs)).sum() == 60


def test_a_noisy_linear_system_far_from_the_origin_is_recovered():
    random = np.random.default_rng(0)
    obs, action = random.normal(1000, 5, (4000, 1)), random.uniform(-1, 1, (4000, 1))
    following = obs + 2 * action + random.normal(0, 0.3, obs.shape)
    zeros = np.zeros(4000)
    data = Dataset.from_arrays(
        obs, action, 100 * action, zeros, zeros + 1, following, action_space=Box((-1,), (1,))
    )
    model, noise = (
        fitted([data], [0], steps=2000, validate_every=250).learner.product,
        Members([0]).stream("draws"),
    )
    here, push = torch.full((1, 999, 1), 1000.0), torch.full((1, 999, 1), 0.5)
    for chosen in (
        model.choose(model.predict(here, push), noise),
        model.predict_once(here, push, noise),
    ):
        step = model.sample(here, push, chosen, "learned", noise)
        assert step.next_obs.mean().item() == pytest.approx(1001, abs=0.1)
        assert step.next_obs.std().item() == pytest.approx(0.3, abs=0.06)
        assert step.reward.mean().item() == pytest.approx(50, abs=2)
        assert not step.terminated.any()


def test_each_row_gets_one_elites_own_prediction():
    model = fitted([noise_dataset("continuous", 0)], [0], steps=50).learner.product
    noise = Members([0]).stream("draws")
    obs, action = noise.normal(7, 5), noise.uniform(7, 3)
    every, once = (
        model.predict(obs, action).change.mean,
        model.predict_once(obs, action, noise).change.mean,
    )
    matches = (every - once[:, None]).abs().amax(-1)[0] < 1e-5  # [E, B]
    assert matches.sum(0).tolist() == [1] * 7
    assert matches.any(1).all()


def test_a_member_stops_early_whatever_its_neighbours_do():
    small, large = noise_dataset("continuous", 0, 100), noise_dataset("continuous", 1, 30_000)
    alone, together = fitted([small], [0], steps=5000), fitted([small, large], [0, 1], steps=5000)
    assert alone.updates < together.updates < 5000
    for name, value in alone.learner.product.state_dict().items():
        torch.testing.assert_close(
            value[0], together.learner.product.state_dict()[name][0], atol=1e-4, rtol=1e-4
        )


def line_world(ends):
    """x moves by 0.2 a step, whatever the action. With `ends`, the episode is over at x > 1."""
    random = np.random.default_rng(0)
    x = random.choice([0.1, 0.3, 0.5, 0.7, 0.9], (1000, 1))
    over = (x[:, 0] > 0.8) & ends
    action = random.uniform(-1, 1, (1000, 1))
    return Dataset.from_arrays(
        x, action, np.ones(1000), over, ~over, x + 0.2, action_space=Box((-1,), (1,))
    )


@pytest.mark.parametrize("algo", ["mopo", "bremen"])
@pytest.mark.parametrize("known", [True, False])
def test_rollouts_end_where_the_episode_would(algo, known, monkeypatch):
    # The rule must see unscaled states, though the networks see standardised ones.
    monkeypatch.setitem(RULES, "hopper", lambda obs: obs[..., 0] > 1)
    rule = "hopper" if known else "learned"
    values = settings(
        algo, horizon=5, rollouts=1, batch_size=5, termination=rule, dynamics=SMALL | {"steps": 600}
    )
    data = line_world(ends=not known)
    run = make_run(algo, [values], [data], [0], [1], protocol=NORMALIZED)
    agent = run.learner
    pretrain(agent, values, data, protocol=NORMALIZED)
    batch = run.data.sample(5)
    start = batch._replace(obs=agent.scaler(torch.full((1, 5, 1), 0.9)))
    monkeypatch.setattr(
        run.data,
        "sample",
        lambda size: start._replace(obs=start.obs[:, :size], action=start.action[:, :size]),
    )
    if algo == "mopo":
        agent.refresh(run.data)
        assert agent.imagined.written.item() == 1
        steps = agent.imagined.take(torch.zeros(1, 1, dtype=torch.long))
    else:
        steps = agent.rollout(run.data)  # each step begins a new episode
    assert steps.terminated.all()
    assert agent.scaler.undo(steps.obs).flatten().tolist() == pytest.approx(
        [0.9] * steps.obs.shape[1]
    )
