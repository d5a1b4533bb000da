import gzip
import os
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from offrl.envs.industrial import zones


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def offline(monkeypatch, shared_cache):
    """No test may reach a proxy or the user's cache."""
    monkeypatch.setenv("OFFRL_CACHE", str(shared_cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def cache(offline, monkeypatch, tmp_path):
    """An empty cache."""
    monkeypatch.setenv("OFFRL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def references():
    if not os.environ.get("OFFRL_TEST_DATA"):
        pytest.skip("needs third-party data that is not ours to ship: set OFFRL_TEST_DATA")
    return Path(os.environ["OFFRL_TEST_DATA"]) / "envs"


@pytest.fixture(scope="session")
def real_zones(references, tmp_path_factory):
    folder = tmp_path_factory.mktemp("zones")
    with tarfile.open(references / "raw/citylearn.tar.xz") as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def real_prices(references, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prices")
    packed = (references / "raw/finance_train_rebuilt.csv.gz").read_bytes()
    (folder / "train.csv").write_bytes(gzip.decompress(packed))
    return folder


@pytest.fixture(scope="session")
def toy_zones(tmp_path_factory):
    """Zones 1 and 2, with constant loads. Pump performance is 20, and 2 from hour 4000."""
    folder = tmp_path_factory.mktemp("toy_zones")
    hours = np.arange(zones.HOURS)
    devices = {
        "Solar_Power_Installed(kW)": 2,
        "Heat_Pump": {"technical_efficiency": 0.2, "t_target_cooling": 6.85},
        "Electric_Water_Heater": {"efficiency": 0.5},
        "Chilled_Water_Tank": {"capacity": 2},
        "DHW_Tank": {"capacity": 4},
    }
    for zone in (1, 2):
        home = folder / f"Climate_Zone_{zone}"
        home.mkdir()
        calendar = {"Month": hours // 730 + 1, "Hour": hours % 24 + 1, "Day Type": zone}
        for index, building in enumerate(zones.BUILDINGS):
            loads = [22, 40, 10 * zone, 20, 0 if index in (2, 3) else 3]
            columns = calendar | dict(zip(zones._SERIES.values(), loads, strict=True))
            pd.DataFrame(columns).to_csv(home / f"{building}.csv", index=False)
        weather = dict.fromkeys(zones._WEATHER, 1)
        weather["Outdoor Drybulb Temperature [C]"] = np.where(hours < 4000, 0, 34.85)
        pd.DataFrame(weather).to_csv(home / zones.WEATHER, index=False)
        solar = {"Hourly Data: AC inverter power (W)": np.full(zones.HOURS, 500)}
        pd.DataFrame(solar).to_csv(home / zones.SOLAR, index=False)
        pd.DataFrame(dict.fromkeys(zones.BUILDINGS, devices)).to_json(home / zones.ATTRIBUTES)
    return folder


@pytest.fixture(scope="session")
def toy_prices(tmp_path_factory):
    """Thirty stocks on 200 days, dear enough that cash runs out."""
    path = tmp_path_factory.mktemp("toy_prices") / "prices.csv"
    walk = np.random.default_rng(0).normal(0, 0.01, (200, 30)).cumsum(0)
    days = pd.bdate_range("2020-01-01", periods=200, name="date")
    pd.DataFrame(500 * np.exp(walk), days).add_prefix("S").to_csv(path)
    return path
