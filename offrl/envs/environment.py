"""A task with its arguments, and what its data looks like."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from offrl.data.measures import Measures
from offrl.data.spaces import Box, Discrete, Spec
from offrl.data.termination import RULES
from offrl.envs.industrial import make_simulator
from offrl.envs.kinds import KINDS, EnvKind
from offrl.envs.make import Coded
from offrl.errors import OffrlError, unknown


@dataclass(frozen=True)
class Environment:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    content: str | None = None  # names the user's data, where the task runs on any

    @staticmethod
    def named(env: str | dict[str, Any]) -> "Environment":
        """From a name, or from one with its arguments: {"name": "ib", "setpoint": 50}."""
        if not isinstance(env, str | dict):
            raise OffrlError(f"env must be a name, such as 'cartpole', or a dict, not {env!r}.")
        options = {"name": env} if isinstance(env, str) else dict(env)
        return Environment(options.pop("name", "none"), options)

    @staticmethod
    def pinned(name: str, options: dict[str, Any]) -> "Environment":
        """One that another process finds too, and that changes when its data does."""
        if options.get("data") is None or not Environment(name).kind.known_shape:
            return Environment(name, options)
        options = options | {"data": str(Path(str(options["data"])).expanduser().resolve())}
        return Environment(name, options, make_simulator(name, **options).fingerprint)

    def to_json(self) -> dict[str, Any]:
        pinned = {"content": self.content} if self.content else {}
        return {"name": self.name, "options": self.options, **pinned}

    @property
    def kind(self) -> EnvKind:
        if self.name not in KINDS:
            raise unknown("environment", self.name, KINDS)
        return KINDS[self.name]

    def make(self) -> Coded:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message=".*is out of date")
                return self.kind.make(**self.options)
        except (gym.error.Error, ImportError, TypeError) as error:
            given = "".join(f", {key}={value!r}" for key, value in self.options.items())
            raise OffrlError(f"Cannot make the environment {self.name}{given}: {error}") from error

    @cached_property
    def _shape(self) -> tuple[Spec, int, np.dtype]:
        if self.kind.known_shape and self.options.get("data") is None:
            obs_dim, actions, limit = self.kind.known_shape
            limit = min(limit, self.options.get("max_episode_steps") or limit)
            return Spec(obs_dim, Box((-1,) * actions, (1,) * actions)), limit, np.dtype(np.float32)
        sample = self.make()
        given = np.dtype(sample.env.observation_space.dtype)
        return sample.spec, sample.time_limit, np.dtype(np.float32) if given.kind == "f" else given

    @property
    def spec(self) -> Spec:
        return self._shape[0]

    @property
    def time_limit(self) -> int:
        return self._shape[1]

    @property
    def stored_type(self) -> np.dtype:
        return self._shape[2]

    @property
    def transition_bytes(self) -> int:
        action = 1 if isinstance(self.spec.actions, Discrete) else 4 * self.spec.num_actions
        # A tenth more observations than steps allows for short episodes' final ones.
        return int(1.1 * self.spec.obs_dim * self.stored_type.itemsize) + action + 14

    @property
    def declared(self) -> dict[str, Any]:
        """What it tells the reader of one of its logs."""
        rule = RULES.get(self.kind.termination)
        return {"space": self.spec.actions, "time_limit": self.time_limit, "terminal_rule": rule}

    @property
    def published(self) -> Measures:
        """NeoRL's reference returns, if this is the task that it measured."""
        given = {key: value for key, value in self.options.items() if value is not None}
        same = all(self.kind.as_published.get(key) in (given[key], ...) for key in given)
        if not (same and self.kind.published):
            return {}
        return {"random_return": self.kind.published[0], "online_return": self.kind.published[1]}


def make_env(name: str, **options: Any) -> gym.Env:
    """A gymnasium environment with the observations that the networks see."""
    coded = Environment(name, options).make()
    codes = coded.env.observation_space
    assert isinstance(codes, spaces.Box)
    if codes.dtype == np.float32:
        return coded.env
    decode = coded.encoding.decode
    return TransformObservation(
        coded.env, decode, spaces.Box(decode(codes.low), decode(codes.high))
    )
