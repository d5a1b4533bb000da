"""Online training of a pack, with every step logged: the behaviour policy and its replay data."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from offrl.collect.episodes import Choices, episode_seeds, generator
from offrl.data.dataset import Dataset
from offrl.data.recorder import Recorder, RunningEpisodes
from offrl.data.spaces import Box
from offrl.envs.simulators import Simulators, Step
from offrl.training import Agent, Batch
from offrl.training.buffer import Buffer
from offrl.training.loop import Evaluate, Run, State

# (agent, stored observations [M, D], updates so far) -> choices
Explore = Callable[[Agent, np.ndarray, int], Choices]


class OnlineRun(Run[Agent]):
    """Each step is one step in every member's simulator and, after the warm-up, one update."""

    data: Buffer

    def __init__(
        self,
        agent: Agent,
        buffer: Buffer,
        marks: Sequence[int],
        evaluate: Evaluate,
        *,
        simulators: Simulators,
        explore: Explore,
        warm_up: int,
        time_limits_end: bool,
    ) -> None:
        super().__init__(agent, buffer, marks, evaluate)
        self.simulators, self.explore = simulators, explore
        self.warm_up, self.time_limits_end = warm_up, time_limits_end
        env, steps = simulators.env, marks[-1]
        self.slots = np.arange(len(agent.members))
        self.logs = [Recorder(env.spec, env.stored_type, steps, steps) for _ in self.slots]
        self.running = RunningEpisodes(env.spec, env.stored_type, len(self.slots), env.time_limit)
        self._begin(self.slots)

    def _begin(self, slots: np.ndarray) -> None:
        seeds = [
            episode_seeds(generator(self.learner.members.seeds[slot], purpose), 1)[0]
            for slot in slots
            for purpose in [f"online episode {len(self.logs[slot].ends)}"]
        ]
        self.running.begin(slots, self.simulators.reset(slots, np.array(seeds)))

    def _play(self, slots: np.ndarray, actions: np.ndarray, probs: np.ndarray) -> Step:
        step = self.simulators.step(slots, actions)
        self.running.extend(slots, actions, probs, step.rewards, step.observations)
        return step

    def advance(self) -> None:
        codes = self.running.latest
        actions, probs = self.explore(self.learner, codes, self.updates)
        step = self._play(self.slots, actions, probs)
        terminated = step.terminated | (step.truncated & self.time_limits_end)
        space = self.learner.spec.actions
        unit = space.to_unit(actions) if isinstance(space, Box) else actions
        columns = (codes, unit, step.rewards, step.observations, terminated)
        self.data.add(Batch(*(torch.from_numpy(column[:, None]) for column in columns)))
        ended = np.flatnonzero(step.terminated | step.truncated)
        for slot in ended.tolist():
            episode = self.running.episode(slot, step.terminated[slot], step.truncated[slot])
            self.logs[slot].append(episode)
        if len(ended):
            self._begin(ended)
        self.step += 1
        if self.step > self.warm_up:
            self.update()

    def finish(self, member: int) -> Dataset:
        """All of a member's steps in order, once training is over."""
        self.logs[member].append(self.running.episode(member))
        return self.logs[member].dataset()

    def state(self, member: int) -> State:
        arrays, info = super().state(member)
        episode = self.running.episode(member)
        arrays |= {f"log.{name}": each for name, each in self.logs[member].state().items()}
        arrays |= {"episode.actions": episode.actions, "episode.probs": episode.action_probs}
        return arrays, info

    def restore(self, states: Sequence[State]) -> None:
        """A simulator cannot be saved without pickling, so its episode is played again."""
        super().restore(states)
        for member, (arrays, _) in enumerate(states):
            names = [name for name in arrays if name.startswith("log.")]
            self.logs[member].restore({name.removeprefix("log."): arrays[name] for name in names})
            slot = self.slots[[member]]
            self._begin(slot)
            for action, prob in zip(
                arrays["episode.actions"], arrays["episode.probs"], strict=True
            ):
                self._play(slot, action[None], prob[None])
