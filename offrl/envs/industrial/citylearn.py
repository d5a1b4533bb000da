"""Thermal storage in eight buildings (CityLearn, Vázquez-Canteli et al. 2019), as in NeoRL."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offrl.envs.industrial.base import Batched, generator
from offrl.envs.industrial.district import LEVEL_PLACES, LOAD_PLACES, ZONES, load_district
from offrl.envs.industrial.zones import HAS_TANK, HOURS
from offrl.errors import OffrlError

EPISODE_HOURS = 1000
LAST_START = HOURS - EPISODE_HOURS - 1

_BUILDING, _IS_HOT = np.nonzero(HAS_TANK)
_RETAINED = 1 - np.where(_IS_HOT, 0.008, 0.006)  # of a tank's content, after an hour


class CityLearn(Batched):
    """The task as NeoRL's paper describes it: the district's peaks are penalised."""

    obs_dim = 74
    num_actions = len(_BUILDING)
    reset_options = ("zone", "start")
    reward_scale = -1e-5

    def __init__(
        self,
        *,
        data: str | Path | None = None,
        zones: Sequence[int] = ZONES,
        clip: bool = False,
        max_episode_steps: int | None = None,
    ) -> None:
        if not isinstance(clip, bool | np.bool_):
            raise OffrlError(f"clip must be true or false, not {clip!r}.")
        super().__init__(
            EPISODE_HOURS,
            max_episode_steps,
            zone=np.zeros((), np.intp),  # an index into the district's zones
            start=np.zeros((), np.intp),
            stored=np.zeros(self.num_actions),
        )
        self.clip = clip
        self.district = load_district(data, zones)
        self.fingerprint = self.district.fingerprint

    def action_bound(self, slots: np.ndarray) -> np.ndarray:
        """The original's action box in each slot's zone is plus or minus this: [n, A]."""
        return self.district.action_bound[self.state["zone"][slots]]

    def _pump_hour(self, start: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        return start + elapsed

    def _reset(self, slots: np.ndarray, seeds: list[int], options: dict[str, Any]) -> np.ndarray:
        district = self.district
        draws = [generator(seed).integers([len(district.zones), LAST_START + 1]) for seed in seeds]
        zone, start = np.array(draws, np.intp).reshape(-1, 2).T
        if "zone" in options:
            allowed = f"among the simulator's zones={list(district.zones)}"
            zone = _pinned(options, "zone", district.zones, allowed, len(slots))
        if "start" in options:
            allowed = f"from 0 to {LAST_START}"
            start = _pinned(options, "start", range(LAST_START + 1), allowed, len(slots))
        self.state["zone"][slots], self.state["start"][slots] = zone, start
        self.state["stored"][slots] = 0

        efficiency = district.efficiency[zone, self._pump_hour(start, np.zeros_like(start))]
        observations = district.observations[zone, start]
        observations[:, LOAD_PLACES] = self._load(
            zone, start, district.demand[zone, start] / efficiency
        )
        return observations

    def _step(
        self, slots: np.ndarray, actions: np.ndarray, elapsed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        district = self.district
        zone, start = self.state["zone"][slots], self.state["start"][slots]
        hour, pump_hour = start + elapsed, self._pump_hour(start, elapsed)
        if self.clip:
            bound = self.action_bound(slots)
            actions = actions.clip(-bound, bound)

        demand, capacity = district.demand[zone, hour], district.capacity[zone]
        spare_output = district.largest_output[zone, pump_hour] - demand
        transfer = np.maximum(-demand, np.minimum(spare_output, actions * capacity))
        kept = _RETAINED * self.state["stored"][slots]
        stored = (kept + transfer).clip(0, capacity)
        supplied = np.maximum(0, demand + stored - kept)
        load = self._load(zone, hour, supplied / district.efficiency[zone, pump_hour]).round(4)
        self.state["stored"][slots] = stored

        observations = district.observations[zone, hour + 1]
        observations[:, LEVEL_PLACES], observations[:, LOAD_PLACES] = stored / capacity, load
        return observations, self.reward_scale * np.maximum(0, load.sum(1)) ** 3

    def _load(self, zone: np.ndarray, hour: np.ndarray, electricity: np.ndarray) -> np.ndarray:
        """Each building's net load, given its devices' electricity: [n, tanks] -> [n, 8]."""
        load = self.district.fixed_load[zone, hour]
        for kind in (_IS_HOT == 0, _IS_HOT == 1):
            load[:, _BUILDING[kind]] += electricity[:, kind]
        return load


class CityLearnNeoRL(CityLearn):
    """The task as NeoRL's code plays it, on which the published returns depend.

    Peaks are rewarded, and the heat pump works in January's weather whatever the season.
    """

    reward_scale = 1e-5

    def _pump_hour(self, start: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        return elapsed


def _pinned(
    options: dict[str, Any], name: str, choices: Sequence[int], allowed: str, count: int
) -> np.ndarray:
    """The index among `choices` of a reset option, for each of `count` copies."""
    values = np.asarray(options[name])
    well_formed = values.dtype.kind in "iu" and values.shape in ((), (count,))
    listed = np.broadcast_to(values, count).tolist() if well_formed else []
    if not well_formed or not all(value in choices for value in listed):
        raise OffrlError(
            f"The reset option {name} must be a whole number {allowed}, or one for each copy, "
            f"not {options[name]!r}."
        )
    return np.array([choices.index(value) for value in listed], np.intp)
