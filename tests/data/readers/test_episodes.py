import numpy as np
import pytest

from offrl import Box, Dataset, Discrete, OffrlError
from offrl.data.readers import ReadOptions, read_log


def table(**columns):
    count = len(next(iter(columns.values())))
    columns = {"obs": range(count), "action": [0] * count, "reward": [1] * count} | columns
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def ending(*lengths):
    return [int(step == length - 1) for length in lengths for step in range(length)]


def ends(log):
    data, last = log.dataset, log.dataset.episode_ends - 1
    kinds = np.where(data.terminated[last], "T", np.where(data.truncated[last], "L", "-"))
    return "".join(kinds)


def noted(log, words):
    return any(words in note for note in log.notes)


def test_a_one_step_episode_and_both_final_observations_are_kept(read_text):
    columns = {"obs": [0, 10, 11, 12], "next_obs": [1, 11, 12, 13]}
    log = read_text(table(**columns, terminated=[1, 0, 0, 0], truncated=[0, 0, 0, 1]))
    assert log.dataset.observations[:, 0].tolist() == [0, 1, 10, 11, 12, 13]
    assert ends(log) == "TL"


def test_no_successor_comes_from_the_following_episode(read_text):
    log = read_text(table(obs=[0, 1, 100, 101], timeout=[0, 1, 0, 1]))
    assert log.dataset.next_obs[:, 0].tolist() == [1, 1, 101, 101]
    assert log.dataset.steps_without_successor == 2
    assert noted(log, "2 rows have no successor")


def test_rewards_on_adjacent_ends_survive(read_text):
    flags = [0, 0, 1, 1, 0, 1]
    assert read_text(table(reward=flags, done=flags)).dataset.episode_returns.tolist() == [1, 1, 1]
    assert noted(read_text(table(reward=[0] * 6, done=flags)), "Every reward is zero")


def test_returns_include_rows_that_have_no_successor(read_text):
    log = read_text(table(reward=np.repeat([1, 2, 3], 5), timeout=ending(5, 5, 5)))
    assert log.dataset.episode_returns.tolist() == [5, 10, 15]


@pytest.mark.parametrize(
    ("columns", "options", "expected", "override"),
    [
        ({"done": ending(2, 5, 5)}, {}, "TLL", "dataset.time_limit=5"),
        ({"done": ending(2, 5, 5)}, {"time_limit": 5}, "TLL", None),
        ({"done": ending(2, 5, 5)}, {"ends": "terminated"}, "TTT", None),
        ({"done": ending(2, 5, 5)}, {"ends": "truncated"}, "LLL", None),
        ({"done": ending(2, 5, 3)}, {}, "TTT", None),
        ({"done": ending(1, 1, 1)}, {}, "TTT", None),
        ({"terminated": ending(2, 5, 5)}, {}, "TTT", None),
        ({"done": ending(2, 2), "timeout": [0, 0, 0, 1]}, {}, "TL", None),
        ({"done": ending(2, 2), "terminated": [0, 0, 0, 1]}, {}, "LT", None),
        ({"done": [0, 0, 0, 0, 1, 0]}, {"time_limit": 3}, "LT-", None),
        ({"episode": "aabbbc", "done": [0, 1, 0, 0, 0, 0]}, {}, "TL-", None),
        ({"episode": "aabbb"}, {}, "TL", "dataset.ends=terminated"),
        ({"step": [0, 1, 2, 0, 1, 2]}, {}, "LL", "dataset.time_limit=3"),
    ],
)
def test_why_episodes_end(read_text, columns, options, expected, override):
    log = read_text(table(**columns), **options)
    assert ends(log) == expected
    assert override in log.unsettled if override else log.unsettled is None


