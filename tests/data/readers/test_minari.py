import json
from dataclasses import replace

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest
from minari.data_collector import EpisodeBuffer

from offrl import Box, Dataset, Discrete, OffrlError
from offrl.data import minari as writer
from offrl.data.dataset import ARRAYS
from offrl.data.minari import write_minari
from offrl.data.readers import read_log, source_files
from offrl.data.spaces import Encoding

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")
SPACES = [Discrete((-1, 0, 1)), Discrete(("up", "01", 1)), Discrete((0, 2, 3)), Box((0, 0), (9, 2))]


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


@pytest.fixture
def theirs(tmp_path):
    """Twelve episodes, so that episode_10 comes before episode_2 as text."""
    random = np.random.default_rng(0)
    episodes = [
        EpisodeBuffer(
            observations={
                "place": random.normal(size=(steps + 1, 2)),
                "gear": random.integers(3, size=steps + 1),
            },
            actions=random.integers(1, 3, steps),
            rewards=random.normal(size=steps),
            terminations=np.arange(steps) == steps - steps % 2,
            truncations=np.arange(steps) == steps - 1 + steps % 2,
        )
        for steps in range(1, 13)
    ]
    parts = {"place": gym.spaces.Box(-9, 9, (2,), np.float64), "gear": gym.spaces.Discrete(3)}
    spaces = {
        "observation_space": gym.spaces.Dict(parts),
        "action_space": gym.spaces.Discrete(3, start=1),
    }
    minari.create_dataset_from_buffers("toy-v0", episodes, **spaces)
    return tmp_path / "toy-v0", episodes


def edit_description(folder, **changes):
    file = folder / "data" / "metadata.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def random_dataset(space, seed):
    random = np.random.default_rng(seed)
    obs = random.normal(size=(41, 3)) if seed % 2 else random.integers(9, size=(41, 3), dtype="u1")
    if isinstance(space, Box):
        actions = random.uniform(0, 2, (40, 2)).astype(np.float32)
    else:
        actions = np.array(space.labels)[random.integers(space.size, size=40)]
    data = Dataset.from_arrays(
        obs[:-1],
        actions,
        random.normal(size=40),
        *(random.random((2, 40)) < 0.15),
        obs[1:] if seed < 2 else None,
        action_space=space,
        action_probs=random.uniform(0.1, 1, 40),
    ).section(seed, 39)
    spec = replace(data.spec, encoding=Encoding(9) if seed == 2 else Encoding())
    return replace(data, spec=spec, measures={"random_return": 1.0, "tq": 0.5})


def test_what_minari_wrote_imports_exactly(theirs):
    folder, episodes = theirs
    edit_description(folder, ref_min_score=-3, ref_max_score=40)
    log = read_log(folder)
    data = log.dataset
    observed = [np.c_[each.observations["gear"], each.observations["place"]] for each in episodes]
    np.testing.assert_array_equal(data.observations, np.concatenate(observed))
    for name, ours in {
        "actions": data.spec.actions.to_user(data.actions),
        "rewards": data.rewards,
        "terminations": data.terminated,
        "truncations": data.truncated,
    }.items():
        np.testing.assert_array_equal(ours, np.concatenate([getattr(e, name) for e in episodes]))
    assert data.measures == {"random_return": -3, "online_return": 40}
    assert log.notes == ["The log never takes these actions: 3."]
    assert source_files(folder) == source_files(folder / "data" / "main_data.hdf5")


def test_an_episode_without_its_final_observation_is_refused(theirs):
    folder, _ = theirs
    with h5py.File(folder / "data" / "main_data.hdf5", "a") as file:
        file["episode_4/observations/place"].resize(5, axis=0)
    with pytest.raises(OffrlError, match=r"episode_4.*has 5 rows.*needs 6"):
        read_log(folder)


def test_an_episode_past_the_stated_limit_is_kept_whole(theirs):
    folder, _ = theirs
    edit_description(folder, env_spec=json.dumps({"id": "Toy-v0", "max_episode_steps": 6}))
    log = read_log(folder)
    assert log.dataset.episode_lengths.tolist() == list(range(1, 13))
    assert any("limit of 6 steps is exceeded by 6 episodes" in note for note in log.notes)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("seed", range(4))
def test_written_and_read_loses_nothing_and_minari_opens_it(space, seed, tmp_path):
    data = random_dataset(space, seed)
    notes = " ".join(write_minari(data, tmp_path / "plant" / "log-v0"))
    read = read_log(tmp_path / "plant" / "log-v0").dataset
    assert (read.spec, read.measures) == (data.spec, data.measures)
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(read, name), getattr(data, name), name, strict=True)
    assert ("lacks the final observation" in notes) == (seed >= 2)
    assert ("positions" in notes) == (space in SPACES[1:3])

    opened = minari.load_dataset("plant/log-v0")
    assert list(minari.list_local_datasets()) == ["plant/log-v0"]
    assert opened.total_steps == len(data)
    assert [each.rewards.sum() for each in opened] == pytest.approx(data.episode_returns)
    for episode in opened:
        assert episode.terminations[-1] or episode.truncations[-1]
        assert all(action in opened.action_space for action in episode.actions)
        assert all(obs in opened.observation_space for obs in episode.observations)


def test_writing_never_replaces_data_or_leaves_a_part(tmp_path, monkeypatch):
    data = random_dataset(SPACES[0], 0)
    (tmp_path / "notes.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(OffrlError, match="exists already"):
            write_minari(data, taken)

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(writer, "_metadata", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_minari(data, tmp_path / "log-v0")
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
def test_several_choices_and_named_parts_in_either_format(tmp_path, data_format):
    episodes = [
        EpisodeBuffer(
            observations={"speed": np.arange(steps + 1.0)[:, None]},
            actions=np.array([[1, step % 3] for step in range(steps)]),
            rewards=np.ones(steps),
            terminations=np.arange(steps) == steps - 1,
            truncations=np.zeros(steps, bool),
        )
        for steps in range(1, 13)
    ]
    spaces = {
        "observation_space": gym.spaces.Dict({"speed": gym.spaces.Box(0, 20, (1,), np.float64)}),
        "action_space": gym.spaces.MultiDiscrete([2, 3]),
    }
    minari.create_dataset_from_buffers("toy-v0", episodes, data_format=data_format, **spaces)
    data = read_log(tmp_path / "toy-v0").dataset
    assert data.episode_returns.tolist() == list(range(1, 13))
    assert data.provenance["observation_names"] == ["speed"]
    assert data.spec.actions.to_user(data.actions[-2:]).tolist() == [[1, 1], [1, 2]]
