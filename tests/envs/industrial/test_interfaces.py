import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from offrl.envs.industrial import SIMULATORS, make_simulator
from offrl.envs.industrial.gym_api import IDS, Single, Vector, register
from offrl.errors import OffrlError

SHAPES = {"ib": (180, 3, 1000), "finance": (181, 30, 200)}


@pytest.fixture(params=SIMULATORS)
def name(request):
    return request.param


@pytest.fixture
def options(name, toy_zones, toy_prices):
    chosen = {"ib": {}, "finance": {"data": toy_prices}}
    return chosen.get(name, {"data": toy_zones, "zones": [1, 2]})


def test_shapes_and_types(name, options):
    simulator = SIMULATORS[name](**options, max_episode_steps=5000)
    obs_dim, num_actions, limit = SHAPES.get(name, (74, 14, 1000))
    assert (simulator.obs_dim, simulator.time_limit) == (obs_dim, limit)
    assert bool(simulator.fingerprint) == (name != "ib")
    for slots in (np.array([4, 1]), np.array([], int)):
        first = simulator.reset(slots, slots)
        results = (first, *simulator.step(slots, np.zeros((len(slots), num_actions))))
        assert [each.shape for each in results] == [(len(slots), obs_dim)] * 2 + [slots.shape] * 2
        assert [each.dtype for each in results] == [np.float32, np.float32, np.float64, bool]


def test_an_episode_ignores_its_neighbours(name, options):
    alone, crowd = (SIMULATORS[name](**options, max_episode_steps=150) for _ in range(2))
    random = np.random.default_rng(0)
    crowd.reset([2], [99])
    crowd.step([2], np.ones((1, crowd.num_actions)))
    np.testing.assert_array_equal(crowd.reset([0, 2], [1, 7])[1], alone.reset([0], [7])[0])
    for step in range(150):
        others = random.choice(np.arange(3, 20 + step), random.integers(1, 12), replace=False)
        crowd.reset(others, others)[:] = np.nan
        slots = random.permutation([2, *others])
        actions = random.uniform(-0.5, 1, (len(slots), crowd.num_actions))
        actions[slots == others[0]] = np.nan  # a diverged policy
        together = crowd.step(slots, actions)
        for ours, theirs in zip(together, alone.step([0], actions[slots == 2]), strict=True):
            np.testing.assert_array_equal(ours[slots == 2], theirs)
        assert together[2][slots == 2] == (step == 149)
        together[0][:] = np.nan  # what is handed out is not the simulator's own memory


@pytest.mark.filterwarnings("ignore:.*observation space m.*infinity")
@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it(name, options):
    register()
    env_id = {value: key for key, value in IDS.items()}[name]
    check_env(gym.make(env_id, **options).unwrapped)
    vector = gym.make_vec(env_id, 3, max_episode_steps=4, **options)
    assert isinstance(vector, Vector)
    assert vector.simulator.time_limit == 4
    assert vector.reset()[0] in vector.observation_space


def test_the_vector_equals_a_vector_of_singles(name, options):
    options |= {"max_episode_steps": 3}
    ours = Vector(name, 3, **options)
    theirs = gym.vector.SyncVectorEnv([lambda: Single(name, **options)] * 3)
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    assert data_equivalence(ours.reset(seed=5), theirs.reset(seed=5), exact=True)
    ours.action_space.seed(0)
    for step in range(12):
        if step == 1:
            mask = np.array([False, True, True])
            both = (
                e.reset(seed=[0, 8, None], options={"reset_mask": mask}) for e in (ours, theirs)
            )
            assert data_equivalence(*both, exact=True)
        actions = ours.action_space.sample()
        assert data_equivalence(ours.step(actions), theirs.step(actions), exact=True)


def test_a_seed_means_the_same_in_gymnasium_and_the_next_episode_differs():
    env = Single("ib")
    first = env.reset(seed=3)[0]
    np.testing.assert_array_equal(first, SIMULATORS["ib"]().reset([9], [3])[0])
    assert (env.reset()[0] != first).any()


def test_misuse():
    env = Single("ib", max_episode_steps=1)
    with pytest.raises(OffrlError, match="Call reset"):
        env.step(np.zeros(3))
    with pytest.raises(OffrlError, match="no reset options"):
        env.reset(options={"zone": 1})
    env.reset()
    with pytest.raises(OffrlError, match="actions of shape"):
        env.step(np.zeros(1))
    assert env.step(np.zeros(3))[2:4] == (False, True)
    with pytest.raises(OffrlError, match="Call reset"):
        env.step(np.zeros(3))


@pytest.mark.parametrize(
    ("simulator", "given", "message"),
    [
        ("ib", {"setpoint": 101}, "setpoint must"),
        ("ib", {"setpoint": "70"}, "setpoint must"),
        ("ib", {"setpoint": float("nan")}, "setpoint must"),
        ("ib", {"max_episode_steps": 0}, "max_episode_steps must"),
        ("ib", {"max_episode_steps": 2.5}, "max_episode_steps must"),
        ("ib", {"set_point": 1}, "Did you mean 'setpoint'"),
        ("finance", {"data": 3}, "data must"),
        ("finance", {"data": "absent.csv"}, "nothing at .*absent.csv"),
        ("citylearn", {"clip": "no"}, "clip must"),
        *[("citylearn", {"zones": z}, "zones must") for z in ([], [0], [1, 1], "12", [1.5], None)],
    ],
)
def test_bad_options(simulator, given, message):
    with pytest.raises(OffrlError, match=message):
        make_simulator(simulator, **given)


def test_importing_is_light():
    code = "import sys, offrl.envs.industrial.gym_api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "pooch", "duckdb", "torch"} & set(loaded)