def test_the_users_options_win_over_the_environment(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text(table(done=ending(2, 3)))
    environment = {"space": Discrete((0, 1)), "time_limit": 3}
    assert ends(read_log(file, **environment)) == "TL"
    log = read_log(file, ReadOptions(ends="terminated", action_labels=[5, 0]), **environment)
    assert (ends(log), log.dataset.spec.actions.labels) == ("TT", (5, 0))


def test_ids_too_large_for_floats_are_told_apart_and_regrouped(read_text):
    log = read_text(table(episode=[2**70, 2**70 + 1] * 2, terminated=[0, 0, 1, 1]))
    assert log.dataset.obs[:, 0].tolist() == [0, 2, 1, 3]
    assert noted(log, "interleaved")


@pytest.mark.parametrize(
    "times",
    [
        [10, 8, 9],
        [17 * 10**17 + 3, 17 * 10**17 + 1, 17 * 10**17 + 2],
        ["2024-01-02 00:30:00+00:00", "2024-01-01T23:00:00Z", "2024-01-02 01:00:00+01:00"],
    ],
)
def test_rows_are_put_in_the_order_of_time(read_text, times):
    log = read_text(table(episode="aaa", time=times, terminated=[1, 0, 0]))
    assert log.dataset.obs[:, 0].tolist() == [1, 2, 0]


@pytest.mark.parametrize("times", [[22, 23, 0], [0, 1, 1], ["01/02/24", "02/02/24", "01/03/24"]])
def test_a_time_that_gives_no_sure_order_is_refused(read_text, times):
    text = table(episode="aaa", time=times, terminated=[0, 0, 1])
    with pytest.raises(OffrlError, match=r"column 'time'.*dataset\.columns\.time=null"):
        read_text(text)
    assert read_text(text, columns={"time": None}).dataset.obs[:, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("sign", [{"step": [0, 1, 3, 4]}, {"next_obs": [1, 2, 4, 5]}])
def test_no_transition_spans_a_missing_row(read_text, sign):
    log = read_text(table(obs=[0, 1, 3, 4], episode="aaaa", done=ending(4), **sign), time_limit=9)
    assert log.dataset.episode_lengths.tolist() == [2, 2]
    assert log.dataset.starts_at_reset.tolist() == [True, False]


@pytest.mark.parametrize(
    "columns", [{"time": [10, 30, 20, 40]}, {"episode": "aaaa", "step": [0, 1, 0, 1]}]
)
def test_episodes_that_overlap_in_time_are_not_sorted_into_each_other(read_text, columns):
    data = read_text(table(**columns, terminated=ending(2, 2))).dataset
    assert data.observations[:, 0].tolist() == [0, 1, 1, 2, 3, 3]


def test_a_time_limit_that_was_no_reset_is_pointed_out(read_text):
    log = read_text(table(next_obs=[1, 2, 3, 4], timeout=ending(2, 2)))
    assert noted(log, "begins where the last one ended")


@pytest.mark.parametrize(
    ("actions", "options", "space"),
    [
        ([20.0, 30.0, 50.0], {}, Box((20,), (50,))),
        ([20.0, 30.0, 50.0], {"action_kind": "discrete"}, Discrete((20, 30, 50))),
        ([20, 30, 50], {"action_low": 0, "action_high": 100}, Box((0,), (100,))),
        ([0, 2, 3], {}, Discrete((0, 2, 3))),
        ([0, 2, 3], {"action_labels": [0, 1, 2, 3]}, Discrete((0, 1, 2, 3))),
        ([-1.0, 0.0, 1.0], {}, Discrete((-1, 0, 1))),
        (["01", "1", "01"], {}, Discrete(("01", "1"))),
        ([2**60, 2**60 + 1, 2], {}, Discrete((2, 2**60, 2**60 + 1))),
        (["up", "none", "up"], {}, Discrete(("none", "up"))),
        ([1, "stop", 1], {"action_labels": [1, "stop"]}, Discrete((1, "stop"))),
    ],
)
def test_a_declared_space_wins_and_a_guess_is_told(read_text, actions, options, space):
    log = read_text(table(action=actions, done=ending(3)), **options)
    data = log.dataset
    assert data.spec.actions == space
    logged = space.to_user(data.actions) if isinstance(space, Discrete) else data.actions[:, 0]
    assert logged.tolist() == actions
    assert noted(log, "guessed") == (not options.keys() - {"action_kind"})


def test_arrays_take_the_same_path():
    arrays = [0, 10, 1, 11, 12], [0] * 5, [1] * 5, [0, 0, 1, 0, 1]
    data = Dataset.from_arrays(*arrays, episode=list("ababb"), time_limit=3)
    assert data.obs[:, 0].tolist() == [0, 1, 10, 11, 12]
    assert data.terminated.tolist() == [0, 1, 0, 0, 0]
    assert data.truncated.tolist() == [0, 0, 0, 0, 1]
