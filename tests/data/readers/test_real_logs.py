"""Tables as companies keep them."""

import bz2
import gzip
import json
import lzma
import shlex
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.signal

import offrl
from offrl.cli import main

LENGTHS, RETURNS = [3, 5, 4, 8], [3, 10, 12, 32]


def four():
    episode = np.arange(4).repeat(LENGTHS)
    step = np.concatenate([np.arange(each) for each in LENGTHS])
    last = np.r_[np.diff(episode) > 0, True]
    columns = {"obs_x": step / 4, "action": step % 2, "reward": episode + 1, "terminated": last}
    return pd.DataFrame({"episode": episode, "step": step, **columns})


def hourly(rows=12, start="2024-03-04", step="h"):
    times = pd.date_range(start, periods=rows, freq=step)
    return pd.DataFrame({"timestamp": times, "obs": range(rows), "action": "a", "reward": 1})


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="log.csv", **options):
        frame.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save


def returns(log, **options):
    return offrl.read_log(log, **options).episode_returns.tolist()


def refused(log, message, **options):
    with pytest.raises(offrl.OffrlError, match=message):
        offrl.read_log(log, **options)


def test_unknown_names_get_a_command_that_works(saved, capsys):
    days = pd.date_range("2025-01-06", periods=30).repeat(3)
    columns = {"business_date": days, "shop_id": ["S001", "S002", "S003"] * 30, "size": "big"}
    columns |= {"stock": range(90), "ordered": [0, 1] * 45, "sold": 3, "cost_eur": 2.5}
    assert main(["inspect", str(saved(pd.DataFrame(columns)))]) == 1
    message = capsys.readouterr().err
    assert "'business_date', 'shop_id', 'size'" in message
    assert main(shlex.split(message.splitlines()[-1])[1:]) == 0
    text = capsys.readouterr().out
    assert "Observations  'size', 'stock'\n" in text
    assert "Episodes      3:" in text
    assert "Cost          mean 2.5 a step" in text


def test_a_cost_is_not_maximised(saved):
    log = saved(four().rename(columns={"reward": "cost_eur"}))
    refused(log, "columns.cost=cost_eur", columns={"reward": "cost_eur"})
    assert returns(log, columns={"reward": "cost_eur", "cost": None}) == RETURNS
    assert returns(log, columns={"cost": "cost_eur"}) == [-each for each in RETURNS]
    shown = str(offrl.inspect(log, columns={"cost": "cost_eur"}))
    assert "mean 14.25, median 11, from 3 to 32" in shown


def test_words_blanks_and_lists_are_observations(saved):
    frame = four().assign(obs_x=[None, *range(19)], obs_kind=["NA", "b", "", "c"] * 5)
    frame["obs_pair"] = [f"[{each}, 0.5]" for each in range(20)]
    found = offrl.inspect(log := saved(frame))
    assert found.categories == {"obs_kind": ["NA", "b", "c"]}
    assert found.missing_shares == {"obs_x": 0.05, "obs_kind": 0.25}
    assert offrl.read_log(log).obs[1].tolist() == [0, "b", 1, 0.5]


def test_declared_fillers_are_missing(saved):
    log = saved(four().assign(obs_x=["-9999", "?", *range(18)]))
    refused(log, r"row 2 \(line 3\).*missing=")
    assert offrl.inspect(log, missing=[-9999, "?"]).missing_shares == {"obs_x": 0.1}


def test_a_last_row_may_hold_only_the_final_observation(saved):
    finals = pd.DataFrame({"episode": range(4), "step": LENGTHS, "obs_x": 9})
    frame = pd.concat([four().drop(columns="terminated"), finals]).sort_values(["episode", "step"])
    data = offrl.read_log(saved(frame), ends="truncated")
    assert data.episode_returns.tolist() == RETURNS
    assert (data.next_obs[data.episode_ends - 1] == 9).all()
    frame.iloc[1, 3:] = None
    refused(saved(frame), "only an episode's last row", ends="truncated")


