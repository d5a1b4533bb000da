"""Recording the episodes of a fixed behaviour."""

from collections.abc import Callable

import numpy as np

from offrl.data.dataset import Dataset
from offrl.data.recorder import Episode, Recorder, RunningEpisodes
from offrl.data.spaces import Discrete, Spec
from offrl.envs.rollouts import Watch
from offrl.envs.simulators import Simulators
from offrl.errors import OffrlError

Choices = tuple[np.ndarray, np.ndarray]  # actions, and the probability of each or NaN
# (stored observations [n, D], the number of each one's episode, generator) -> choices
Behaviour = Callable[[np.ndarray, np.ndarray, np.random.Generator], Choices]
AT_ONCE = 32


def generator(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, *purpose.encode()])


def episode_seeds(random: np.random.Generator, count: int) -> np.ndarray:
    """Simulator seeds that evaluation, which counts up from 0, never uses."""
    return random.integers(2**24, 2**32, count)


def collect(
    simulators: Simulators,
    behaviour: Behaviour,
    random: np.random.Generator,
    watch: Watch = lambda: None,
    *,
    transitions: int | None = None,
    episodes: int | None = None,
) -> Dataset:
    """So many whole `episodes`, or exactly so many `transitions`, which usually cuts the last.

    Episodes are kept in the order in which they began. The order in which they end would favour
    the short ones.
    """
    env = simulators.env
    episodes = episodes or transitions or 1
    transitions = transitions or episodes * env.time_limit
    recorder = Recorder(env.spec, env.stored_type, transitions, episodes)
    running = RunningEpisodes(env.spec, env.stored_type, AT_ONCE, env.time_limit)
    number = np.zeros(AT_ONCE, int)  # of the episode in each slot
    waiting: dict[int, Episode] = {}
    begun = played = 0
    live, idle = np.arange(0), np.arange(AT_ONCE)
    while recorder.size < transitions and len(recorder.ends) < episodes:
        watch()
        idle = idle[: episodes - begun]
        if len(idle) and played < transitions:
            running.begin(idle, simulators.reset(idle, episode_seeds(random, len(idle))))
            number[idle] = begun + np.arange(len(idle))
            begun += len(idle)
            live = np.concatenate([live, idle])
        actions, probs = behaviour(running.latest[live], number[live], random)
        _check(actions, probs, len(live), env.spec)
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
        if played >= transitions:
            # Episodes that would begin beyond the last transition need not be played out.
            ahead = {number[slot]: running.lengths[slot] for slot in live}
            ahead |= {place: len(each.rewards) for place, each in waiting.items()}
            places = sorted(ahead)
            within = recorder.size + np.cumsum([0, *(ahead[each] for each in places)]) < transitions
            live = live[np.isin(number[live], places[: within.sum()])]
    return recorder.dataset()


def _check(actions: np.ndarray, probs: np.ndarray, count: int, spec: Spec) -> None:
    """A behaviour may be the user's own."""
    space = spec.actions
    if isinstance(space, Discrete):
        fits = np.shape(actions) == (count,) and np.asarray(actions).dtype.kind in "iu"
        fits = fits and 0 <= np.min(actions) <= np.max(actions) < space.size
        fits = fits and not np.any((probs <= 0) | (probs > 1 + 1e-6))
    else:
        fits = np.shape(actions) == (count, space.size) and bool(np.isfinite(actions).all())
    if not fits:
        raise OffrlError(
            f"A behaviour must give an action of {space} for each observation, and for discrete "
            "ones a probability above 0 and at most 1, or NaN."
        )
