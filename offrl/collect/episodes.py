"""Recording the episodes of a fixed behaviour."""

from collections.abc import Callable

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.recorder import Episode, Recorder, RunningEpisodes
from offrl.envs.rollouts import Watch
from offrl.envs.simulators import Simulators

# (stored observations [n, D], generator) -> (actions, the probability of each or NaN)
Behaviour = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
_AT_ONCE = 32


def generator(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, *purpose.encode()])


def episode_seeds(random: np.random.Generator, count: int) -> np.ndarray:
    """Simulator seeds that evaluation, which counts up from 0, never uses."""
    return random.integers(2**24, 2**32, count)


def collect(
    simulators: Simulators,
    behaviour: Behaviour,
    transitions: int,
    random: np.random.Generator,
    watch: Watch = lambda: None,
) -> Dataset:
    """Exactly `transitions` steps, so the last episode is usually cut.

    Episodes are kept in the order in which they began. The order in which they end would favour
    the short ones.
    """
    env = simulators.env
    recorder = Recorder(env.spec, env.stored_type, transitions, transitions)
    running = RunningEpisodes(env.spec, env.stored_type, _AT_ONCE, env.time_limit)
    number = np.zeros(_AT_ONCE, int)  # of the episode in each slot
    waiting: dict[int, Episode] = {}
    begun = played = 0
    live, idle = np.arange(0), np.arange(_AT_ONCE)
    while recorder.size < transitions:
        watch()
        if len(idle) and played < transitions:
            running.begin(idle, simulators.reset(idle, episode_seeds(random, len(idle))))
            number[idle] = begun + np.arange(len(idle))
            begun += len(idle)
            live = np.concatenate([live, idle])
        actions, probs = behaviour(running.latest[live], random)
        step = simulators.step(live, actions)
        running.extend(live, actions, probs, step.rewards, step.observations)
        played += len(live)
        ended = step.terminated | step.truncated | (running.lengths[live] == transitions)
        for row in np.flatnonzero(ended):
            slot = live[row]
            waiting[number[slot]] = running.episode(slot, step.terminated[row], step.truncated[row])
        while len(recorder.ends) in waiting and recorder.size < transitions:
            recorder.append(waiting.pop(len(recorder.ends)))
        live, idle = live[~ended], live[ended]
    return recorder.dataset()