def test_rows_may_be_whole_decisions_or_never_end(saved):
    log = saved(four()[["obs_x", "action", "reward"]])
    refused(log, "ends=each_row")
    single, endless = (offrl.read_log(log, ends=each) for each in ("each_row", "continuing"))
    assert (single.num_episodes, single.terminated.sum()) == (20, 20)
    assert (endless.num_episodes, endless.terminated.sum()) == (1, 0)


def test_a_sarsa_table_ends_where_the_next_state_does_not_follow(saved):
    rows = four().rename(columns={"step": "s", "action": "a", "reward": "r"})[["s", "a", "r"]]
    assert returns(saved(rows.assign(sp=rows.s + 1)), ends="terminated") == RETURNS


def test_reagents_rows(tmp_path):
    rows = [
        {"mdp_id": f"u{row.episode}", "sequence_number": row.step, "action": str(row.action)}
        | {"state_features": {"0": row.obs_x}, "reward": row.reward, "action_probability": None}
        for row in four().sample(frac=1, random_state=0).itertuples()
    ]
    text = "\n".join(map(json.dumps, rows))
    (log := tmp_path / "log.json.bz2").write_bytes(bz2.compress(text.encode()))
    assert sorted(returns(log, ends="terminated")) == RETURNS
    (log := tmp_path / "log.jsonl").write_text(f"// exported\n{text}")
    refused(log, "line 1: '// exported' is not JSON")


@pytest.mark.parametrize("tool", ["d3rlpy", "robomimic"])
def test_files_that_hold_episodes_apart(tmp_path, tool):
    with h5py.File(log := tmp_path / "log.h5", "w") as file:
        for number, rows in four().groupby("episode"):
            arrays = {"actions": rows.action, "rewards": rows.reward}
            if tool == "d3rlpy":
                arrays |= {"observations": rows[["obs_x"]], "terminated": number < 3}
                file.update({f"{name}_{number}": each for name, each in arrays.items()})
            else:
                arrays |= {"obs/pos": rows[["obs_x"]], "dones": rows.terminated.astype(int)}
                file.update({f"data/demo_{number + 8}/{key}": each for key, each in arrays.items()})
        file.update({"num_episodes": 4} if tool == "d3rlpy" else {})
    data = offrl.read_log(log)
    assert data.episode_returns.tolist() == RETURNS
    assert data.terminated.sum() == (3 if tool == "d3rlpy" else 4)


def test_a_folder_pattern_or_list_is_one_log(tmp_path, saved):
    parts = [four()[:7], four()[7:15].iloc[:, ::-1], four()[15:]]
    files = [saved(part, f"day{day}.csv") for day, part in zip([2, 9, 10], parts, strict=True)]
    (tmp_path / "README.txt").write_text("Daily exports")
    for log in (tmp_path, tmp_path / "day*.csv", files):
        assert returns(log) == RETURNS
    saved(parts[2].assign(reward="lost"), "day10.csv")
    refused(tmp_path, r"in day10.csv, row 1 \(line 2\), column 'reward'")
    saved(parts[2].drop(columns="step"), "day10.csv")
    refused(tmp_path, "differ in the columns 'step'")


def test_a_file_without_a_header(saved):
    refused(saved(four(), header=False), "has no header")


def test_rows_that_were_logged_twice_count_once(saved):
    found = offrl.inspect(saved(pd.concat([four(), four()[2:5]])))
    assert found.mean_return == 14.25
    assert "exact repeats, time and all: 3 rows" in str(found.notes)


@pytest.mark.parametrize(
    ("frame", "pieces"),
    [
        (pd.concat([hourly(), hourly(start="2024-05-04")]), 2),
        (hourly(30, step="B"), 1),
        (hourly(60, step="bh"), 1),
        (hourly(300).sample(20, random_state=0).sort_index(), 1),
    ],
    ids=["outage", "weekends", "nights", "visits"],
)
def test_only_an_outage_splits_a_history(saved, frame, pieces):
    assert offrl.read_log(saved(frame), ends="continuing").num_episodes == pieces


def test_machines_side_by_side(saved):
    both = pd.concat([hourly().assign(machine=each) for each in "AB"]).sort_values("timestamp")
    refused(saved(both), "columns.episode=machine", ends="continuing")
    assert returns(saved(both), ends="continuing", columns={"episode": "machine"}) == [12, 12]


