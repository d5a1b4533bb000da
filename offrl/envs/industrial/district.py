"""The chosen climate zones, laid out so that a step reads one row of each table."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offrl.archive import Arrays
from offrl.envs.industrial.base import is_whole
from offrl.envs.industrial.cache import Stamp, converted, fingerprint, local_path, stamp
from offrl.envs.industrial.download import fetch
from offrl.envs.industrial.zones import FILES, HAS_TANK, HOURS, pump_performance, read_zone
from offrl.errors import OffrlError

ZONES = (1, 2, 3, 4, 5)

# After calendar and weather, each building shows temperature, humidity, appliances, solar output,
# two tank levels and net load. Of the two absent tanks, one is left out and one shows as 0.
_SHOWN = np.ones((len(HAS_TANK), 7), bool)
_SHOWN[2, 5] = False
_PLACES = 18 + _SHOWN.cumsum().reshape(_SHOWN.shape)
LEVEL_PLACES, LOAD_PLACES = _PLACES[:, 4:6][HAS_TANK], _PLACES[:, 6]


class District(NamedTuple):
    zones: tuple[int, ...]
    fingerprint: str
    observations: np.ndarray  # [zones, hours, 74], with zeros for tank levels and net loads
    fixed_load: np.ndarray  # [zones, hours, buildings] appliances less solar output
    demand: np.ndarray  # [zones, hours, tanks]
    efficiency: np.ndarray  # [zones, hours, tanks] of the device that fills the tank
    largest_output: np.ndarray  # [zones, hours, tanks]
    capacity: np.ndarray  # [zones, tanks]
    action_bound: np.ndarray  # [zones, tanks]


def load_district(data: str | Path | None, zones: Any) -> District:
    listed = list(zones) if isinstance(zones, Iterable) else [zones]
    known = all(is_whole(zone) and zone in ZONES for zone in listed)
    if not (listed and known and len(set(listed)) == len(listed)):
        raise OffrlError(f"zones must list different numbers from 1 to 5, not {zones!r}.")
    names = {
        zone: [f"Climate_Zone_{zone}/{name}" for name in FILES] for zone in sorted(map(int, listed))
    }
    needed = [name for files in names.values() for name in files]
    advice = "The option zones=[...] limits which zones are needed."
    folder = fetch("citylearn", needed, advice) if data is None else local_path(data)
    if missing := [name for name in needed if not (folder / name).is_file()]:
        others = f" and {len(missing) - 1} more files" if missing[1:] else ""
        raise OffrlError(
            f"{folder} lacks {missing[0]}{others}. data= must name the folder that holds "
            f"CityLearn's Climate_Zone folders. {advice}"
        )
    stamps = [tuple(stamp(folder / name) for name in files) for files in names.values()]
    return _district(tuple(names), tuple(stamps))


@lru_cache(maxsize=4)
def _district(zones: tuple[int, ...], stamps: tuple[tuple[Stamp, ...], ...]) -> District:
    return lay_out(
        {
            zone: converted("citylearn", files, partial(read_zone, files[0].path.parent))
            for zone, files in zip(zones, stamps, strict=True)
        }
    )


def lay_out(zones: Mapping[int, Arrays]) -> District:
    content = {f"{zone}/{key}": zones[zone][key] for zone in zones for key in zones[zone]}
    tables = [_tables(arrays) for arrays in zones.values()]
    stacked = {name: np.array([each[name] for each in tables], order="C") for name in tables[0]}
    return District(tuple(zones), fingerprint(content), **stacked)


def _tables(zone: Arrays) -> Arrays:
    def by_tank(cold: np.ndarray, hot: np.ndarray) -> np.ndarray:
        return np.stack(np.broadcast_arrays(cold, hot), axis=1)[HAS_TANK].T.astype(np.float64)

    performance = pump_performance(zone)
    solar = zone["pv_kw"][:, None] * zone["pv_per_kw"]
    blocks = np.zeros((*_SHOWN.shape, HOURS))
    shown = [zone["indoor_temp"], zone["indoor_humidity"], zone["appliance_load"], solar]
    blocks[:, : len(shown)] = np.stack(shown, axis=1)
    observations = np.concatenate([zone["calendar"], zone["weather"], blocks[_SHOWN]])
    return {
        "observations": observations.T.astype(np.float32),
        "fixed_load": (zone["appliance_load"] - solar).T,
        "demand": by_tank(zone["cooling_demand"], zone["dhw_demand"]),
        "efficiency": by_tank(performance, zone["heater_efficiency"][:, None]),
        "largest_output": by_tank(
            zone["pump_power"][:, None] * performance, zone["heater_max_heat"][:, None]
        ),
        "capacity": by_tank(zone["cooling_capacity"], zone["dhw_capacity"]),
        "action_bound": zone["action_bound"],
    }
