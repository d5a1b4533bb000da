import shutil

import numpy as np
import pytest

from offrl.envs.industrial import SIMULATORS, citylearn
from offrl.envs.industrial.district import lay_out
from offrl.envs.industrial.zones import read_zone
from offrl.errors import OffrlError

LOADS = [25, 32, 38, 45, 52, 59, 66, 73]


@pytest.fixture(scope="module")
def reference_zones(references):
    arrays = dict(np.load(references / "citylearn_zones.npz"))
    return {zone: {key: rows[zone - 1] for key, rows in arrays.items()} for zone in range(1, 6)}


@pytest.fixture
def on_reference_zones(monkeypatch, reference_zones):
    """The recordings use a stand-in for zone 5, which has no raw files."""
    monkeypatch.setattr(citylearn, "load_district", lambda data, zones: lay_out(reference_zones))


@pytest.mark.parametrize("zone", [1, 2, 3, 4])
def test_conversion_gives_the_reference_arrays(real_zones, reference_zones, zone):
    ours = read_zone(real_zones / f"Climate_Zone_{zone}")
    assert ours.keys() == reference_zones[zone].keys()
    for key, theirs in reference_zones[zone].items():
        np.testing.assert_allclose(ours[key].astype(theirs.dtype), theirs, rtol=1e-15, err_msg=key)


def replay(references, episode, **options):
    golden = dict(np.load(references / "golden/citylearn_replay.npz"))
    simulator = SIMULATORS["citylearn_neorl"](clip=golden["clip"][episode], **options)
    pinned = {"zone": golden["zone"][episode], "start": golden["start"][episode]}
    seen = [simulator.reset([0], [0], pinned)]
    observations, rewards, _ = zip(
        *(simulator.step([0], action[None]) for action in golden["actions"][episode]), strict=True
    )
    ours = np.concatenate([*seen, *observations])[golden["obs_steps"]]
    np.testing.assert_allclose(ours, golden["obs"][episode], rtol=0, atol=1e-3)
    np.testing.assert_allclose(np.ravel(rewards), golden["rewards"][episode], rtol=1e-4, atol=1e-4)
    bound = simulator.action_bound([0])[0].astype(np.float32)
    np.testing.assert_array_equal(bound, golden["action_bound"][episode])


@pytest.mark.parametrize("episode", [0, 1, 2, 3, 5])
def test_replays_the_original_from_the_raw_files(references, real_zones, episode):
    replay(references, episode, data=real_zones, zones=[1, 2, 3, 4])


def test_replays_the_original_in_the_stand_in_zone(references, on_reference_zones):
    replay(references, 4)


def random_returns(simulator, in_bounds, count=200):
    slots, random = np.arange(count), np.random.default_rng(0)
    simulator.reset(slots, slots)
    bound = simulator.action_bound(slots) if in_bounds else 1
    return sum(
        simulator.step(slots, bound * random.uniform(-1, 1, (count, 14)))[1] for _ in range(1000)
    )


@pytest.mark.parametrize(("row", "in_bounds"), [(0, True), (1, False)])
def test_statistics_match_the_original(references, on_reference_zones, row, in_bounds):
    golden = np.load(references / "golden/citylearn_stats.npz")
    returns = random_returns(SIMULATORS["citylearn_neorl"](), in_bounds)
    variance = returns.var(ddof=1) / 200 + golden["return_std"][row] ** 2 / golden["episodes"][row]
    assert abs(returns.mean() - golden["return_mean"][row]) < 4 * np.sqrt(variance)


def test_the_random_return_from_the_raw_files(real_zones):
    """An independent implementation gives 21,270 with a standard error of 120."""
    returns = random_returns(
        SIMULATORS["citylearn_neorl"](data=real_zones, zones=[1, 2, 3, 4]), True
    )
    assert abs(returns.mean() - 21_270) < 4 * np.sqrt(returns.var(ddof=1) / 200 + 120**2)


@pytest.mark.parametrize(
    ("name", "cooling", "sign"), [("citylearn", 20 / 2, -1), ("citylearn_neorl", 20 / 20, 1)]
)
def test_the_two_quirks(toy_zones, name, cooling, sign):
    simulator = SIMULATORS[name](data=toy_zones, zones=[1])
    first = simulator.reset([0], [0], {"start": 5000})
    obs, reward, _ = simulator.step([0], np.zeros((1, 14)))
    loads = cooling + 10 - 1 + np.array([6, 6, 0, 0, 6, 6, 6, 6])
    assert first[0, LOADS] == pytest.approx(loads)
    assert obs[0, LOADS] == pytest.approx(loads)
    assert reward[0] == pytest.approx(sign * 1e-5 * loads.sum() ** 3)


