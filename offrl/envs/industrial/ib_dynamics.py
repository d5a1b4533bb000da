"""One step of the Industrial Benchmark (Hein et al. 2017), as a function of state and noise."""

from typing import NamedTuple

import numpy as np

SMALLEST_RADIUS = np.sin(np.radians(15))
STEERING_RATES = np.array([1, 10, 20 * SMALLEST_RADIUS / 0.9])
COST_WEIGHTS = np.array([0.11111, 0.22222, 0.33333, 0.22222, 0.11111])  # for 5 to 9 steps ago
NOISE_SIZE = 8

# The calibration well, for each of the angles -6 to 6.
_KAPPA = np.sqrt(2 / 27)
_SINES = np.sin(np.radians(15 * np.arange(-6, 7)))
_DEEPEST = np.array([np.roots([1, 0, -1, -2 * _KAPPA * abs(sine)]).real.max() for sine in _SINES])
_OPTIMUM = np.maximum(np.abs(_SINES), SMALLEST_RADIUS)
_DEPTH = 2 * _DEEPEST[-1] ** 2 - _DEEPEST[-1] ** 4 + 8 * _KAPPA * _DEEPEST[-1]


class Plant(NamedTuple):
    steering: np.ndarray  # [n, 3] velocity, gain, shift
    wear: np.ndarray  # [n, 2] of velocity and gain
    calibration: np.ndarray  # [n, 3] side, response, angle
    costs: np.ndarray  # [n, 10] newest first


def at_rest(count: int, setpoint: float) -> Plant:
    return Plant(
        np.full((count, 3), 50.0),
        np.zeros((count, 2)),
        np.tile([1, 1, 0], (count, 1)),
        np.full((count, 10), np.exp((2 * setpoint + 325) / 100)),
    )


def draw_noise(random: np.random.Generator, steps: int) -> np.ndarray:
    """[steps, 8]: two exponential, four uniform and two normal numbers for each step."""
    draws = (
        random.exponential(0.1, (steps, 2)),
        random.random((steps, 4)),
        random.standard_normal((steps, 2)),
    )
    return np.concatenate(draws, axis=1)


def advance(
    plant: Plant, actions: np.ndarray, noise: np.ndarray, setpoint: float
) -> tuple[Plant, np.ndarray, np.ndarray]:
    """The next state, its frame [n, 6] and the reward [n]."""
    steering = (plant.steering + actions.clip(-1, 1) * STEERING_RATES).clip(0, 100)
    velocity, gain, shift = steering.T

    wear, strain = _wear(plant.wear, _effective(velocity, gain, setpoint), noise)
    worn_out = np.maximum(*wear.T) >= 5
    boost = np.where(worn_out, 1 / (1 + np.exp(-2.4 - 0.4 * noise[:, 6])), np.maximum(*strain.T))
    fatigue = np.maximum(0, 30_000 / (5 * velocity + 100) - gain**2 / 100) * (1 + 2 * boost) / 3

    newest_cost = np.exp((2 * setpoint + 4 * velocity + 2.5 * gain) / 100)
    costs = np.column_stack([newest_cost, plant.costs[:, :-1]])
    offset = (shift / 20 - setpoint / 50 - 1.5).clip(-1.5, 1.5)
    calibration = _calibrate(plant.calibration, offset)
    # A matrix product would round differently from one batch size to another.
    expected = (costs[:, 5:] * COST_WEIGHTS).sum(1) + 25 * penalty(calibration[:, 2], offset)
    consumption = expected - noise[:, 7] * (1 + 0.005 * expected)

    frame = np.column_stack([np.full(len(steering), setpoint), steering, fatigue, consumption])
    return Plant(steering, wear, calibration, costs), frame, -(3 * fatigue + consumption)


def penalty(angle: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The cost of miscalibration: a double well in the offset, which the angle tilts."""
    sine, deepest, optimum = _SINES[angle + 6], _DEEPEST[angle + 6], _OPTIMUM[angle + 6]
    distance = np.abs(offset)
    beyond = np.maximum(distance - optimum, 0) / (2 - optimum)
    outer = deepest + (2 - deepest) * beyond ** ((2 - optimum) / (2 - deepest))
    radius = np.copysign(np.where(distance <= optimum, distance * deepest / optimum, outer), offset)
    square = radius**2
    return 1 + (square**2 - 2 * square - 8 * _KAPPA * sine * radius) / _DEPTH


def _effective(velocity: np.ndarray, gain: np.ndarray, setpoint: float) -> np.ndarray:
    """Velocity and gain as the machine feels them: [n, 2], each within [0, 1]."""
    load = (gain + setpoint + 2) / (velocity - setpoint + 101)
    least_load, most_load = (setpoint + 2) / (201 - setpoint), (setpoint + 102) / (101 - setpoint)
    slack = 1 / (gain + setpoint + 1)
    least_slack, most_slack = 1 / (setpoint + 101), 1 / (setpoint + 1)
    return np.column_stack(
        [
            (load - least_load) / (most_load - least_load),
            (slack - least_slack) / (most_slack - least_slack),
        ]
    )


def _wear(
    wear: np.ndarray, effective: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # Each pair of noise columns has gain before velocity.
    floor, size, chance = np.tanh(noise[:, [1, 0]] / 2), noise[:, [3, 2]], noise[:, [5, 4]]
    spike = chance < effective.clip(0.001, 0.999)
    strain = floor + (1 - floor) * size * spike * effective
    loaded = np.where(wear >= 1.2, np.minimum(5, 1.1 * wear), 0.9 * wear + strain / 3)
    return np.where(effective <= 0.05, effective, loaded), strain


def _calibrate(calibration: np.ndarray, offset: np.ndarray) -> np.ndarray:
    side, response, angle = calibration.T
    safe = np.abs(offset) <= SMALLEST_RADIUS / 2
    crossed = ~safe & (offset * side < 0)
    side, response = np.where(crossed, -side, side), np.where(crossed, 1, response)
    turn = np.where(angle == -6 * side, 0, response * side)
    angle = angle + np.where(safe, -np.sign(angle), turn)
    response = np.where(np.abs(angle) >= 6, -1, response)
    angle = np.where(np.abs(angle) == 7, 5 * np.sign(angle), angle)
    settled = safe & (angle == 0)
    return np.column_stack([np.where(settled, 1, side), np.where(settled, 1, response), angle])
