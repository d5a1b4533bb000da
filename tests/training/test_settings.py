"""A setting that is added later, with a default, changes no id and breaks no saved policy."""

from dataclasses import dataclass

import pytest

from offrl import OffrlError, archive, load_policy
from offrl.algos.bellman import TargetConfig
from offrl.algos.discrete.dqn import DQN
from offrl.data.file import save_dataset
from offrl.policy.file import save_policy
from offrl.testing.packs import noise_dataset
from offrl.training import Positive, Widths
from offrl.training.settings import checked, essential
from tests.helpers import make_run, settings


@dataclass(frozen=True)
class WithDefaults(TargetConfig):
    temperature: Positive = 0.5
    extra: Widths = (4,)


@dataclass(frozen=True)
class Without(TargetConfig):
    temperature: Positive


class Later(DQN):
    cfg: WithDefaults


class Careless(DQN):
    cfg: Without


def test_a_value_that_equals_its_default_is_left_out_of_the_id():
    old = {key: value for key, value in settings("dqn").items() if key != "loss"}
    assert essential(WithDefaults, checked(WithDefaults, old)) == old
    changed = old | {"temperature": 2.0, "extra": [5]}
    assert essential(WithDefaults, checked(WithDefaults, changed)) == changed


def test_an_earlier_policy_opens_with_the_default_or_says_what_it_lacks(tmp_path):
    data, file = noise_dataset("discrete", 0), tmp_path / "policy"
    save_policy(
        file, make_run("dqn", [settings("dqn")], [data], [0], [1]).learner, 0, settings("dqn")
    )
    later = load_policy(file, agent=Later)
    assert later.agent.cfg.temperature.item() == 0.5
    assert later.act(data.obs).tolist() == load_policy(file).act(data.obs).tolist()
    with pytest.raises(OffrlError, match=r"temperature.*needs a default"):
        load_policy(file, agent=Careless)


def test_earlier_format_versions_are_read_and_later_ones_refused(tmp_path, monkeypatch):
    for version in (1, 3):
        monkeypatch.setattr(archive, "FORMAT_VERSION", version)
        archive.save(tmp_path / str(version), "model", {}, {"written": version})
    monkeypatch.setattr(archive, "FORMAT_VERSION", 2)
    assert archive.read_info(tmp_path / "1", "model") == {"written": 1}
    with pytest.raises(OffrlError, match="Upgrade offrl"):
        archive.read_info(tmp_path / "3", "model")


def test_equal_content_is_saved_as_equal_bytes(tmp_path):
    for copy in range(8):
        save_dataset(noise_dataset("discrete", 0), tmp_path / str(copy))
    assert len({file.read_bytes() for file in tmp_path.iterdir()}) == 1
