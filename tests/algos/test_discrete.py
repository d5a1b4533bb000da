"""The discrete algorithms against numbers worked out on paper."""

import math

import numpy as np
import pytest
import torch

from offrl import Dataset, Discrete
from offrl.algos import ALGORITHMS
from offrl.algos.discrete.bcq import allowed
from offrl.algos.discrete.crr import advantage
from offrl.algos.discrete.qrdqn import quantile_loss
from offrl.algos.discrete.rem import mixed
from offrl.data.spaces import Spec
from offrl.models.imagination import Moment
from offrl.nn import MLP, Members
from offrl.training import Batch
from offrl.training.logged import RAW
from tests.helpers import BY_KIND, make_run, pretrain, settings


def corridor():
    """Three rooms. Door s of room s leads on, and the last pays 1. Any other ends the episode,
    and pays a tempting 0.2 in the first room. The log takes the right door 7 times in 10."""
    random, rows = np.random.default_rng(0), []
    for _ in range(3000):
        for room in range(3):
            right = random.random() < 0.7
            action = room if right else (room + random.integers(1, 3)) % 3
            reward = float(room == 2) if right else 0.2 * (room == 0)
            end = not right or room == 2
            rows.append((np.eye(3)[room], action, reward, end, False, np.eye(3)[(room + 1) % 3]))
            if end:
                break
    return Dataset.from_arrays(*zip(*rows, strict=True), action_space=Discrete((0, 1, 2)))


OPTIMAL, BEHAVIOUR = [0.81, 0.9, 1], [0.9**2 * 0.7**2, 0.9 * 0.7, 1]


@pytest.mark.parametrize("algo", BY_KIND["discrete"])
def test_the_corridor_is_solved(algo):
    values = settings(
        algo,
        batch_size=512,
        discount=0.9,
        lr=5e-3 if algo == "model_gradient" else 1e-3,
        target_period=20,
        quantiles=8,
        penalty_weight=0.01,
        steps=900,
        episodes=32,
        caution=0,
        pessimism=0,
    )
    for role in values.keys() & {"world", "clone"}:
        values[role] |= {"steps": 500, "batch_size": 128, "hidden": [32, 32], "validate_every": 50}
    run = make_run(algo, [values], [corridor()], [0], [900])
    pretrain(run.learner, values, corridor(), RAW)
    run.train()
    rooms = torch.eye(3)[None]
    policy = run.learner.policy(rooms)
    assert policy.mode.tolist() == [[0, 1, 2]]
    if algo == "model_gradient":  # whose values are in deviations of the reward
        said = run.learner.value(Moment(rooms[None], torch.tensor([[[3.0, 2, 1]]])))
        learned, expected = (said * run.learner.imagined.rewards[0, 0])[0, 0].diag()[None], OPTIMAL
    elif algo == "discrete_bc":
        learned, expected = policy.logits.softmax(-1), [0.7] * 3
    elif algo == "discrete_crr":
        assert policy.logits.softmax(-1)[0].diag().min() > 0.95
        learned, expected = run.learner.q(rooms), OPTIMAL
    else:
        learned, expected = policy.values, BEHAVIOUR if algo in ("bve", "mce") else OPTIMAL
    assert learned[0].diag().tolist() == pytest.approx(expected, abs=0.05)


class TwoSteps:
    """From state 0 to state 1 by action 0, with reward 1. The second copy terminates."""

    def sample(self, size):
        return Batch(
            obs=torch.tensor([[[1.0, 0], [1, 0]]]),
            action=torch.tensor([[0, 0]]),
            reward=torch.tensor([[1.0, 1]]),
            next_obs=torch.tensor([[[0.0, 1], [0, 1]]]),
            terminated=torch.tensor([[False, True]]),
            next_action=torch.tensor([[0, 0]]),
            return_to_go=torch.tensor([[4.5, 1]]),
        )


