import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest

import offrl
from offrl import Discrete, OffrlError, save_dataset
from offrl.data.readers import ReadOptions, formats, read_log
from offrl.testing.packs import noise_dataset

OBS = np.arange(8.0)[:, None]
NEORL = {"obs": OBS, "next_obs": OBS + 1, "action": OBS / 10, "reward": OBS, "done": 0 * OBS}


@pytest.fixture
def saved(tmp_path):
    def save(kind, **arrays):
        file = tmp_path / f"log.{kind}"
        if kind == "npz":
            np.savez_compressed(file, **arrays)
        else:
            with h5py.File(file, "w") as content:
                content.update(arrays)
        return file

    return save


@pytest.mark.parametrize(
    ("name", "episodes", "rows", "mean_return", "terminal", "limit"),
    [
        ("cartpole_random_v1.1.0.h5", 4512, 99_999, 22.1629, 4511, None),
        ("pendulum_v1.1.0.h5", 500, 99_500, -180.4808, 0, None),
        ("cartpole_small.json", 3, 102, 34.0, 3, None),
        ("cartpole_final.npz", 57, 26_964, 473.0526, 42, 500),
        ("expert_pendulum.npz", 100, 20_000, -149.8728, 0, 200),
    ],
)
def test_files_that_other_tools_wrote(name, episodes, rows, mean_return, terminal, limit):
    if not (folder := os.environ.get("OFFRL_TEST_DATA")):
        pytest.skip("OFFRL_TEST_DATA does not name the folder of third-party logs")
    file = Path(folder) / "logs" / name
    log = read_log(file)
    assert (log.dataset.num_episodes, log.rows) == (episodes, rows)
    assert log.dataset.mean_return == pytest.approx(mean_return, abs=1e-4)
    assert f"dataset.time_limit={limit}" in log.unsettled if limit else not log.unsettled
    settled = read_log(file, ReadOptions(time_limit=limit))
    assert (settled.dataset.terminated.sum(), settled.unsettled) == (terminal, None)


@pytest.mark.parametrize("index", [np.float32([2, 5, 8]), [0, 2, 5]])
def test_neorl_is_cut_by_its_index_and_ends_by_limit_and_rule(saved, index):
    file = saved("npz", **NEORL, index=index)
    data = read_log(file, time_limit=3, terminal_rule=lambda obs: obs[:, 0] == 8).dataset
    assert np.flatnonzero(data.terminated).tolist() == [1, 7]
    assert np.flatnonzero(data.truncated).tolist() == [4]


def test_d4rl(saved):
    flags = {"terminals": OBS[:, 0] == 2, "timeouts": OBS[:, 0] == 5, "infos/qpos": OBS}
    log = read_log(saved("h5", observations=OBS, actions=OBS / 9, rewards=OBS[:, 0], **flags))
    assert log.dataset.episode_returns.tolist() == [3, 12, 13]
    assert log.dataset.finished.tolist() == [True, True, False]
    assert log.dataset.provenance["format"] == "d4rl"


def test_d3rlpy_ends_once_where_it_flags_twice(saved):
    flags = {"terminals": [0, 1, 1, 0, 0, 0, 0, 0], "episode_terminals": [0, 0, 1, 0, 0, 0, 0, 1]}
    file = saved(
        "h5", observations=OBS, actions=OBS * 5, rewards=OBS, discrete_action=True, **flags
    )
    data = read_log(file).dataset
    assert (data.episode_lengths.tolist(), data.terminated.sum()) == ([3, 5], 1)
    assert data.spec.actions == Discrete(tuple(range(0, 40, 5)))


def test_imitation_keeps_final_observations_and_never_opens_infos(saved):
    arrays = {"acts": [0, 1] * 3, "rews": np.ones(6), "indices": [2], "terminal": [True, True]}
    data = read_log(saved("npz", obs=OBS, infos=np.array([{}]), **arrays)).dataset
    assert data.next_obs[:, 0].tolist() == [1, 2, 4, 5, 6, 7]


def test_stable_baselines_marks_starts(saved):
    file = saved("npz", obs=OBS, actions=OBS, rewards=OBS, episode_starts=OBS[:, 0] % 5 == 0)
    assert read_log(file).dataset.episode_lengths.tolist() == [5, 3]


def test_an_rllib_episode_may_span_lines(read_text):
    first = {"obs": [[0], [5]], "actions": [0, 1], "rewards": [1, 2], "eps_id": [9, 4]}
    first |= {"dones": [False, True], "action_prob": [0.5, 0.25]}
    second = {name: values[:1] for name, values in first.items()} | {"dones": [True]}
    text = f"{json.dumps(first)}\n{json.dumps(second)}\n"
    data = read_text(text).dataset
    assert (data.episode_lengths.tolist(), data.action_probs.tolist()) == ([2, 1], [0.5, 0.5, 0.25])
    with pytest.raises(OffrlError, match=r"cut off.*line 2"):
        read_text(text[:-9])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"action": OBS[:6]}, "'reward' has 8 rows, but 'action' has 6"),
        ({"obs": np.where(OBS == 3, np.inf, OBS)}, "array 'obs', row 3, column 0"),
        ({"obs": OBS.astype(object)}, "'obs' is pickled"),
        ({"index": [2, 7]}, "'index' must"),
        ({"index": [5, 5, 8]}, "'index' must"),
        ({"index": []}, "index"),
    ],
)
def test_bad_arrays_are_refused(saved, changes, message):
    with pytest.raises(OffrlError, match=rf"log\.npz.*{message}"):
        read_log(saved("npz", **NEORL | {"index": [8]} | changes))


@pytest.mark.parametrize("kind", ["npz", "h5"])
def test_a_cut_off_file_is_refused(saved, kind):
    file = saved(kind, **NEORL)
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(OffrlError, match="cut off"):
        read_log(file)


def test_arrays_that_expand_past_the_limit_are_refused(saved, monkeypatch):
    monkeypatch.setattr(formats, "SIZE_LIMIT", 50_000)
    packed, sparse = saved("npz", **NEORL, more=np.zeros(10_000)), saved("h5", action=[0], r=[0])
    with h5py.File(sparse, "a") as content:
        content.create_dataset("obs", (10**6, 10**6), "f4", chunks=True)
    for file in (packed, sparse):
        with pytest.raises(OffrlError, match="the limit is"):
            read_log(file)


def test_our_own_file_is_known_by_content_and_takes_a_declared_space(tmp_path):
    data = noise_dataset("discrete", 0)
    save_dataset(data, tmp_path / "log.csv")
    labels = [*reversed(data.spec.actions.labels), "spare"]
    read = read_log(tmp_path / "log.csv", ReadOptions(action_labels=labels)).dataset
    logged = data.spec.actions.to_user(data.actions).tolist()
    assert read.spec.actions.to_user(read.actions).tolist() == logged
    assert read.spec.actions.labels == tuple(labels)


def test_terminals_on_runs_of_steps_get_a_note(tmp_path):
    rows = np.arange(60)
    arrays = {"observations": rows[:, None] * 0.1, "actions": np.sin(rows), "rewards": rows % 2}
    for name, terminals in [("maze", rows % 20 > 9), ("plain", rows % 20 == 19)]:
        np.savez(tmp_path / f"{name}.npz", **arrays, terminals=terminals, timeouts=rows < 0)
        notes = offrl.inspect(tmp_path / f"{name}.npz").notes
        assert any("27 episodes of one step" in each for each in notes) == (name == "maze")
