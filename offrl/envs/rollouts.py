"""Playing episodes, with one policy call for all members and episodes at each step."""

from collections.abc import Callable

import numpy as np

from offrl.envs.simulators import Simulators

Actor = Callable[[np.ndarray], np.ndarray]  # stored observations [M, B, D] -> actions [M, B, ...]
Watch = Callable[[], None]  # called often; it may raise to stop the work
ROUND = 25  # episodes that one member plays at a time, which bounds the number of simulators


def episode_returns(
    simulators: Simulators,
    start_actor: Callable[[int], Actor],
    playing: np.ndarray,
    episodes: int,
    watch: Watch,
) -> np.ndarray:
    """[M, episodes] undiscounted returns from the seeds 0, 1, ...; NaN where not `playing` [M].

    Each round starts its own actor. One that carried on would draw other random numbers whenever
    a neighbour's episode made the round last longer.
    """
    rounds = [
        _play(simulators, start_actor(first), playing, np.arange(first, episodes)[:ROUND], watch)
        for first in range(0, episodes, ROUND)
    ]
    return np.where(playing[:, None], np.hstack(rounds), np.nan)


def _play(
    simulators: Simulators, act: Actor, playing: np.ndarray, seeds: np.ndarray, watch: Watch
) -> np.ndarray:
    env, shape = simulators.env, (len(playing), len(seeds))
    observations = np.zeros((shape[0] * shape[1], env.spec.obs_dim), env.stored_type)
    returns = np.zeros(len(observations))
    live = np.flatnonzero(playing.repeat(len(seeds)))
    if len(live):
        observations[live] = simulators.reset(live, seeds[live % len(seeds)])
    while len(live):
        watch()
        actions = act(observations.reshape(*shape, -1))
        step = simulators.step(live, actions.reshape(-1, *actions.shape[2:])[live])
        observations[live] = step.observations
        returns[live] += step.rewards
        live = live[~(step.terminated | step.truncated)]
    return returns.reshape(shape)
