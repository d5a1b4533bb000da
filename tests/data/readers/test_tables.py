import gzip
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import offrl
from offrl import OffrlError
from offrl.data.dataset import ARRAYS
from offrl.data.readers import formats, read_log

CLEAN = """episode,obs_0,obs_1,action,reward,terminated,truncated
7,0.5,1200.25,up,1.5,0,0
7,-0.25,3,down,0,1,0
8,1e-3,4,up,-2.125,0,1
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons and decimal commas": GERMAN,
    "thousands with a point": GERMAN.replace("1200", "1.200"),
    "thousands with a comma": CLEAN.replace("1200.25", '"1,200.25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "mixed the other way": CLEAN.replace("0\n", "0\r\n"),
    "other case": CLEAN.replace("obs_", "Obs ").replace("reward", "REWARD"),
    "words for flags": CLEAN.replace(",1,0\n", ",TRUE,FALSE\n"),
    "blank rows": CLEAN.replace("\n8", "\n\n,,,,,,\n  \n8") + "\n",
    "a title": 'Reward log, "pump 3",,,,,\n\n' + CLEAN,
    "a title of two lines in one cell": '"Pump 3\nMarch"\n' + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "a repeated header": CLEAN.replace("\n8", f"\n{CLEAN.split()[0]}\n8"),
    "a comment over two lines": CLEAN.replace("\n", ",note\n").replace("0,note", '0,"a\nb"'),
    "gzip": gzip.compress(CLEAN.encode()),
}


def assert_same(one, other):
    assert one.spec == other.spec
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)


@pytest.mark.parametrize("form", SAVED)
def test_a_log_as_people_save_it_reads_like_the_clean_one(read_text, form):
    data = read_text(SAVED[form]).dataset
    assert_same(data, read_text(CLEAN).dataset)
    assert data.observations[[0, 1, 3]].tolist() == [[0.5, 1200.25], [-0.25, 3], [0.001, 4]]
    assert data.episode_returns.tolist() == [1.5, -2.125]


@pytest.mark.parametrize(
    ("cell", "comma", "point"), [("1,234", 1.234, 1234), ("1.234", 1234, 1.234)]
)
def test_a_number_with_two_readings_needs_the_option(read_text, cell, comma, point):
    text = f"obs;action;reward;done\n1;0;{cell};1\n"
    with pytest.raises(OffrlError, match=r"row 1 \(line 2\), column 'reward'.*dataset\.decimal="):
        read_text(text)
    assert read_text(text, decimal="comma").dataset.mean_return == comma
    assert read_text(text, decimal="point").dataset.mean_return == point


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-0.25", "inf"), r"row 2 \(line 3\), column 'obs_0': the value is 'inf'"),
        (CLEAN.replace("-2.125", "inf"), r"row 3 \(line 4\), column 'reward'"),
        (
            CLEAN.replace("\n8,1e-3", "\n\n,,,,,,\n8,hot"),
            r"row 3 \(line 6\), column 'obs_0'.*'hot'",
        ),
        (CLEAN.replace("-2.125", ""), "row 3.*column 'reward': the value is empty"),
        (CLEAN.replace("down", ""), "row 2.*column 'action': the value is empty"),
        (CLEAN.replace("down", "Up"), "row 2.*column 'action'.*spelled as 'up'"),
        (CLEAN.replace("down", '"down'), "(cut off|row 2)"),
        (CLEAN.replace("up", "0.5"), "row 2.*column 'action'.*a number like the others"),
        (CLEAN.replace("\n8", "\n"), "row 3.*column 'episode'"),
        (CLEAN.replace(",1,0\n", ",2,0\n"), "column 'terminated'.*true or false"),
        (GERMAN.replace("0,5", "0.5"), "row 1.*column 'obs_0'"),
        (CLEAN + "\0" * 9, "cut off"),
        (f'{{"obs": 1, "action": 0, "reward": 1, "episode": {2**70}}}', "column 'episode'"),
        (CLEAN[:-7], "row 3.*cut off"),
        (CLEAN.replace("1.5", "1,5"), "row 1.*header's 7 cells"),
        (CLEAN.replace("action", "move"), r"no column for action.*\n.*columns\.action=move"),
        (CLEAN.replace("obs_1", "obs_0"), "two columns named 'obs_0'"),
        (CLEAN.split()[0], "no rows"),
        ("", "is empty"),
        (CLEAN.encode() + b"\x81\x8d", r"dataset\.encoding="),
        (gzip.compress(CLEAN.encode())[:-9], "cut off"),
        (b"\x80\x04N.", "pickle"),
        (b"PAR1 and no more", "cut off"),
        ('{"obs": [1], "action": 0, "reward": 1}\n{"obs": [1], "act', "cut off"),
        ('{"obs":[1],"action":0,"reward":1}\n{"obs":[1,2],"action":0,"reward":1}', "row 2.*obs"),
        ('{"obs":[1],"action":0,"reward":1}\n{"obs":[1],"action":0,"reward":"x"}', "row 2.*'x'"),
    ],
)
def test_bad_input_is_refused_with_its_place(read_text, text, message):
    with pytest.raises(OffrlError, match=rf"log\.csv.*{message}"):
        read_text(text)


def test_a_named_encoding_is_used(read_text):
    for encoding in ("utf-16", "latin-1"):
        log = read_text(CLEAN.replace("up", "höher").encode(encoding), encoding=encoding)
        assert log.dataset.spec.actions.labels == ("down", "höher")


def test_columns_go_by_their_numbers_and_successors_by_their_names(read_text):
    log = read_text("obs_10,obs_2,next_state_10,next_state_2,act,r,done,x\n10,2,11,3,0,1,1,y\n")
    assert log.dataset.observations.tolist() == [[2, 10], [3, 11]]
    assert log.dataset.provenance["observation_names"] == ["obs_2", "obs_10"]
    assert "These columns are not used: 'x'." in log.notes


def test_a_mapping_names_any_columns(read_text):
    text = (
        "site,day,hum,temp,next_temp,next_hum,v2,v1,gain\na,1,1,2,4,3,20,10,5\na,2,5,6,8,7,2,1,6\n"
    )
    columns = {"episode": ["site", "day"], "obs": ["Temp", "hum"], "action": "v*", "reward": "gain"}
    data = read_text(text, columns=columns).dataset
    assert data.observations.tolist() == [[2, 1], [4, 3], [6, 5], [8, 7]]
    assert data.actions.tolist() == [[10, 20], [1, 2]]
    with pytest.raises(OffrlError, match=r"lacks a column of dataset\.columns\.reward=pay"):
        read_text(text, columns=columns | {"reward": "pay"})


def test_a_late_quoted_line_break_or_bad_byte(read_text):
    text = "obs,action,reward,done,remark\n" + f"1,0,1,1,{'x' * 200}\n" * 50_000
    assert read_text(text + '1,0,1,1,"a\nb"\n').rows == 50_001
    log = read_text(text.encode() + b"1,h\xf6her,1,1,\n", action_kind="discrete")
    assert log.dataset.spec.actions.labels == ("0", "höher")


def test_a_wide_table(read_text):
    header = "".join(f"obs_{index}," for index in range(1100))
    log = read_text(f"{header}action,reward,done\n{'0.5,' * 1100}0,1,1\n")
    assert log.dataset.observations.sum() == 1100


def test_a_path_is_no_pattern(read_text):
    read_text(CLEAN.replace("1.5", "9"), "log1.csv")
    assert read_text(CLEAN, "log[1]*'.csv").dataset.rewards.tolist() == [1.5, 0, -2.125]


def test_a_late_fraction_in_json_is_not_rounded(read_text):
    line = '{"obs": {"a": 1}, "action": 0, "reward": %s, "done": true}\n'
    assert read_text(line % 0 * 30_000 + line % 0.25).dataset.rewards.sum() == 0.25


def test_too_large_a_file_is_refused_unread(read_text, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "SIZE_LIMIT", 10_000)
    with pytest.raises(OffrlError, match="the limit is"):
        read_text(CLEAN * 100)
    with pytest.raises(OffrlError, match="expands past"):
        read_text(gzip.compress(CLEAN.encode() * 100))


def test_importing_the_readers_loads_no_heavy_library():
    code = "import sys, offrl.data.readers; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not re.search(rb"\b(duckdb|h5py|numpy|torch)\b", loaded)


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("seed", range(4))
def test_a_shuffled_table_written_and_read_loses_nothing(form, seed, tmp_path):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 9, 12)
    episode, count = np.arange(12).repeat(lengths), lengths.sum()
    states = random.normal(size=(count + 12, 3)) * 10.0 ** random.integers(-8, 8, 3)
    row, last = np.arange(count) + episode, np.diff(episode, append=12) > 0
    failed = last & (random.random(count) < 0.5)
    table = pd.DataFrame(
        {
            "episode": episode,
            "step": np.concatenate([np.arange(each) for each in lengths]),
            "reward": random.normal(size=count),
            "terminated": failed,
            "truncated": last & ~failed,
            "action_prob": random.uniform(0.1, 1, count),
        }
    )
    actions = random.normal(size=(count, 2))
    for name, values in {
        "obs": states[row],
        "next_obs": states[row + 1],
        "action": actions,
    }.items():
        if form == "csv":
            table[[f"{name}_{index}" for index in range(values.shape[1])]] = values
        else:
            table[name] = values.tolist()
    # Episodes are numbered by their first row in the file, so those rows keep their order.
    table = pd.concat(
        [table[table.step == 0], table[table.step > 0].sample(frac=1, random_state=seed)]
    )
    file = tmp_path / "log"
    if form == "jsonl":
        file.write_text("\n".join(map(json.dumps, table.to_dict("records"))))
    else:
        getattr(table, f"to_{form}")(file)
    data, table = read_log(file).dataset, table.sort_index()
    np.testing.assert_array_equal(data.observations, states)
    np.testing.assert_array_equal(data.actions, actions)
    np.testing.assert_array_equal(data.episode_lengths, lengths)
    for name in ("rewards", "terminated", "truncated", "action_probs"):
        np.testing.assert_array_equal(getattr(data, name), table[name.removesuffix("s")])


def test_a_line_of_several_megabytes_is_read(tmp_path):
    rows = [
        f"{row},{row % 2},1,{row == 9},{'x' * (3_000_000 if row == 4 else 1)}" for row in range(10)
    ]
    (tmp_path / "log.csv").write_text(
        "\n".join(["obs_a,action,reward,terminated,remark", *rows, ""])
    )
    assert len(offrl.read_log(tmp_path / "log.csv")) == 10
