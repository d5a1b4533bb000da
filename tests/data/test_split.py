import numpy as np
import pandas as pd

import offrl
from offrl.data.split import hold_out
from offrl.testing.packs import noise_dataset


def test_whole_episodes_are_held_out_and_none_is_lost():
    whole = noise_dataset("discrete", 0, 900)
    train, test = hold_out(whole, 0.1, seed=0)
    assert test.num_episodes == round(0.1 * whole.finished.sum())
    assert test.finished.all()
    assert sorted([*train.episode_returns, *test.episode_returns]) == sorted(whole.episode_returns)
    for part in (train, test):
        steps = np.flatnonzero(np.isin(whole.rewards, part.rewards))
        np.testing.assert_array_equal(part.next_obs, whole.next_obs[steps])


def test_a_lone_episode_is_kept_for_training():
    whole = noise_dataset("discrete", 0)
    first = whole.section(0, whole.episode_ends[0])
    assert hold_out(first, 0.1, seed=0) == (first, None)


def test_stretches_of_one_running_history_are_held_out():
    steps = np.arange(3000.0)
    table = pd.DataFrame({"obs": steps, "action": steps % 2, "reward": steps})
    train, test = hold_out(offrl.read_log(table, ends="continuing"), 0.1, 0)
    assert (len(test), sorted([*train.rewards, *test.rewards])) == (300, steps.tolist())
    for part in (train, test):
        assert (part.next_obs[:, 0] == part.rewards + 1)[part.has_successor].all()