def test_the_newest_row_may_come_first(saved):
    timed = hourly().rename(columns={"timestamp": "created_at"})[::-1]
    assert offrl.read_log(saved(timed), time_limit=6).obs[:, 0].tolist() == [*range(12)]
    flagged = offrl.read_log(saved(four().drop(columns="step")[::-1]))
    assert flagged.episode_returns.tolist() == RETURNS[::-1]
    assert flagged.obs[:3, 0].tolist() == [0, 0.25, 0.5]


def test_ids_that_differ_only_in_case_are_doubted(saved):
    log = saved(four().assign(episode=np.repeat(["north", "NORTH", "east", "west"], LENGTHS)))
    refused(log, "'NORTH', but must be spelled as 'north'|'north', but must be spelled as 'NORTH'")
    assert returns(log, spellings="distinct") == RETURNS


def test_an_accent_is_the_same_however_it_is_composed(saved):
    words = ["caf\xe9", "cafe\u0301\t"] * 10
    found = offrl.inspect(
        saved(four().assign(episode=words, obs_x=words, action=words, step=range(20)))
    )
    assert found.categories["obs_x"] == found.actions["labels"] == ["café"]
    assert found.mean_return == 14.25


def test_a_temperature_is_no_clock(saved):
    frame = four().drop(columns="step").assign(T=np.random.default_rng(0).normal(20, 3, 20))
    assert offrl.read_log(saved(frame)).obs[:, 0].tolist() == frame.obs_x.tolist()


def test_day_and_month_are_asked_for_only_where_they_matter(saved):
    def log(*dates):
        return saved(hourly(len(dates)).assign(timestamp=dates))

    def order(log, **options):
        return offrl.read_log(log, ends="continuing", **options).obs[:, 0].tolist()

    assert order(log("01/02/2024", "31/01/2024", "02/02/2024")) == [1, 0, 2]
    assert order(log("01/02/2024", "01/03/2024", "01/04/2024")) == [0, 1, 2]
    either = log("01/02/2024", "02/01/2024")
    refused(either, "dates=day_first", ends="continuing")
    assert [order(either, dates=each) for each in ("day_first", "month_first")] == [[1, 0], [0, 1]]


def test_the_hour_that_comes_twice_keeps_its_order(saved):
    times = pd.date_range("2024-10-27", periods=16, freq="30min", tz="Europe/Berlin")
    data = offrl.read_log(
        saved(hourly(16).assign(timestamp=times.tz_localize(None))), time_limit=16
    )
    assert (data.obs[:, 0].tolist(), data.num_episodes) == ([*range(16)], 1)


def test_a_log_without_rewards_holds_demonstrations(saved, train):
    words = ("dataset=file", f"dataset.path={saved(four().drop(columns='reward'))}")
    assert train(*words, "algo=discrete_bc")[0] == 0
    code, output = train(*words, "algo=dqn")
    assert (code, "algo=dqn needs rewards" in output) == (1, True)


@pytest.mark.parametrize("name", ["données (1).csv", "a=b[1]${x}.csv", "it's, 5%.csv"])
def test_a_path_is_a_path(saved, train, name):
    log = saved(four(), name)
    assert main(["inspect", str(log)]) == 0
    code, output = train("dataset=file", f"dataset.path={log}", "algo=discrete_bc")
    assert code == 0, output


def test_codes_and_amounts(saved):
    random = np.random.default_rng(0)
    taken = random.integers(200, size=2000)
    frame = pd.DataFrame({"obs": random.integers(3, size=2000), "action": taken, "done": 1})
    amount = offrl.read_log(saved(frame.assign(reward=-abs(taken - 50)))).spec.actions
    assert (amount.low, amount.high, amount.whole) == ((0,), (199,), (True,))
    log = saved(frame.assign(reward=random.normal(size=200)[taken]))
    assert offrl.read_log(log).spec.actions.labels == tuple(range(200))
    refused(saved(frame.rename(columns={"obs": "obs_store_id"})), "categories=obs_store_id")


def test_an_action_that_was_not_allowed_is_refused(saved):
    refused(saved(four().assign(allowed_1=False)), r"row 2 \(line 3\), column 'allowed_1'")


