"""The simulators within whole sweeps."""

import pytest

from offrl import make_env
from offrl.envs.environment import Environment
from tests.helpers import results

SHORT = ("env.max_episode_steps=20", "dataset.transitions=600", "dataset=medium", "seed=0")


def test_every_simulator_runs_from_sac_to_report(train, tmp_path, toy_zones, toy_prices):
    everything = ("algo=bc,mopo", "ope=[fqe,wis,selector]", "evaluation.snapshots=0", *SHORT)
    for task in [
        ("env=ib",),
        ("env=finance", f"env.data={toy_prices}"),
        ("env=citylearn,citylearn_neorl", f"env.data={toy_zones}", "env.zones=[1,2]"),
    ]:
        code, output = train(*task, *everything)
        assert code == 0, output
    table = results(tmp_path)
    assert table[["normalized_score", "saco", "fqe", "wis", "selector"]].notna().all(axis=None)
    assert table.groupby("env").size().to_dict() == dict.fromkeys(
        ["ib", "finance", "citylearn", "citylearn_neorl"], 2
    )


def test_edited_prices_are_another_task(train, tmp_path, toy_prices):
    prices = tmp_path / "prices.csv"
    prices.write_text(toy_prices.read_text())
    arguments = ("env=finance", f"env.data={prices}", "algo=bc", *SHORT)
    train(*arguments)
    assert "1 already done" in train(*arguments, "dry_run=true")[1]
    prices.write_text("".join(toy_prices.read_text().splitlines(True)[:-1]))
    assert "0 already done" in train(*arguments, "dry_run=true")[1]


def test_data_is_fetched_before_any_job_and_its_lack_is_explained(train, tmp_path, cache):
    code, output = train("env=finance", "algo=bc")
    assert code == 1
    assert "train.csv" in output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["finance", "citylearn", "citylearn_neorl"])
def test_the_shapes_known_in_advance_are_those_of_the_makers_data(name, real_prices, real_zones):
    options = {"data": real_prices} if name == "finance" else {"data": real_zones, "zones": [1]}
    planned, real = Environment(name), Environment(name, options)
    assert (planned.spec, planned.time_limit) == (real.spec, real.time_limit)
    assert make_env(name, **options).observation_space.shape == (planned.spec.obs_dim,)
