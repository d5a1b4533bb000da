"""Small packs on made-up data. M = 4, B = 32, D = 5 and A = 3 differ, so wrong broadcasts fail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

from offrl.checks import Tree
from offrl.data.arrays import assemble
from offrl.data.arrays.steps import Declared, Steps
from offrl.data.dataset import Dataset
from offrl.data.spaces import Box, Discrete
from offrl.nn import Members
from offrl.training import Agent
from offrl.training.fit import new_run
from offrl.training.logged import SCALED
from offrl.training.loop import Run
from offrl.training.settings import declared

_SMALL: dict[Any, Any] = {int: 8, float: 0.01, bool: True, tuple: [32]}


def noise_dataset(actions: str, seed: int, steps: int = 200) -> Dataset:
    """With episodes that end in both ways."""
    random = np.random.default_rng(seed)
    obs = random.normal(seed, 1 + seed, (steps + 1, 5)).astype(np.float32)
    terminated, truncated = random.random((2, steps)) < 0.06
    discrete = actions == "discrete"
    space = Discrete((0, 1, 2)) if discrete else Box((-1, 0, -3), (1, 2, 3))
    taken = random.integers(3, size=steps) if discrete else random.random((steps, 3))
    rows = Steps(obs[:-1], taken, random.normal(size=steps), terminated, truncated, None, obs[1:])
    return Dataset(**assemble(rows, Declared(space)).fields)


def member_values(config: type, given: Tree, member: int) -> Tree:
    """Small values for what is not given. Each per-member one differs between the members."""
    values = dict(given)
    for name, (kind, per_member, default, inner) in declared(config).items():
        kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
        options = get_args(kind) if get_origin(kind) is Literal else ()
        small = 32 if name == "batch_size" else _SMALL.get(get_origin(kind) or kind)
        value: Any = given.get(
            name, default if default is not ... else options[0] if options else small
        )
        if inner:
            value = member_values(inner, given.get(name, {}), member)
        elif per_member and (options := (False, True) if kind is bool else options):
            value = options[member % len(options)]
        elif per_member and kind is float:
            value *= 1 - 0.1 * member
        values[name] = value
    return values


@dataclass(frozen=True)
class Packs:
    kind: type[Agent]
    values: Sequence[Tree]  # of four members
    actions: str

    def dataset(self, member: int) -> Dataset:
        return noise_dataset(self.actions, member, 150 + 20 * member)

    def new(self, members: Sequence[int] = range(4), device: str = "cpu") -> Run[Agent]:
        values, datasets = [self.values[each] for each in members], [*map(self.dataset, members)]
        return new_run(self.kind, values, datasets, Members(members, device), [6, 20], SCALED)

    def trained(self, members: Sequence[int] = range(4), device: str = "cpu") -> Run[Agent]:
        (run := self.new(members, device)).train()
        return run
