"""The two archives beside this file are recordings of NeoRL's own simulator."""

from pathlib import Path

import numpy as np
import pytest

from offrl.envs.industrial import SIMULATORS, ib
from offrl.envs.industrial.ib_dynamics import advance, at_rest, penalty

REPLAY = dict(np.load(Path(__file__).with_name("ib_replay.npz")))
STATISTICS = dict(np.load(Path(__file__).with_name("ib_stats.npz")))
TOLERANCE = {"rtol": 1e-9, "atol": 1e-9}


def test_dynamics_replay_the_original():
    actions, noise = REPLAY["actions"].astype(float), REPLAY["noise"].astype(float)
    actions = np.concatenate([np.zeros((5, 1, 3)), actions], axis=1)
    plant, steps = at_rest(5, 70), []
    for step in range(361):
        plant, frame, reward = advance(plant, actions[:, step], noise[:, step], 70)
        steps.append((frame, reward, plant.wear, plant.calibration))
    frames, rewards, wear, calibration = (np.stack(each, 1) for each in zip(*steps, strict=True))
    np.testing.assert_allclose(frames, REPLAY["frames"], **TOLERANCE)
    np.testing.assert_allclose(rewards[:, 1:], REPLAY["rewards"], **TOLERANCE)
    np.testing.assert_allclose(wear, REPLAY["wear"], **TOLERANCE)
    np.testing.assert_array_equal(calibration, REPLAY["calibration"])


def test_penalty_surface():
    ours = penalty(np.arange(-6, 7)[:, None], REPLAY["penalty_shift"])
    np.testing.assert_allclose(ours, REPLAY["penalty"], **TOLERANCE)


def test_observations_replay_the_original(monkeypatch):
    def recorded(episode):
        blocks = np.pad(REPLAY["noise"][episode], [(0, ib.NOISE_BLOCK), (0, 0)])
        return (blocks[start : start + ib.NOISE_BLOCK] for start in range(0, 361, ib.NOISE_BLOCK))

    monkeypatch.setattr(ib, "generator", recorded)
    monkeypatch.setattr(ib, "draw_noise", lambda blocks, steps: next(blocks))
    simulator, slots = SIMULATORS["ib"](), np.arange(5)
    seen = [simulator.reset(slots, slots)]
    for step in range(360):
        obs, rewards, _ = simulator.step(slots, REPLAY["actions"][:, step])
        np.testing.assert_allclose(rewards, REPLAY["rewards"][:, step], **TOLERANCE)
        seen.append(obs)
    for step, key in {0: "obs_reset", 7: "obs_step7", 360: "obs_last"}.items():
        np.testing.assert_array_equal(seen[step], REPLAY[key].astype(np.float32))


@pytest.mark.parametrize("row", range(5), ids=STATISTICS["names"].tolist())
def test_statistics_match_the_original(row):
    count, random = 60, np.random.default_rng(0)
    policy = {
        "uniform": lambda obs: random.uniform(-1, 1, (count, 3)),
        "zero": lambda obs: np.zeros((count, 3)),
        "all_up": lambda obs: np.ones((count, 3)),
        "all_down": lambda obs: -np.ones((count, 3)),
        "track_20_30_58": lambda obs: (([20, 30, 58] - obs[:, 1:4]) / [1, 10, 5.75]).clip(-1, 1),
    }[STATISTICS["names"][row]]
    simulator, slots = SIMULATORS["ib"](), np.arange(count)
    obs, returns, signals = simulator.reset(slots, slots), np.zeros(count), np.zeros((count, 6))
    for _ in range(1000):
        obs, rewards, truncated = simulator.step(slots, policy(obs))
        returns += rewards
        signals += obs[:, :6].astype(float) / 1000
    assert truncated.all()
    theirs = {key: values[row] for key, values in STATISTICS.items()}
    error = np.sqrt(returns.var(ddof=1) / count + theirs["return_std"] ** 2 / theirs["episodes"])
    assert abs(returns.mean() - theirs["return_mean"]) < 4 * error
    error = np.sqrt(signals.var(0, ddof=1) / count + theirs["signal_mean_se"] ** 2)
    rounding = np.spacing(np.float32(theirs["signal_mean"]))  # all there is to a noiseless signal
    assert (abs(signals.mean(0) - theirs["signal_mean"]) <= 4 * error + rounding).all()


def test_the_setpoint_is_observed_and_raises_the_cost():
    def first_frame(setpoint):
        return SIMULATORS["ib"](setpoint=setpoint).reset([0], [0])[0, :6]

    low, high = first_frame(0), first_frame(100)
    assert (low[0], high[0]) == (0, 100)
    assert high[5] - low[5] > 100  # the operating costs are e^5.25 = 191 and e^3.25 = 26
