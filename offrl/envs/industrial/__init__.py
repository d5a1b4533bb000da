"""NeoRL's three real-world simulators, each stepping a whole batch in NumPy."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from offrl.envs.industrial.base import Batched
from offrl.envs.industrial.citylearn import CityLearn, CityLearnNeoRL
from offrl.envs.industrial.finance import Finance
from offrl.envs.industrial.ib import IndustrialBenchmark
from offrl.errors import unknown

SIMULATORS: dict[str, Callable[..., Batched]] = {
    "ib": IndustrialBenchmark,
    "finance": Finance,
    "citylearn": CityLearn,
    "citylearn_neorl": CityLearnNeoRL,
}


def make_simulator(name: str, **options: Any) -> Batched:
    """`SIMULATORS[name](**options)`, with a message for a misspelt name or option."""
    if name not in SIMULATORS:
        raise unknown("simulator", name, SIMULATORS)
    known = signature(SIMULATORS[name]).parameters
    for option in options:
        if option not in known:
            raise unknown(f"{name} option", option, known)
    return SIMULATORS[name](**options)
