import numpy as np
import pytest

from offrl import Box, Dataset, Discrete, OffrlError, archive, load_dataset, save_dataset
from offrl.data.dataset import ARRAYS, concatenate
from offrl.testing.packs import noise_dataset


def two_episodes(**changes):
    """One step that terminates, then three that run into a time limit."""
    arrays = {
        "observations": [[0.0], [10], [11], [12]],
        "actions": [0, 1, 0, 1],
        "rewards": [5, 1, 2, 4],
        "terminated": [1, 0, 0, 0],
        "truncated": [0, 0, 0, 1],
        "next_observations": [[1.0], [11], [12], [13]],
    }
    return Dataset.from_arrays(**arrays | changes)


def test_observations_are_stored_once_with_each_final_one(tmp_path):
    save_dataset(two_episodes(), tmp_path / "data")
    data = load_dataset(tmp_path / "data")
    assert (len(data), data.num_episodes) == (4, 2)
    assert data.observations[:, 0].tolist() == [0, 1, 10, 11, 12, 13]
    assert data.next_obs[:, 0].tolist() == [1, 11, 12, 13]
    assert data.mean_return == 6
    assert data.returns_to_go(0.5).tolist() == [5, 3, 4, 4]


def test_a_seam_cuts_episodes_and_leaves_them_out_of_the_return():
    data = two_episodes()
    joined = concatenate([data.section(0, 2), data.section(3, 4)])
    assert joined.obs[:, 0].tolist() == [0, 10, 12]
    assert joined.next_obs[:, 0].tolist() == [1, 11, 13]
    assert joined.finished.tolist() == [True, False, True]
    assert joined.starts_at_reset.tolist() == [True, True, False]
    assert joined.mean_return == 5


@pytest.mark.parametrize("kind", ["discrete", "continuous"])
@pytest.mark.parametrize("seed", range(5))
def test_a_section_written_and_read_is_the_same(kind, seed, tmp_path):
    whole = noise_dataset(kind, seed)
    start, stop = sorted(np.random.default_rng(seed).choice(len(whole) + 1, 2, replace=False))
    section = whole.section(start, stop)
    save_dataset(section, tmp_path / "data")
    read = load_dataset(tmp_path / "data")
    assert read.spec == whole.spec
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(read, name), getattr(section, name), strict=True)
    np.testing.assert_array_equal(read.next_obs, whole.next_obs[start:stop])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rewards": [1, 2, np.nan, 4]}, r"rewards\[2, 0\] is nan"),
        ({"actions": [0, 1, 0]}, "actions has 3 rows, but observations has 4"),
        ({"terminated": [0, 2, 0, 0]}, "true or false"),
        ({"action_space": Discrete((0, 2))}, r"actions\[1\] is 1"),
        ({"action_space": Box((0,), (0.5,))}, "must be within"),
        ({"action_probs": [0.5, 0, 0.5, 0.5]}, "above 0"),
    ],
)
def test_bad_arrays_are_refused(changes, message):
    with pytest.raises(OffrlError, match=message):
        two_episodes(**changes)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-5],
        lambda content: content[:-9] + b"\x07" + content[-8:],
        lambda content: content.replace(b'obs_dim\\": 1', b'obs_dim\\": 2'),
        lambda content: b"",
    ],
)
def test_damage_is_noticed(damage, tmp_path):
    file = tmp_path / "data"
    save_dataset(two_episodes(), file)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(OffrlError, match="is damaged"):
        load_dataset(file)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(archive, "FORMAT_VERSION", 99)
        save_dataset(two_episodes(), tmp_path / "data")
    with pytest.raises(OffrlError, match=r"version 99.*Upgrade"):
        load_dataset(tmp_path / "data")


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    save_dataset(two_episodes(), tmp_path / "data")

    def interrupted(arrays, path, metadata):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(archive, "save_file", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_dataset(noise_dataset("discrete", 0), tmp_path / "data")
    assert len(load_dataset(tmp_path / "data")) == 4
    assert [file.name for file in tmp_path.iterdir()] == ["data"]
