"""The continuous algorithms against answers worked out on paper."""

import math
import subprocess
import sys

import numpy as np
import pytest
import torch

from offrl import Box, Dataset, Policy
from offrl.algos.bellman import cloning_penalty, regularised_loss
from offrl.algos.continuous.cql import conservative_gap
from offrl.algos.continuous.crr import project, regression_weight
from offrl.algos.continuous.iql import expectile_loss
from offrl.algos.continuous.td3_bc import published_loss
from offrl.algos.trust_region import conjugate_gradient, generalised_advantages, trust_region_step
from offrl.models.critics import soft_minimum
from offrl.nn import Gaussian, Members
from offrl.policy.file import save_policy
from offrl.testing.packs import noise_dataset
from tests.helpers import BY_KIND, ENVIRON, NORMALIZED, make_run, pretrain, settings

YES, NO = torch.tensor([[True]]), torch.tensor([[False]])


def two_valves():
    """Two steps, in states near 1000 with a constant column, and actions from 0 to 100.

    The best settings are 70 and then 30. Only the second step pays, for both, so the first is
    learned through the values. The log's settings are centred on 50.
    """
    random, count = np.random.default_rng(0), 3000
    first, second = random.normal(50, 20, (2, count)).clip(1, 99)
    reward = 5 - ((first - 70) ** 2 + (second - 30) ** 2) / 400
    start = np.tile([1000, 7, 50.0], (count, 1))
    middle, end = (np.c_[np.full(count, place), np.full(count, 7), first] for place in (1001, 1002))

    def rows(*steps):
        return np.stack(steps, 1).reshape(2 * count, -1)

    zeros = np.zeros(count)
    return Dataset.from_arrays(
        rows(start, middle),
        rows(first, second),
        rows(zeros, reward),
        rows(zeros, zeros + 1),
        next_observations=rows(middle, end),
        action_space=Box((0,), (100,)),
    )


# Weighted regression stops short of the best action: with weights exp(b A), the mean of N(50, 20²)
# moves a share 2b / (1 + 2b) of the way, which is 2/3 for CRR and 6/7 for IQL.
ANSWERS = {"bc": (50, 50), "crr": (63.3, 36.7), "iql": (67.1, 32.9)}


@pytest.mark.parametrize("algo", BY_KIND["continuous"])
def test_the_valves_are_set_in_the_users_units(algo, tmp_path):
    data = two_valves()
    changes = {"hidden": [32, 32], "critic_hidden": [32, 32], "batch_size": 128, "discount": 0.95}
    changes |= {"actor_lr": 2e-3, "critic_lr": 3e-3, "target_rate": 0.05, "target_period": 20}
    changes |= {"perturbation": 0.6, "threshold": -1, "penalty_weight": 0.05, "value_weight": 200}
    changes |= {"horizon": 2, "rollouts": 512, "rollout_every": 100, "atoms": 101, "samples": 4}
    changes |= {"scaling": "paper", "reach": 3, "cloning_steps": 100, "episodes": 32, "window": 2}
    changes |= {"cloning_weight": 0, "latent_limit": 2, "fading_steps": None}
    changes |= {"steps": 1000, "caution": 0.3} if algo == "model_gradient" else {}
    values = settings(algo, **changes | ({"discount": 0.9, "atoms": 151} if algo == "crr" else {}))
    for role in ("dynamics", "cloning", "vae", "world", "clone"):
        values.get(role, {}).update(
            steps=700, hidden=[32, 32], lr=5e-3, batch_size=128, validate_every=100
        )
    if algo == "bremen":
        values |= {"batch_size": 2048, "horizon": 16, "value_steps": 10}
    run = make_run(
        algo, [values], [data], [0], [30 if algo == "bremen" else 1000], protocol=NORMALIZED
    )
    pretrain(run.learner, values, data, protocol=NORMALIZED)
    run.train()
    chosen = Policy(run.learner).act([[1000, 7, 50], [1001, 7, 65]])[:, 0]
    assert chosen.tolist() == pytest.approx(ANSWERS.get(algo, (70, 30)), abs=6)


