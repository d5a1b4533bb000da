"""What a log can answer, on logs whose rule and memory are known."""

import numpy as np
import pandas as pd
import pytest

import offrl
from offrl.data.answerable import answerable


def played(rule, delay=0, episodes=60, steps=80):
    """A level that each action moves, so many steps late."""
    random, parts = np.random.default_rng(0), []
    level, pipe = random.normal(size=episodes), [np.zeros(episodes)] * delay
    for step in range(steps):
        other = random.normal(size=episodes)
        action = rule(level, other, random)
        row = {"episode": np.arange(episodes), "step": step, "obs_level": level, "obs_other": other}
        parts.append(pd.DataFrame(row | {"action": action, "reward": -abs(level)}))
        pipe.append(action - np.mean(action))
        level = 0.7 * np.sin(level) + pipe.pop(0) + 0.3 * random.standard_t(3, episodes)
    return offrl.read_log(pd.concat(parts).sort_values(["episode", "step"]), ends="truncated")


def at_random(level, other, random):
    return random.uniform(-1, 1, len(level))


def thresholds(level, other, random):
    return np.select([level > 0.5, other < -1], [0, 1], 2)


@pytest.mark.parametrize(
    "rule",
    [
        thresholds,
        lambda level, other, _: (0.3 * other - level).clip(-1, 1),
        lambda level, *_: 0 * level,
    ],
)
def test_a_fixed_rule_cannot_show_a_gain(rule):
    found = offrl.inspect(played(rule))
    assert "fixed function" in found.answerable.obstacle
    assert "at random in about one step in ten" in " ".join(str(found).split())


def test_a_rule_that_is_seldom_overridden_varies_little_and_dice_enough():
    def overridden(level, other, random):
        chance = random.integers(3, size=len(level))
        return np.where(random.random(len(level)) < 0.03, chance, thresholds(level, other, random))

    little, enough = answerable(played(overridden)), answerable(played(at_random))
    assert (little.obstacle, little.variation[:6], bool(little.log_next)) == (None, "little", True)
    assert (enough.obstacle, enough.variation[:6], enough.log_next) == (None, "enough", None)


@pytest.mark.parametrize("delay", [0, 1, 7])
def test_the_memory_is_the_delay(delay):
    found = offrl.inspect(played(at_random, delay))
    assert (found.answerable.memory, found.answerable.obstacle) == (delay, None)
    assert (f"dataset.history={delay}" in str(found)) == bool(delay)


def test_a_delay_beyond_any_history_is_an_obstacle():
    assert "more of the past" in answerable(played(at_random, 15)).obstacle


@pytest.mark.parametrize(
    ("noise", "repairs", "refused"), [(0.5, True, True), (0.05, True, False), (0.5, False, False)]
)
def test_slow_wear_behind_a_noisy_gauge_is_an_obstacle_if_actions_move_it(noise, repairs, refused):
    random, parts = np.random.default_rng(0), []
    wear = random.exponential(0.5, 200)
    for step in range(60):
        repair = random.random(200) < 0.03
        row = {"episode": range(200), "step": step, "obs": random.normal(wear, noise)}
        parts.append(pd.DataFrame(row | {"action": repair * 1, "reward": -3.0 * repair}))
        wear = wear * ~(repair & repairs) + random.exponential(0.02, 200)
    log = offrl.read_log(pd.concat(parts).sort_values(["episode", "step"]), ends="truncated")
    assert ("heavy noise" in (answerable(log).obstacle or "")) == refused


@pytest.mark.parametrize("logged", [True, False])
def test_the_time_is_a_distant_memory_only_if_it_is_not_logged(logged):
    random, day = np.random.default_rng(0), np.tile(np.arange(40), 25)
    table = {f"obs_{index}": random.random(1000) for index in range(12)}
    table |= {"obs_days_left": (40 - day) * logged, "action": random.choice(["a", "b"], 1000)}
    table |= {"reward": abs(day - 32) + abs(day - 18) * -1.0, "truncated": day == 39}
    assert (answerable(offrl.read_log(pd.DataFrame(table))).obstacle is None) == logged