# Without hidden layers a network is a table: a row a state, a column an action.
TABLES = {
    "q": [[1.5, 0.5], [2, 3]],
    "q_target.network": [[0, 0], [10, 6]],
    "behaviour": [[0, math.log(3)], [math.log(4), 0]],
    "actor": [[0, math.log(3)], [0, 0]],
    "actor_target.network": [[0, 0], [50, 0]],
}
TABLES |= {"z": TABLES["q"], "z_target.network": TABLES["q_target.network"]}
# With discount 0.5, Double DQN's targets are 1 + 6 / 2 = 4 and 1. Errors of 2.5 and 0.5 cost 2
# and 0.125. A next action of 0 gives the target 6, or 2 without a target network.
DOUBLE, ACTION_0 = [2, 0.125], [4, 0.125]
LOSSES = {
    "discrete_bc": {"cloning_loss": [math.log(4)] * 2},
    "bve": {"td_loss": [0.125, 0.125]},
    "mce": {"return_loss": [2.5, 0.125]},
    "dqn": {"td_loss": DOUBLE},
    "qrdqn": {"quantile_loss": [1, 0.0625]},
    "rem": {"td_loss": DOUBLE},
    "discrete_bcq": {"td_loss": ACTION_0, "cloning_loss": [math.log(4)] * 2},
    "discrete_cql": {"td_loss": DOUBLE, "gap": [math.log(1 + math.exp(-1))] * 2},
    "discrete_crr": {"td_loss": ACTION_0, "actor_loss": [math.log(4)] * 2},
}


def tabular(algo, **changes):
    values = settings(algo, hidden=[], discount=0.5, quantiles=1, heads=1, samples=50, **changes)
    agent = ALGORITHMS[algo].build([values], Spec(2, Discrete((0, 1))), Members([0]))
    for name, module in agent.named_modules():
        if isinstance(module, MLP):
            module.last.weight.data[0] = torch.tensor(TABLES[name])
    return agent


@pytest.mark.parametrize("algo", LOSSES)
def test_losses(algo):
    metrics = tabular(algo).update(TwoSteps())
    for name, expected in LOSSES[algo].items():
        assert metrics[name][0].tolist() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("algo", "network", "gradient"),
    [
        # Huber's slopes -1 and 0.5 average to -0.25. The gap adds 0.1 (softmax - one-hot).
        ("discrete_cql", "q", [-0.25 - 0.1 / (1 + math.e), 0.1 / (1 + math.e)]),
        # Softmax - one-hot, and 0.01 times the slope of the mean squared logit.
        ("discrete_bcq", "behaviour", [-0.75, 0.75 + 0.01 * math.log(3)]),
    ],
)
def test_the_terms_of_a_loss_have_their_weights(algo, network, gradient):
    agent, seen = tabular(algo), []
    getattr(agent, network).last.bias.register_hook(seen.append)
    agent.update(TwoSteps())
    assert seen[0].flatten().tolist() == pytest.approx(gradient, rel=1e-5)


def test_quantile_loss_and_its_slope():
    # Levels 1/4 and 3/4. The errors of the first quantile are 0.5 and 3, of the second -1.5 and 1.
    predicted = torch.tensor([[[0.0, 2]]], requires_grad=True)
    loss = quantile_loss(predicted, torch.tensor([[[0.5, 3]]]))
    assert loss.item() == (0.25 * 0.125 + 0.25 * 2.5) / 2 + (0.25 * 1 + 0.75 * 0.5) / 2
    loss.backward()
    assert predicted.grad.tolist() == [[[-(0.25 * 0.5 + 0.25) / 2, (0.25 - 0.75) / 2]]]


def test_quantiles_spread_over_the_distribution():
    quantiles, stream = torch.zeros(1, 1, 5, requires_grad=True), Members([0]).stream("target")
    optimizer = torch.optim.Adam([quantiles], 0.1)
    for _ in range(500):
        optimizer.zero_grad()
        quantile_loss(quantiles, 10 * stream.normal(1, 500)).backward()
        optimizer.step()
    assert quantiles.flatten().tolist() == pytest.approx([-12.8, -5.2, 0, 5.2, 12.8], abs=0.7)


def test_rem_mixes_its_heads():
    agent = ALGORITHMS["rem"].build(
        [settings("rem", heads=4)], Spec(5, Discrete((0, 1))), Members([0])
    )
    obs, mixture = agent.noise.normal(7, 5), torch.tensor([[0.1, 0.2, 0.3, 0.4]])
    heads = agent.q(obs)
    torch.testing.assert_close(mixed(agent.q, obs, mixture), heads @ mixture[0])
    torch.testing.assert_close(agent.q_values(obs), heads.mean(-1))


def test_bcq_allows_actions_above_the_threshold():
    logits = torch.tensor([[[0.6, 0.19, 0.17, 0.04]]]).log()
    assert allowed(logits, torch.tensor([[0.3]])).tolist() == [[[True, True, False, False]]]


def test_crr_baselines():
    q = torch.tensor([1.0, 2, 5]).expand(2, 1, 3)
    action, drawn = torch.tensor([[1], [1]]), torch.tensor([0, 0, 0, 2]).expand(2, 1, 4)
    assert advantage(q, action, drawn, {"max": torch.tensor([[False], [True]])}).tolist() == [
        [0],
        [-3],
    ]