@pytest.mark.parametrize("algo", ["iql", "td3_bc", "rebrac"])
@pytest.mark.parametrize(("unit", "bound"), [(1, 1), (0.01, 10)])
def test_the_defaults_move_by_the_logs_noise_whatever_the_units(algo, unit, bound):
    """More pays more without end. Weights exp(z) move the mean of a normal by one deviation too."""
    action, zeros = np.random.default_rng(0).normal(0, 0.1, (4000, 1)), np.zeros((4000, 1))
    data = Dataset.from_arrays(
        zeros, action, unit * action, zeros + 1, action_space=Box((-bound,), (bound,))
    )
    values = settings(algo, batch_size=256, actor_lr=1e-4, target_rate=0.1, expectile=0.5)
    (run := make_run(algo, [values], [data], [0], [2000])).train()
    assert Policy(run.learner).act([0]).item() == pytest.approx(0.1, abs=0.04)


def test_the_regularised_loss_is_least_at_its_reach():
    logged = torch.tensor([[[-0.3], [0.3]]])
    action = torch.full_like(logged, 0.6, requires_grad=True)
    loss = regularised_loss(7 * action[..., 0], action, logged, torch.tensor([[2.0]]))
    assert torch.autograd.grad(loss.sum(), action)[0].sum() == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("unit", [1, 300])
def test_the_pull_of_cloning_balances_the_value_at_its_reach(unit):
    """The log's noise is 0.3, so a weight of 1/2 holds the action at 0.6."""
    logged, slopes = torch.tensor([[[-0.3], [0.3]]]), []
    for place in (0.5, 0.6, 0.7):
        action = (level := torch.tensor(place, requires_grad=True)).expand(1, 2, 1)
        slope, weight = torch.full((1, 2, 1), float(unit)), torch.tensor([[0.5]])
        value = unit * action[..., 0] - cloning_penalty(slope, action - logged, weight)
        slopes.append(float(torch.autograd.grad(value.mean(), level)[0]) / unit)
    assert slopes[0] > 0 > slopes[2]
    assert slopes[1] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("unit", [0.01, 100])
def test_crr_weighs_a_usual_advantage_by_e_whatever_the_units(unit):
    value, drawn = unit * torch.tensor([[1.0, -1]]), torch.zeros(1, 2, 3)
    found = regression_weight(value, drawn, {"max": NO}, {"exp": YES}, "unitless")
    assert found[0].tolist() == pytest.approx([np.e, 1 / np.e], rel=1e-4)


