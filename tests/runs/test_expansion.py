"""The sweeper's quick expansion gives what Hydra itself would compose."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from scipy import stats

from offrl import OffrlError
from offrl.report.tables import PUBLISHED
from offrl.runs.config.app import CONF, App
from offrl.runs.config.expander import WHOLE_SWEEP
from offrl.runs.config.grid import expand
from offrl.runs.jobs import run_job

GLOBAL = "# @package _global_\n"
USERS = {
    "env/raw": GLOBAL + "normalize_observations: false\n"
    "env: {name: pendulum, family: pendulum, discount: 0.5}",
    # It sets what the default environment has already, so it shows only beside another.
    "algo/myopic": GLOBAL + "defaults: [dqn@algo, _self_]\nenv: {discount: 0.95}",
    "algo/borrowing": "name: mopo\nsteps: 5\ndynamics: ${estimators.dynamics}",
    "algo/relative": "name: dqn\nsteps: 5\nsizes: {a: 1}\nlr: ${.sizes.a}\nall: [ '${..sizes}' ]",
    "dataset/wary": "name: noisy\nepsilon: ${oc.select:algo.lr,0.5}",
}


@pytest.fixture
def users(tmp_path):
    for name, text in USERS.items():
        (file := tmp_path / f"{name}.yaml").parent.mkdir(exist_ok=True)
        file.write_text(text)
    return tmp_path


def expanded(words, folder=None):
    return expand(App.open(run_job, words, folder))


def assert_as_in_hydra(words, folder):
    axes = [[f"{key}={each}" for each in values.split(",")] for key, values in map(split, words)]
    with initialize_config_dir(str(CONF), version_base="1.3"):
        configs = [
            compose("config", [*each, f"hydra.searchpath=[file://{folder}]"])
            for each in product(*axes)
        ]
    trees = (OmegaConf.to_container(each, resolve=True) for each in configs)
    expected = [{key: tree[key] for key in tree.keys() - WHOLE_SWEEP} for tree in trees]
    found = expanded(words, folder)
    assert len(found) == len(expected)
    for tree in expected:
        assert tree in found


def split(word):
    return word.split("=")


@pytest.mark.parametrize("group", ["env", "dataset", "algo", "budget"])
def test_every_option(group, tmp_path):
    options = {file.stem for file in (CONF / group).iterdir()} - {"file", "gymnasium"}
    assert_as_in_hydra([f"{group}={','.join(options)}"], tmp_path)


@pytest.mark.parametrize(
    "words",
    [
        "env=raw,hopper algo=iql,dqn",
        "env=cartpole,mountaincar algo=myopic,dqn",
        "algo=borrowing estimators.dynamics.patience=9",
        "algo=relative algo.sizes.a=2,3",
        "dataset=wary algo=dqn,bc algo.lr=0.1,0.2",
        "estimators.world.lr=0.01",
        "budget.world.steps=9 budget.fqe.lr=0.02",
        "env=hopper,ib budget=paper algo=mopo budget.dynamics.elites=2,3",
        "algo=plas,bcq algo.batch_size=7 env.discount=0.1,0.2 dataset.transitions=50",
        "algo=cql algo.by_budget.laptop.steps=3,4 evaluation.episodes=1,2",
        "env.family=minigrid,minatar seed=1,2",
    ],
)
def test_overrides_and_users_files(words, users):
    assert_as_in_hydra(words.split(), users)


def test_a_key_behind_a_pointer_to_a_whole_node_can_be_set_alone(users):
    (tree,) = expanded(["algo=borrowing", "algo.dynamics.patience=9"], users)
    assert tree["algo"]["dynamics"] == tree["estimators"]["dynamics"] | {"patience": 9}
    assert tree["estimators"]["dynamics"]["patience"] == 5


def test_table6_has_the_published_settings():
    trees = expanded(["sweep=table6", "seed=0"])
    ours = {
        (*(tree[key]["name"] for key in ("env", "dataset", "algo")), size): tree["algo"]
        for tree in trees
        for size in [tree["dataset"]["trajectories"]]
    }
    theirs = pd.read_csv(PUBLISHED / "neorl_settings.csv")
    assert len(theirs) == 306
    for row in theirs.itertuples():
        own = ours[row.env, row.dataset, row.algo, row.trajectories]
        for key, value in map(split, row.settings.split("; ")):
            assert own[key] == yaml.safe_load(value), row
        assert not any(map(own.get, ["cloning_weight", "layer_norm", "fading_steps"]))
        assert (own.get("real_share", 0.05), own.get("latent_limit", 2)) == (0.05, 2)


LOG_RATE = "algo.lr=tag(log,interval(1e-5,1e-1))"


def drawn(key, *words):
    return [tree["algo"][key] for tree in expanded(list(words))]


def test_a_random_search_draws_its_keys_together_and_is_crossed_with_the_grid():
    words = [LOG_RATE, "algo.discount=interval(0.99,0.999)", "seed=0,1", "search.samples=100"]
    table = pd.DataFrame([tree["algo"] for tree in expanded(words)])
    assert len(table) == 200
    assert len(points := table[["lr", "discount"]].drop_duplicates()) == 100
    assert stats.kstest(np.log10(points.lr), "uniform", (-5, 4)).pvalue > 0.01
    assert stats.kstest(points.discount, "uniform", (0.99, 0.009)).pvalue > 0.01
    assert abs(points.corr("spearman").iloc[0, 1]) < 0.3


def test_more_samples_or_keys_keep_the_earlier_draws_and_another_seed_does_not():
    few = drawn("lr", LOG_RATE, "search.samples=3")
    assert drawn("lr", LOG_RATE, "algo.discount=interval(0,1)")[:3] == few
    assert not {*drawn("lr", LOG_RATE, "search.seed=1")} & {*few}
    assert {*drawn("batch_size", "algo.batch_size=int(interval(1,3))")} == {1, 2, 3}


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("algo.lr=tag(log,interval(0,1))", "above 0"),
        ("algo.lr=interval(2,1)", "must be below"),
        ("algo.lr=tag(lgo,interval(1,2))", "tag 'lgo'"),
        ("search.samples=5", "needs a setting to draw"),
        ("hydra/sweeper=optuna", "For a random search"),
    ],
)
def test_a_search_that_cannot_run_is_refused(word, message):
    with pytest.raises(OffrlError, match=message):
        expanded([word])


def test_cloning_takes_its_share_of_the_steps_unless_it_is_given():
    assert drawn("cloning_steps", "algo=cql", "steps=12000,800") == [1500, 100]
    assert drawn("cloning_steps", "algo=cql", "steps=800", "algo.cloning_steps=7") == [7]
