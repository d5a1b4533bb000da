import numpy as np
import pytest
import torch

from offrl import Dataset, Discrete, OffrlError
from offrl.collect.behaviours import uniform
from offrl.collect.episodes import collect, generator
from offrl.envs.environment import Environment
from offrl.envs.simulators import InProcess
from offrl.nn import Members
from offrl.testing.packs import noise_dataset
from offrl.training.logged import LoggedData, Protocol
from offrl.training.scaling import reward_unit
from offrl.training.validation import Holdout
from tests.helpers import NORMALIZED, make_run, settings

# Steps 0-1 terminate, 2-3 hit a time limit, and 4-5 are cut. The observation is the step's number.
STEPS = np.arange(6)
THREE_ENDINGS = Dataset.from_arrays(
    STEPS, STEPS, np.ones(6), STEPS == 1, STEPS == 3, STEPS + 1, action_space=Discrete(tuple(STEPS))
)


def seen(column, dataset=THREE_ENDINGS, **options):
    batch = LoggedData([dataset], Members([0]), **options).sample(300)
    return dict(zip(batch.action[0].tolist(), getattr(batch, column)[0].tolist(), strict=True))


def test_only_a_termination_stops_the_bootstrap_unless_told_otherwise():
    assert {step for step, end in seen("terminated").items() if end} == {1}
    assert {
        step for step, end in seen("terminated", protocol=Protocol("terminal")).items() if end
    } == {1, 3}


def test_steps_without_a_next_action_are_left_out():
    following = seen("next_action", needs="next_action")
    assert following.keys() == {0, 1, 2, 4}
    assert [following[step] for step in (0, 2, 4)] == [1, 3, 5]


def test_returns_to_go_leave_out_the_unfinished_episode():
    assert seen("return_to_go", needs="return_to_go", discounts=[0.5]) == {
        0: 1.5,
        1: 1,
        2: 1.5,
        3: 1,
    }
    with pytest.raises(OffrlError, match="return to go"):
        seen("reward", THREE_ENDINGS.section(4, 6), needs="return_to_go", discounts=[0.5])


def test_a_shared_dataset_is_held_once_and_scaled_by_its_own_statistics():
    small, large = noise_dataset("discrete", 0), noise_dataset("discrete", 9)
    data = LoggedData([small, large, small], Members([0, 1, 2]), protocol=NORMALIZED)
    assert len(data.observations.codes) == len(small.observations) + len(large.observations)
    obs = data.sample(5000).obs
    torch.testing.assert_close(obs.mean(1), torch.zeros(3, 5), atol=0.1, rtol=0)
    torch.testing.assert_close(obs.std(1), torch.ones(3, 5), atol=0.1, rtol=0)


@pytest.mark.parametrize(("time_limits", "value"), [("bootstrap", 10), ("terminal", 3.57)])
def test_a_time_limit_is_not_the_end_of_the_task(time_limits, value):
    # One state that pays 1, logged in pieces of 5 steps. With cuts as ends, Q = 1 + 0.9 * 0.8 Q.
    zeros = np.zeros(100)
    data = Dataset.from_arrays(
        zeros + 1,
        zeros,
        zeros + 1,
        zeros,
        np.arange(100) % 5 == 4,
        zeros + 1,
        action_space=Discrete((0,)),
    )
    values = settings("qrdqn", discount=0.9, lr=0.01, target_period=10, quantiles=16)
    run = make_run("qrdqn", [values], [data], [0], [1000], protocol=Protocol(time_limits))
    run.train()
    assert run.learner.policy(torch.ones(1, 1, 1)).values.item() == pytest.approx(value, rel=0.1)


@pytest.mark.parametrize(
    ("rewards", "unit"),
    [([0, 0, 1], 1), ([-9, 9], 1), ([-300, -200], 100), ([0.004], 0.001), ([0], 1)],
)
def test_only_unusual_rewards_are_rescaled(rewards, unit):
    assert reward_unit(np.array(rewards)) == pytest.approx(unit)


def test_summaries_cover_each_members_own_transitions():
    datasets = [noise_dataset("discrete", 1, 3000), noise_dataset("discrete", 2, 50)]
    found = LoggedData(datasets, Members([0, 1]), needs="action").summary(lambda batch: batch.obs)
    for statistic, function in zip(found, [np.mean, np.std, np.min, np.max], strict=True):
        np.testing.assert_allclose(
            statistic[:, 0], [function(each.obs, 0) for each in datasets], rtol=1e-4
        )


def test_held_out_transitions_are_never_trained_on():
    data = noise_dataset("discrete", 0, 100)
    split = Holdout(LoggedData([data], Members([0])), 1000)
    held, trained = (
        set(batch.reward[0].tolist()) for batch in (split.held_out(), split.sample(5000))
    )
    assert (len(held), len(trained), len(held | trained)) == (21, 79, 100)


def test_a_minatar_transition_takes_about_125_bytes_on_the_device():
    env = Environment("breakout")
    dataset = collect(InProcess(env), uniform(env.spec), generator(0, "random"), transitions=3000)
    data = LoggedData([dataset] * 5, Members(range(5)))
    assert (
        sum(each.nbytes for each in [data.observations.codes, *data.columns.values()]) < 125 * 3000
    )