def test_a_policy_acts_the_same_in_a_new_process_without_its_data(tmp_path):
    data, values = two_valves(), settings("bcq")
    run = make_run("bcq", [values], [data], [0], [20], protocol=NORMALIZED)
    run.train()
    save_policy(tmp_path / "policy.safetensors", run.learner, 0, values)
    np.save(tmp_path / "obs.npy", data.obs[:100])
    script = (
        "import numpy as np, offrl; policy, obs = offrl.load_policy('.'), np.load('obs.npy');"
        "np.save('acted.npy', [policy.act(obs), [policy.act(each) for each in obs]])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=ENVIRON, check=True)
    expected = run.learner.act_on_codes(data.obs[None, :100])[0]
    assert np.ptp(expected) > 0.1
    np.testing.assert_allclose(np.load(tmp_path / "acted.npy"), [expected] * 2, atol=1e-3)


@pytest.mark.parametrize("algo", ["iql", "td3_bc", "bcq"])
def test_values_bootstrap_through_a_time_limit(algo):
    zeros, action = np.zeros((500, 1)), np.random.default_rng(0).uniform(-1, 1, (500, 1))
    cuts = np.arange(500) % 5 == 4
    data = Dataset.from_arrays(
        zeros, action, zeros + 1, zeros, cuts, zeros, action_space=Box((-1,), (1,))
    )
    run = make_run(
        algo,
        [settings(algo, discount=0.9, critic_lr=0.01, target_rate=0.5, fading_steps=None)],
        [data],
        [0],
        [500, 600],
    )
    run.train()
    assert run.curves(0)["value"][-1] == pytest.approx(10, abs=0.5)


def test_bc_keeps_the_weights_that_did_best_on_held_out_data():
    train, held_out = noise_dataset("continuous", 0, 20), noise_dataset("continuous", 1, 500)
    run = make_run("bc", [settings("bc", lr=0.02)], [train], [0], [400], held_out=[held_out])
    run.train()
    obs, action = (
        torch.from_numpy(held_out.obs)[None],
        held_out.spec.actions.to_unit(held_out.actions),
    )
    kept, last = (
        np.square(each(obs).mode[0].detach().numpy() - action).mean()
        for each in (run.learner.policy, run.learner.actor)
    )
    assert kept == pytest.approx(run.learner.best.error.item(), rel=1e-4)
    assert kept < 0.9 * last


def test_cql_gaps():
    logged, drawn = torch.tensor([[[1.0]]]), torch.tensor([[[[0.0, 2]]]])
    log_density = torch.tensor([[[0.5, 2]]]).log()
    h = conservative_gap(logged, drawn, log_density, {"h": YES})
    rho = conservative_gap(logged, drawn, log_density, {"h": NO})
    assert h.item() == pytest.approx(math.log(2 + math.e**2 / 2) - 1)
    assert rho.item() == pytest.approx(math.log(1 + math.e**2 + math.e) - 1)


def test_cqls_multiplier_follows_the_threshold():
    values = [settings("cql", threshold=threshold) for threshold in (-1, 0, 1000)]
    run = make_run("cql", values, [noise_dataset("continuous", 0)] * 3, [0] * 3, [10])
    run.train()
    assert run.learner.log_multiplier.sign().flatten().tolist() == [0, 1, -1]


def test_crr_projects_onto_its_atoms_and_weighs_by_advantage():
    atoms, probs = torch.tensor([[[0.0, 10, 20]]]), torch.tensor([[[0.5, 0.3, 0.2]]])
    projected = project(torch.tensor([[[-3.0, 12.5, 25]]]), probs, atoms)
    assert projected.flatten().tolist() == pytest.approx([0.5, 0.225, 0.275])
    value, drawn = torch.tensor([[2.0, 9]]), torch.tensor([[[0.0, 3], [0, 3]]])
    exponential = regression_weight(value, drawn, {"max": NO}, {"exp": YES})
    assert exponential[0].tolist() == pytest.approx([math.exp(0.5), 20])
    assert regression_weight(value, drawn, {"max": YES}, {"exp": NO}).tolist() == [[0, 1]]


def test_small_losses():
    assert expectile_loss(torch.tensor([[2.0, -2]]), torch.tensor([[0.75]])).tolist() == [[3, 1]]
    assert soft_minimum(torch.tensor([[[8.0], [4]]])).item() == 5
    action = torch.tensor([[[0.5], [0]]])
    loss = published_loss(torch.tensor([[30.0, -10]]), action, 0 * action, torch.tensor([[2.0]]))
    assert loss.tolist() == [[-3 + 0.25, 1]]


def test_advantages_stop_at_an_episodes_end():
    error, ended = (
        torch.tensor([[[1.0], [2], [4], [8]]]),
        torch.tensor([[[False], [True], [False], [False]]]),
    )
    assert generalised_advantages(error, ended, torch.tensor([[0.5]])).flatten().tolist() == [
        2,
        2,
        8,
        8,
    ]


def test_conjugate_gradient_solves_each_members_own_system():
    matrices, target = (
        torch.tensor([[[4.0, 1], [1, 3]], [[2, 0], [0, 50]]]),
        torch.tensor([[1.0, 2], [2, 100]]),
    )
    solved = conjugate_gradient(lambda x: (matrices @ x[..., None])[..., 0], target)
    torch.testing.assert_close(solved, torch.tensor([[1 / 11, 7 / 11], [1, 2]]))


def test_a_trust_region_step_moves_a_gaussians_mean_by_the_known_amount():
    # For N(mean, 1), the Fisher information is 1, so the step is sqrt(2 limit / (1 + damping)).
    mean, action = (
        torch.zeros(2, 1, 1, requires_grad=True),
        Members([0, 0]).stream("a").normal(500, 1),
    )
    advantage, limit = action[..., 0] * torch.tensor([[1], [-3]]), torch.tensor([[0.01], [0.04]])
    gain, divergence = trust_region_step(
        [mean], lambda: Gaussian(mean.expand_as(action), 0 * action), action, advantage, limit
    )
    assert mean.flatten().tolist() == pytest.approx(
        [(0.02 / 1.1) ** 0.5, -((0.08 / 1.1) ** 0.5)], rel=1e-4
    )
    assert (gain > 0).all()
    assert (divergence <= limit).all()
