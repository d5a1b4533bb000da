"""CityLearn's raw files for one climate zone, as arrays whose last axis is the hour."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offrl.archive import Arrays
from offrl.errors import OffrlError

HOURS = 8760
BUILDINGS = [f"Building_{number}" for number in range(1, 9)]
ATTRIBUTES, SOLAR, WEATHER = (
    "building_attributes.json",
    "solar_generation_1kW.csv",
    "weather_data.csv",
)
FILES = [*(f"{building}.csv" for building in BUILDINGS), ATTRIBUTES, SOLAR, WEATHER]

# Which of each building's cold and hot tank exist. In this order they are the action's entries.
HAS_TANK = np.array([[True, building not in (2, 3)] for building in range(len(BUILDINGS))])
BEST_PERFORMANCE = 20
SMALLEST_TANK = 1e-5

_CALENDAR = ["Month", "Day Type", "Hour"]
_SERIES = {
    "indoor_temp": "Indoor Temperature [C]",
    "indoor_humidity": "Indoor Relative Humidity [%]",
    "appliance_load": "Equipment Electric Power [kWh]",
    "cooling_demand": "Cooling Load [kWh]",
    "dhw_demand": "DHW Heating [kWh]",
}
_WEATHER = [
    forecast + quantity
    for quantity in (
        "Outdoor Drybulb Temperature [C]",
        "Outdoor Relative Humidity [%]",
        "Diffuse Solar Radiation [W/m2]",
        "Direct Solar Radiation [W/m2]",
    )
    for forecast in ("", "6h Prediction ", "12h Prediction ", "24h Prediction ")
]


def pump_performance(zone: Arrays) -> np.ndarray:
    """Cooling delivered for each unit of electricity: [buildings, hours]."""
    target = zone["pump_target_temp"][:, None]
    lift = zone["weather"][0] - target
    ideal = zone["pump_efficiency"][:, None] * (target + 273.15)
    ratio = np.divide(ideal, lift, out=np.full(lift.shape, np.inf), where=lift > 0)
    return np.minimum(ratio, BEST_PERFORMANCE)


def read_zone(folder: Path) -> Arrays:
    """The first year's series, and devices sized for the peaks of all years."""
    wanted = {f"{building}.csv": list(_SERIES.values()) for building in BUILDINGS}
    wanted[FILES[0]] += _CALENDAR
    wanted |= {WEATHER: _WEATHER, SOLAR: ["Hourly Data: AC inverter power (W)"]}
    tables = {name: _read_table(folder / name, columns) for name, columns in wanted.items()}
    lengths = {name: table.shape[1] for name, table in tables.items()}
    shortest, longest = min(lengths, key=lengths.__getitem__), max(lengths.values())
    if lengths[shortest] < max(HOURS, longest):
        raise OffrlError(
            f"{folder / shortest} has {lengths[shortest]} rows and needs {max(HOURS, longest)}. "
            "The tables of a zone must cover the same hours, and at least a year."
        )
    series = {
        key: np.stack([tables[f"{building}.csv"][row] for building in BUILDINGS])
        for row, key in enumerate(_SERIES)
    }
    series["calendar"] = tables[FILES[0]][len(_SERIES) :]
    series |= {"weather": tables[WEATHER], "pv_per_kw": tables[SOLAR][0] / 1000}
    first_year = {key: values[..., :HOURS] for key, values in series.items()}
    return first_year | _devices(folder / ATTRIBUTES, series)


def _devices(path: Path, series: Arrays) -> Arrays:
    try:
        attributes = json.loads(path.read_bytes())
    except ValueError as error:
        raise OffrlError(f"{path} is not JSON ({error}). Restore or correct it.") from error

    def field(*keys: str, positive: bool = False) -> np.ndarray:
        values = []
        for building in BUILDINGS:
            value = attributes
            for key in (building, *keys):
                value = value.get(key) if isinstance(value, dict) else None
            if (
                type(value) not in (int, float)
                or not 0 <= value < np.inf
                or (positive and not value)
            ):
                raise OffrlError(
                    f"{path}: set {' > '.join((building, *keys))} to a number "
                    f"{'above' if positive else 'from'} 0. It is {json.dumps(value)}."
                )
            values.append(value)
        return np.array(values, np.float64)

    devices = {
        "pv_kw": field("Solar_Power_Installed(kW)"),
        "pump_efficiency": field("Heat_Pump", "technical_efficiency", positive=True),
        "pump_target_temp": field("Heat_Pump", "t_target_cooling"),
        "heater_efficiency": field("Electric_Water_Heater", "efficiency", positive=True),
    }
    # The file gives each tank's size as a multiple of the peak hourly demand.
    cold, hot = field("Chilled_Water_Tank", "capacity"), field("DHW_Tank", "capacity")
    cooling, hot_water = series["cooling_demand"], series["dhw_demand"]
    return devices | {
        "pump_power": (cooling / pump_performance(series | devices)).max(1),
        "heater_max_heat": hot_water.max(1),
        "cooling_capacity": np.maximum(SMALLEST_TANK, cold * cooling.max(1)),
        "dhw_capacity": np.maximum(SMALLEST_TANK, hot * hot_water.max(1)),
        "action_bound": 1 / np.maximum(1, np.column_stack([cold, hot])[HAS_TANK]),
    }


def _read_table(path: Path, columns: Sequence[str]) -> np.ndarray:
    """[columns, hours]"""
    import pandas as pd

    try:
        table = pd.read_csv(path, keep_default_na=False)
    except ValueError as error:
        raise OffrlError(f"Cannot read {path}: {str(error).strip()}. Restore it.") from error
    for column in columns:
        if column not in table:
            raise OffrlError(f"{path} has no column '{column}'. Keep CityLearn's own header.")
    numbers = table[columns].apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    if not np.isfinite(numbers).all():
        row, index = np.argwhere(~np.isfinite(numbers))[0]
        raise OffrlError(
            f"{path}, row {row + 2}, column '{columns[index]}': "
            f"'{table[columns[index]].iloc[row]}' is not a finite number. Correct it."
        )
    return numbers.T