@pytest.mark.parametrize("column", ["obs", "action", "reward"])
def test_a_far_cell_is_named(saved, column):
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 3))).assign(done=1)
    frame.columns = ["obs", "action", "reward", "done"]
    frame.loc[77, column] = -9999
    place = rf"Row 78 \(line 79\), column '{column}'"
    if column == "obs":
        assert "Row 78 (line 79), column 'obs'" in str(offrl.inspect(saved(frame)).notes)
    else:
        refused(saved(frame), place)
        assert len(offrl.read_log(saved(frame), outliers="real")) == 500


def test_limits_are_named(tmp_path, saved):
    words = pd.DataFrame({"obs": [f"w{each}x" * 3 for each in range(1500)], "action": 0, "done": 1})
    refused(saved(words), "limit for a category is 1,000")
    refused(saved(pd.DataFrame(np.zeros((1, 30_000))).add_prefix("obs_")), "over 20,000 values")
    (bomb := tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(bytes(2**24)) * 40)
    refused(bomb, "expands past 0.25 GiB")


def _zipped(content, file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("export/log.csv", content)


@pytest.mark.parametrize("seed", range(40))
def test_any_way_of_saving_gives_the_same_log(tmp_path, seed):
    random = np.random.default_rng(seed)

    def any_of(*options):
        return options[random.integers(len(options))]

    lengths = random.integers(2, 9, 5)
    count, kinds, labels = lengths.sum(), ["café", "a, b", "5 € \u2013 low"], ["off", "très haut"]
    amounts = np.where(random.random(count) < 0.15, np.nan, random.normal(0, 9, count).round(2))
    truth = {
        "episode": np.arange(5).repeat(lengths),
        "timestamp": pd.date_range("2024-01-13", periods=count, freq=any_of("D", "h")),
        "obs_amount": amounts,
        "obs_kind": random.choice(kinds, count),
        "action": random.choice(labels, count),
        "reward": random.normal(size=count).round(2),
        "terminated": np.isin(np.arange(count), lengths.cumsum() - 1),
    }
    frame = pd.DataFrame(truth)
    frame["terminated"] = np.where(frame.terminated, *any_of("10", "YN", ("TRUE", "FALSE")))
    frame = frame.sample(frac=1, random_state=seed) if any_of(0, 1) else frame
    frame = frame.rename(columns=any_of(str, str.upper, str.title))
    log, titles = tmp_path / "log", any_of(0, 2)
    if any_of(0, 0, 0, 1):
        frame.to_excel(log := tmp_path / "log.xlsx", index=False, startrow=titles)
    else:
        sep, decimal = any_of(",.", ";,", ";.", "\t.", "\t,", "|.")
        dates = any_of("%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M")
        form = {"sep": sep, "decimal": decimal, "date_format": dates, "quoting": any_of(0, 1)}
        lines = frame.to_csv(index=False, na_rep=any_of("", "NaN", "N/A"), **form).splitlines()
        lines.insert(4, any_of("", sep * 6))
        text = any_of("\n", "\r\n").join(["Weekly export", ""][:titles] + lines + [""])
        content = text.encode(any_of("utf-8", "utf-8-sig", "utf-16", "cp1252"))
        if pack := any_of(bytes, gzip.compress, bz2.compress, lzma.compress, None):
            log.write_bytes(pack(content))
        else:
            _zipped(content, log)

    data = offrl.read_log(log)
    order = np.argsort(frame.iloc[:, 0].drop_duplicates().to_numpy())
    rows = np.concatenate([np.split(np.arange(count), data.episode_ends[:-1])[i] for i in order])
    np.testing.assert_allclose(data.obs[rows, 0].astype(float), amounts)
    np.testing.assert_allclose(data.rewards[rows], truth["reward"])
    assert data.obs[rows, 1].tolist() == truth["obs_kind"].tolist()
    assert data.spec.actions.to_user(data.actions[rows]).tolist() == truth["action"].tolist()
    assert data.terminated[rows].tolist() == truth["terminated"].tolist()


def test_names_that_differ_in_few_places_stay_apart(saved):
    names = [f"region {one}, store{two}." for one in "ABCDEFGHIJKLMNOPQRST" for two in range(10)]
    frame = pd.DataFrame({"episode": names, "obs": names, "action": 0, "reward": 1})
    found = offrl.inspect(saved(frame), ends="terminated")
    assert (found.episodes, found.categories["obs"]) == (200, names)


@pytest.mark.parametrize(("kept", "horizon"), [(0.9, 100), (0.999, 1000)])
def test_the_horizon_is_long_only_where_the_state_remembers(saved, kept, horizon):
    random = np.random.default_rng(0)
    action, site = random.integers(2, size=(20, 600)), random.normal(size=(20, 1))
    level = site + scipy.signal.lfilter([1], [1, -kept], action - 0.5)
    columns = {"obs_level": level, "obs_site": site, "action": action, "reward": level}
    columns["truncated"] = np.arange(600) == 599
    frame = pd.DataFrame({k: np.broadcast_to(v, level.shape).ravel() for k, v in columns.items()})
    assert offrl.inspect(saved(frame)).horizon == horizon


@pytest.mark.parametrize(
    ("step", "form"),
    [("D", each) for each in ("%d%m%Y", "%m%d%Y", "%Y%m%d")]
    + [("h", each) for each in ("%Y%m%d%H", "%Y%m%d%H%M", "%F %T,123", "%d/%b/%Y:%T +0100")]
    + [("MS", each) for each in ("%Y%m", "%Y-%m", "%m.%Y", "%b-%y", "%B %Y", "%d/%m/%Y")]
    + [("W", each) for each in ("%G%V", "%G-W%V")],
)
def test_a_regular_clock_in_any_form_is_one_history(saved, step, form):
    frame = hourly(60, "2023-11-30", step)
    log = saved(frame.assign(timestamp=frame.timestamp.dt.strftime(form))[::-1])
    data = offrl.read_log(log, ends="continuing", dates="day_first" if step == "MS" else None)
    assert (data.obs[:, 0].tolist(), data.num_episodes) == ([*range(60)], 1)


def test_firsts_of_months_are_not_days_of_january(saved):
    frame = hourly(30, "2021-01-01", "MS")
    log = saved(frame, date_format="%d/%m/%Y")
    assert offrl.read_log(log, ends="continuing").num_episodes == 1


@pytest.mark.parametrize(("name", "form"), [("time", "%H:%M"), ("time", "%-H00"), ("hour", "%-H")])
def test_a_date_and_a_time_of_day(saved, name, form):
    times = (frame := hourly(60)).pop("timestamp").dt
    log = saved(frame.assign(date=times.date, **{name: times.strftime(form)})[::-1])
    assert offrl.read_log(log, ends="continuing").obs[:, 0].tolist() == [*range(60)]


def test_a_clock_wins_over_an_hour_beside_it(saved):
    times = (frame := hourly(120, step="30min")).pop("timestamp").dt
    log = saved(frame.assign(date=times.date, clock=times.strftime("%H:%M"), hour=times.hour)[::-1])
    assert offrl.read_log(log, ends="continuing").obs[:, 0].tolist() == [*range(120)]


def test_a_night_shift_keeps_its_order(saved):
    night = hourly(12, "2024-03-04 20:00")
    log = saved(pd.concat([night.assign(episode=each) for each in "ab"]), date_format="%H:%M")
    data = offrl.read_log(log, time_limit=12)
    assert (data.obs[:, 0].tolist(), data.num_episodes) == ([*range(12)] * 2, 2)


def test_machines_whose_clocks_differ(saved, tmp_path):
    one, other = hourly(), hourly(start="2024-03-04 00:00:25")
    saved(one, "press1.csv"), saved(other, "press2.csv")
    refused(tmp_path, "cover the same times", ends="continuing")
    both = pd.concat([one.assign(machine="A"), other.assign(machine="B")]).sort_values("timestamp")
    refused(saved(both), "columns.episode=machine", ends="continuing")
    assert returns(saved(both), ends="continuing", columns={"episode": None}) == [24]


def test_a_frames_index_and_levels():
    frame = hourly().set_index("timestamp").rename_axis(None)[::-1]
    frame.columns = pd.MultiIndex.from_tuples([("obs", "x"), ("action", ""), ("reward", "")])
    assert offrl.read_log(frame, ends="continuing").obs[:, 0].tolist() == [*range(12)]


@pytest.mark.parametrize(
    "form", ["{%s,2}", "(%s, 2)", "tensor([%s, 2.])", "[np.float64(%s), np.float64(2.0)]"]
)
def test_lists_as_programs_print_them(saved, form):
    frame = four().assign(obs_x=[form % (each / 2) for each in range(20)])
    frame = frame.assign(reward=[[each] for each in frame.reward])
    data = offrl.read_log(saved(frame))
    assert data.obs.tolist() == [[each / 2, 2] for each in range(20)]
    assert data.episode_returns.tolist() == RETURNS


@pytest.mark.parametrize("column", ["obs_x", "reward"])
@pytest.mark.parametrize("form", ["(%s.00)", "(1,%s00.50)", "0.%s|2", '{"a": 0.%s, "b": 2}'])
def test_what_is_neither_number_nor_list_nor_name(saved, column, form):
    refused(saved(four().assign(**{column: [form % (each % 10) for each in range(20)]})), column)


def test_flags_may_be_blank_where_false(saved):
    frame = four().drop(columns=["episode", "step"])
    assert returns(saved(frame.assign(terminated=np.where(frame.terminated, "Y", "")))) == RETURNS


def test_a_mask_finds_its_label_or_is_refused(saved):
    frame = four().assign(action=["A", "same-day", "A+", "A"] * 5)
    masks = {"allowed_A+": frame.action == "A+", "allowed_same_day": frame.action == "same-day"}
    columns = offrl.read_log(saved(frame.assign(**masks))).spec.features.columns
    assert [each.allows for each in columns] == [None, 1, 2]
    refused(saved(frame.assign(allowed_today=True)), "names none of the actions")


def test_a_filler_in_many_rows(saved):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"obs": random.normal(size=300), "action": 1, "reward": 0, "done": 1})
    frame.loc[::3, "obs"], frame.loc[::2, "action"] = -9999, 0
    assert "column 'obs': the value is '-9999.0'" in str(offrl.inspect(saved(frame)).notes)
    frame.loc[::50, "action"] = -9999
    refused(saved(frame), "column 'action': the value is '-9999'")


