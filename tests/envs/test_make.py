import gymnasium as gym
import numpy as np
import pytest

from offrl import OffrlError, make_env
from offrl.envs.environment import Environment

STUDY = {
    "cartpole": (4, 2, 500),
    "mountaincar": (2, 3, 200),
    "lavagap": (98, 3, 196),
    "dynamic_obstacles": (98, 3, 256),
    "breakout": (100, 6, 10_000),
    "space_invaders": (100, 6, 10_000),
}


@pytest.mark.parametrize("name", STUDY)
def test_shapes_and_limits(name):
    env, described = make_env(name), Environment(name)
    obs, _ = env.reset(seed=0)
    assert obs in env.observation_space
    assert obs.dtype == np.float32
    assert (len(obs), env.action_space.n, described.time_limit) == STUDY[name]
    assert described.stored_type == (np.uint8 if len(obs) > 4 else np.float32)


def test_minigrid_encoding():
    ours = make_env("lavagap").reset(seed=3)[0]
    image = gym.make("MiniGrid-LavaGapS7-v0").reset(seed=3)[0]["image"]
    np.testing.assert_allclose(ours, image[:, :, :2].flatten() / 10, rtol=1e-6)


def test_minatar_encoding():
    env = make_env("space_invaders")
    env.reset(seed=1)
    for _ in range(12):
        ours = env.step(5)[0]
    cells = env.unwrapped.game.state().reshape(100, 6)
    codes = [max((index + 1 for index in range(6) if cell[index]), default=0) for cell in cells]
    assert len(set(codes)) > 3
    np.testing.assert_allclose(ours, np.array(codes) / 6 - 0.5, atol=1e-6)


def test_a_minatar_seed_fixes_the_episode_whatever_came_before():
    env = make_env("breakout")

    def first_step(seed, earlier_action):
        env.unwrapped.game.last_action = earlier_action
        env.reset(seed=seed)
        return env.step(0)[0].tolist()

    assert all(first_step(seed, 1) == first_step(seed, 3) for seed in range(60))


def test_any_gymnasium_task_is_flattened():
    obs, _ = make_env("gymnasium", id="FrozenLake-v1").reset(seed=0)
    assert obs.tolist() == [1] + [0] * 15


def test_unknown_names():
    with pytest.raises(OffrlError, match="Did you mean 'cartpole'"):
        make_env("cartpol")
    with pytest.raises(OffrlError, match="Nowhere"):
        make_env("gymnasium", id="Nowhere-v0")


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("halfcheetah", (18, 6)),
        ("hopper", (12, 3)),
        ("walker2d", (18, 6)),
        ("pendulum", (3, 1)),
        ("ib", (180, 3)),
    ],
)
def test_continuous_shapes(name, shapes):
    env = make_env(name)
    assert env.reset(seed=0)[0] in env.observation_space
    assert (*env.observation_space.shape, *env.action_space.shape) == shapes
