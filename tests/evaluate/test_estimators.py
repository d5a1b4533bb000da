"""Each estimator against values that are known exactly."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from offrl import Box, Dataset, Discrete
from offrl.algos import ALGORITHMS
from offrl.evaluate import wis
from offrl.evaluate.answers import answers
from offrl.evaluate.counted import CountedWorld
from offrl.evaluate.distance import action_distance
from offrl.evaluate.fqe import fqe_estimate, fqe_run
from offrl.evaluate.imagined import World, model_estimate
from offrl.evaluate.logged import logged_return
from offrl.models.density import DensityLearner
from offrl.models.dynamics import DynamicsLearner
from offrl.nn import Members
from offrl.training.logged import SCALED, LoggedData
from offrl.training.loop import Run
from tests.helpers import config, settings

TWO = Discrete((0, 1))


def defaults(name):
    return config("budget=laptop")["estimators"][name]


def log(rows, space=TWO, **options):
    """Rows of (observation, action, reward, terminated, truncated, next observation)."""
    return Dataset.from_arrays(*zip(*rows, strict=True), action_space=space, **options)


def linear_policy(dataset, weights, bias=0.0, algo="discrete_bc", mean=0.0):
    agent = ALGORITHMS[algo].build([settings(algo, hidden=[])], dataset.spec, Members([0]))
    layer = agent.get_submodule(agent.acting[0]).last
    layer.weight.data[0], layer.bias.data[:] = torch.tensor(weights), torch.tensor(bias)
    agent.scaler.mean[:] = mean
    return agent


def fqe(dataset, candidate, discount, **changes):
    given, values = [answers(candidate, dataset)], defaults("fqe") | changes
    run = fqe_run(dataset, given, Members([0]), values, discount, protocol=SCALED)
    run.train()
    return fqe_estimate(run, 0, dataset)


def importance(dataset, candidate, discount, behaviour=None):
    behaviour = wis.logged_log_probs(dataset) if behaviour is None else behaviour
    ratio = wis.discrete_log_probs(answers(candidate, dataset), dataset) - behaviour
    return wis.weighted_importance_sampling(dataset, ratio, discount)


def fit(kind, name, dataset, steps):
    learner = kind.build([defaults(name)], dataset.spec, Members([0]))
    data = LoggedData([dataset], Members([0]), needs=learner.needs, protocol=SCALED)
    Run(learner, data, [steps]).train()
    return learner


@pytest.mark.parametrize("offset", [0, 1000])
def test_fqe_asks_the_policy_about_the_next_state_through_its_own_scaling(offset):
    a, b = offset - 1.0, offset + 1.0
    rows = [
        row
        for first in (0, 1)
        for second in (0, 1)
        for row in [(a, first, 0, 0, 0, b), (b, second, second, 1, 0, b)]
    ]
    data = log(rows)
    zero_then_one = linear_policy(data, [[-1.0, 1]], algo="dqn", mean=offset)
    assert fqe(data, zero_then_one, 0.9).interval.value == pytest.approx(0.9, abs=0.02)


def test_fqe_runs_long_enough_for_the_discount_or_says_that_it_did_not():
    # The second action pays 0. Without it, clipping alone would pin every value to 100.
    data = log([(0.0, step % 2, 1 - step % 2, 0, 0, 0.0) for step in range(100)])
    policy = linear_policy(data, [[0.0, 0]], [1.0, 0], algo="dqn")
    whole, short = fqe(data, policy, 0.99), fqe(data, policy, 0.99, refreshes=30, target_period=100)
    assert (whole.interval.value, whole.details["settled"]) == (pytest.approx(100, abs=2), True)
    assert (short.interval.value, short.details["settled"]) == (pytest.approx(26.0, abs=1), False)
    assert short.trust == "low"


def test_fqe_bootstraps_through_a_time_limit():
    data = log([(0.0, step % 2, 1 - step % 2, 0, step % 5 == 4, 0.0) for step in range(100)])
    assert fqe(
        data, linear_policy(data, [[0.0, 0]], [1.0, 0], algo="dqn"), 0.9
    ).interval.value == pytest.approx(10, abs=0.2)


def test_each_episodes_start_counts_once_and_a_gap_makes_no_start():
    long = [(0.0 if step == 0 else -1.0, 0, 0, step == 2999, 0, -1.0) for step in range(3000)]
    data = log([*long, (1.0, 0, 10, 0, 0, -1.0), (-1.0, 0, 0, 1, 0, -1.0)], Discrete((0,)))
    policy = linear_policy(data, [[0.0]])
    assert fqe(data, policy, 0.9, batch_size=2048).interval.value == pytest.approx(5, abs=0.5)
    gappy = log([(0.0, 0, 0, 0, 0, 1.0), (5.0, 0, 0, 1, 0, 6.0), (0.0, 0, 0, 1, 0, 1.0)])
    assert gappy.starts_at_reset.tolist() == [True, False, True]


def test_fqe_does_not_depend_on_the_actions_units():
    unit = np.random.default_rng(0).uniform(-1, 1, 500)
    values = []
    for space, action in [(Box((-1,), (1,)), unit), (Box((0,), (100,)), 50 + 50 * unit)]:
        data = log(
            [
                (0.0, each, 1 - (u - 0.2) ** 2, 1, 0, 0.0)
                for each, u in zip(action, unit, strict=True)
            ],
            space,
        )
        seventy = linear_policy(data, [[0.0]], np.arctanh(0.4).item(), algo="td3_bc")
        values.append(fqe(data, seventy, 0.9).interval.value)
    assert values == pytest.approx([0.96] * 2, abs=0.02)
    assert values[0] == pytest.approx(values[1], abs=0.01)


def test_wis_on_two_episodes():
    data = log([(0.0, 0, 0, 1, 0, 0.0), (0.0, 1, 1, 1, 0, 0.0)], action_probs=[0.75, 0.25])
    found = importance(data, linear_policy(data, [[0.0, 0]], np.log([0.25, 0.75]).tolist()), 0.99)
    assert found.interval.value == pytest.approx(0.9)
    assert found.details["unweighted"] == pytest.approx(1.5)
    assert found.details["effective_sample_size"] == pytest.approx(1.22, abs=0.005)
    assert found.trust == "low"
    never = linear_policy(data, [[0.0, 0]], [0.0, 1], algo="dqn")
    assert importance(data.section(0, 1), never, 0.99).interval.value is None


def test_uneven_episodes_with_and_without_probabilities():
    rows = [
        (float(left), 0, 1, left == 1, 0, left - 1.0)
        for length in (1, 2, 5)
        for left in range(length, 0, -1)
    ]
    data = log(rows, action_probs=[0.5] * 8)
    logger = linear_policy(data, [[0.0, 0]])
    assert importance(data, logger, 1).interval.value == pytest.approx(8 / 3)
    assert logged_return(data, 1).value == pytest.approx(8 / 3)
    bare, always_first = (
        replace(data, action_probs=None),
        linear_policy(data, [[0.0, 0]], [1.0, 0], algo="dqn"),
    )
    assert fqe(bare, always_first, 1).interval.value == pytest.approx(8 / 3, abs=0.1)


def test_logged_densities_are_brought_to_unit_actions():
    data = log([(0.0, 30.0, 0, 1, 0, 0.0)], Box((0,), (100,)), action_probs=[0.01])
    assert np.exp(wis.logged_log_probs(data)) == pytest.approx([0.5])


class TestOnAStochasticProblem:
    """Two states. Action a in state s pays REWARD, then moves to state 1 with the chance MOVE, and
    ends the episode with the chance END. The values come from solving the Bellman equation."""

    REWARD, MOVE, END = (
        np.array([[0, 0.5], [2, 1]]),
        np.array([[0.8, 0.3], [0.6, 0.9]]),
        np.array([[0.2, 0.4], [0.3, 0.2]]),
    )
    BEHAVIOUR, POLICY = np.array([[0.5, 0.5], [0.4, 0.6]]), np.array([[0.75, 0.25], [0.7, 0.3]])

    def exact(self, discount):
        moves = np.stack([1 - self.MOVE, self.MOVE], -1) * (1 - self.END[..., None])
        chain = np.einsum("sa,sat->st", self.POLICY, moves)
        return np.linalg.solve(np.eye(2) - discount * chain, (self.POLICY * self.REWARD).sum(1))[0]

    @pytest.fixture
    def problem(self):
        random, rows, probs, state = np.random.default_rng(0), [], [], 0
        while len(rows) < 30_000 or state:
            action = int(random.random() < self.BEHAVIOUR[state, 1])
            following, end = (
                int(random.random() < each[state, action]) for each in (self.MOVE, self.END)
            )
            rows.append(
                (
                    np.eye(2, dtype=int)[state],
                    action,
                    self.REWARD[state, action],
                    end,
                    0,
                    np.eye(2, dtype=int)[following],
                )
            )
            probs.append(self.BEHAVIOUR[state, action])
            state = 0 if end else following
        data = log(rows, action_probs=probs)
        return data, linear_policy(data, np.log(self.POLICY).tolist())

    def test_the_candidate_differs_from_the_log(self, problem):
        assert abs(logged_return(problem[0], 0.9).value - self.exact(0.9)) > 0.3

    def test_fqe(self, problem):
        assert fqe(*problem, 0.9, batch_size=1024).interval.value == pytest.approx(
            self.exact(0.9), rel=0.05
        )

    def test_wis_with_logged_and_cloned_probabilities(self, problem):
        found = importance(*problem, 0.9).interval
        assert found.low < self.exact(0.9) < found.high < found.low + 0.4
        density = fit(DensityLearner, "density", problem[0], 1500).best.network
        cloned = importance(*problem, 0.9, wis.cloned_log_probs(density, problem[0])[0])
        assert cloned.interval.value == pytest.approx(self.exact(0.9), rel=0.05)

    def test_the_counted_model(self, problem):
        data, candidate = problem
        played = CountedWorld.if_it_fits(data, 0).play(candidate, 2000, 60, 0.9, lambda: None)
        assert played.discounted.mean() == pytest.approx(self.exact(0.9), rel=0.03)
        assert played.careful.mean() == pytest.approx(self.exact(1), rel=0.03)

    def test_distance(self, problem):
        data, candidate = problem
        visits = data.obs.mean(0)
        agreement = visits @ (self.POLICY * self.BEHAVIOUR).sum(1)
        assert action_distance(answers(candidate, data), data).interval.value == pytest.approx(
            1 - agreement, abs=0.01
        )


def test_the_ensemble_on_a_noisy_linear_problem_and_beyond_its_data():
    # x' = x / 2 + a + noise, and the reward is x'. From x = 0, a constant a earns 2a (1 - 2^-t).
    random, rows = np.random.default_rng(0), []
    for _ in range(1500):
        x = 0.0
        for step in range(5):
            action = random.uniform(-0.3, 0.3)
            following = x / 2 + action + random.normal(0, 0.05)
            rows.append((x, action, following, 0, step == 4, following))
            x = following
    data = log(rows, Box((-1,), (1,)))
    world = World(
        fit(DynamicsLearner, "dynamics", data, 1500).product, data, Members([0]), "learned"
    )
    assert world.unexplained < 0.1

    def play(action):
        constant = linear_policy(data, [[0.0]], np.arctanh(action).item(), algo="td3_bc")
        return world.play(constant, 1000, 5, 0.9, lambda: None)

    inside, outside, rewards = play(0.1), play(0.99), 0.2 * (1 - 0.5 ** np.arange(1, 6))
    assert inside.careful.mean() == pytest.approx(rewards.sum(), rel=0.05)
    assert inside.discounted.mean() == pytest.approx(rewards @ 0.9 ** np.arange(5), rel=0.05)
    assert outside.within_data.mean() < 0.5 < 0.99 < inside.within_data.mean()
    assert outside.careful.mean() < outside.plain.mean() / 2


def test_the_counted_models_interval_allows_for_a_small_log():
    covered = 0
    for seed in range(40):
        rewards = np.random.default_rng(seed).normal(size=80)
        data = log([(0, step % 2, reward, 1, 0, 0) for step, reward in enumerate(rewards)])
        first_arm = linear_policy(data, [[0.0, 0]], [1.0, 0], algo="dqn")
        played = CountedWorld(data, 0).play(first_arm, 64, 1, 1, lambda: None)
        found = model_estimate(played, 0).interval
        covered += found.low < 0 < found.high
    assert covered >= 34


def test_a_clock_column_does_not_make_a_good_model_look_bad():
    actions = np.random.default_rng(0).uniform(-1, 1, 3000)
    rows = [
        ((a / 2, 0.01 * (t % 100)), a, a, 0, 1, (a, 0.01 * (t % 100 + 1)))
        for t, a in enumerate(actions)
    ]
    data = log(rows, Box((-1,), (1,)))
    assert (
        World(
            fit(DynamicsLearner, "dynamics", data, 500).product, data, Members([0]), "never"
        ).unexplained
        < 0.02
    )