def test_the_pump_follows_the_hour(toy_zones):
    simulator = SIMULATORS["citylearn"](data=toy_zones, zones=[1])
    simulator.reset([0], [0], {"start": 3999})
    assert [simulator.step([0], np.zeros((1, 14)))[0][0, 25] for _ in range(2)] == [16, 25]


@pytest.mark.parametrize(("clip", "level"), [(False, 0.9), (True, 0.5)])
def test_a_tank_charges_leaks_and_releases(toy_zones, clip, level):
    simulator = SIMULATORS["citylearn"](data=toy_zones, zones=[1], clip=clip)
    simulator.reset([0], [0], {"start": 0})
    charged = simulator.step([0], 0.9 * np.eye(14)[:1])[0][0]
    assert charged[[23, 25]] == pytest.approx([level, 16 + level * 40 / 20])
    released = simulator.step([0], -0.25 * np.eye(14)[:1])[0][0]
    assert released[[23, 25]] == pytest.approx([level * 0.994 - 0.25, 15.5])


def test_resets_are_drawn_or_pinned(toy_zones):
    simulator, slots = SIMULATORS["citylearn"](data=toy_zones, zones=[2, 1]), np.arange(300)
    month, zone = simulator.reset(slots, slots)[:, :2].T
    assert (set(month), set(zone)) == (set(range(1, 12)), {1, 2})
    pinned = simulator.reset(slots, slots, {"zone": 2})
    assert (pinned[:, 0] == month).all()
    assert (pinned[:, 1] == 2).all()
    each = simulator.reset([0, 1], [0, 0], {"zone": [2, 1], "start": [5, 7759]})
    assert each[:, :3].tolist() == [[1, 2, 6], [11, 1, 8]]


@pytest.mark.parametrize(
    "options",
    [{"zone": 3}, {"zone": "1"}, {"start": 7760}, {"start": -1}, {"start": [1, 2]}, {"hour": 1}],
)
def test_bad_reset_options(toy_zones, options):
    with pytest.raises(OffrlError, match=f"reset option '?{next(iter(options))}"):
        SIMULATORS["citylearn"](data=toy_zones, zones=[1, 2]).reset([0], [0], options)


def test_a_missing_zone_is_never_dropped(toy_zones):
    with pytest.raises(OffrlError, match=r"lacks Climate_Zone_3/Building_1\.csv.*zones="):
        SIMULATORS["citylearn"](data=toy_zones)


def test_later_years_size_the_devices_and_are_not_played(toy_zones, tmp_path):
    folder = shutil.copytree(toy_zones / "Climate_Zone_1", tmp_path / "zone")
    for path in folder.glob("*.csv"):
        text = path.read_text()
        path.write_text(text + text.splitlines()[-1].replace(",20,", ",70,") + "\n")
    zone = read_zone(folder)
    assert zone["cooling_demand"].shape == (8, 8760)
    assert (zone["cooling_capacity"][0], zone["pump_power"][0]) == pytest.approx((140, 35))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("Building_2.csv", "1,2,1,22", "1,2,1,", r"row 3, column 'Indoor Temperature \[C\]'"),
        ("Building_2.csv", "1,2,1,22", "1,2,1,inf", "row 3, .* not a finite number"),
        ("Building_2.csv", "Cooling", "Heating", "no column 'Cooling Load"),
        ("solar_generation_1kW.csv", "500\n", "", "8759 rows and needs 8760"),
        ("building_attributes.json", "0.5", "0", "Building_1 > Electric_Water_Heater > eff"),
        ("building_attributes.json", "Building_8", "Shed", "Building_8 > .* It is null"),
        ("building_attributes.json", "{", "", "not JSON"),
    ],
)
def test_faulty_files(toy_zones, tmp_path, name, old, new, message):
    folder = shutil.copytree(toy_zones / "Climate_Zone_1", tmp_path / "zone")
    (folder / name).write_text((folder / name).read_text().replace(old, new, 1))
    with pytest.raises(OffrlError, match=f"{name}.*{message}"):
        read_zone(folder)