def test_a_test_set_is_read_in_the_logs_encoding(saved, train, tmp_path):
    frame = four().assign(obs_kind=["a", "b"] * 10)
    test = saved(frame.assign(obs_kind="b").iloc[:, ::-1], "test.csv")
    code, output = train(
        "dataset=file", f"dataset.path={saved(frame)}", f"dataset.test_path={test}"
    )
    assert code == 0, output
    stored = offrl.load_dataset(next(tmp_path.glob("store/dataset/*/test.safetensors")))
    assert stored.obs.tolist() == [[each, "b"] for each in frame.obs_x]


def test_a_lerobot_folder(tmp_path):
    (tmp_path / "data/chunk-000").mkdir(parents=True)
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/episodes.jsonl").write_text('{"episode_index": 0, "length": 3}')
    for number, rows in four().groupby("episode"):
        columns = {"observation.state": [[each, 1.0] for each in rows.obs_x]}
        columns |= {"action": [[each / 2, 0.1] for each in rows.action], "episode_index": number}
        columns |= {"frame_index": rows.step, "next.reward": rows.reward}
        frame = pd.DataFrame(columns | {"next.done": rows.terminated})
        frame.to_parquet(tmp_path / f"data/chunk-000/episode_{number:06}.parquet", index=False)
    assert returns(tmp_path) == RETURNS


def test_a_workbooks_sheet_is_asked_for_only_among_equals(tmp_path):
    def book(other):
        with pd.ExcelWriter(log := tmp_path / "log.xlsx") as writer:
            other.to_excel(writer, sheet_name="Other", index=False)
            four().to_excel(writer, sheet_name="Steps", index=False)
        return log

    assert returns(book(pd.DataFrame({"Notes": ["Exported weekly"]}))) == RETURNS
    refused(log := book(four().assign(reward=0)), "dataset.sheet=")
    assert returns(log, sheet="Steps") == RETURNS
