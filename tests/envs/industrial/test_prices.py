import gzip
import re

import numpy as np
import pandas as pd
import pytest

from offrl.envs.industrial import indicators
from offrl.envs.industrial.indicators import INDICATORS
from offrl.envs.industrial.prices import read_prices
from offrl.errors import OffrlError

TABLE = """date,ticker,close
2024-01-12,AAA,10.5
2024-01-12,NA,1200.25
2024-01-15,AAA,11
2024-01-15,NA,1100.75
"""
HEADER, *ROWS = TABLE.splitlines()
SEMICOLONS = TABLE.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(content, name="prices.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_prices(tmp_path / name)

    return read


def dated(form):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", form, TABLE)


FORMS = {
    "plain": TABLE,
    "any order": "\n".join([HEADER, *ROWS[::-1]]),
    "other names": TABLE.replace(HEADER, "DATE, Symbol ,Close/Last"),
    "windows": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "empty columns": TABLE.replace("\n", ",,\n").replace("close,,", "close,high,macd"),
    "mixed line ends": TABLE.replace("\n", "\r\n", 2),
    "tabs": TABLE.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands": TABLE.replace("1200.25", '"$1,200.25"'),
    "title and gaps": "Prices\n\n" + TABLE.replace("\n", "\n,,\n  \n", 2),
    "day first": dated(r"\3.\2.\1"),
    "month first": dated(r"\2/\3/\1"),
    "month names": dated(r"\3-Jan-\1"),
    "digits only": dated(r"\1\2\3"),
    "times": dated(r"\1-\2-\3 00:00:00-05:00"),
    "a column each": ",Date,NA,AAA\n0,2024-01-15,1100.75,11\n1,2024-01-12,1200.25,10.5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(read, form):
    series, tickers = read(FORMS[form])
    assert tickers == ["AAA", "NA"]
    assert series["close"].tolist() == [[10.5, 1200.25], [11, 1100.75]]


def test_three_decimals_throughout_are_decimals(read):
    series, _ = read("date;A\n2024-01-01;1.234\n2024-01-02;2.345\n")
    assert series["close"].tolist() == [[1.234], [2.345]]


def test_file_names(read):
    read(TABLE.replace("AAA", "BBB"), "prices1.csv")
    assert read(TABLE, "prices[1].csv")[1] == ["AAA", "NA"]
    assert read(gzip.compress(TABLE.encode()), "prices.csv.gz")[1] == ["AAA", "NA"]


FAULTS = {
    r"line 2\), column 'date': .*'01/02/2024', .* clear": "date,A\n01/02/2024,1\n02/01/2024,2\n",
    r"line 3\), column 'date': .*'01/14/2024', .* a date": "date,A\n13/01/2024,1\n01/14/2024,2\n",
    r"line 4\), column 'date': .*'2024-02-30', .* a date": TABLE.replace("01-15", "02-30"),
    r"line 3\), column 'A': '1,234' may have": "date;A\n2024-01-01;987\n2024-01-02;1,234\n",
    r"line 3\), column 'A': '1.234' may have": "date;A\n2024-01-01;987\n2024-01-02;1.234\n",
    r"line 2\), column 'close': .*'10,5', .* a number": SEMICOLONS.replace("10.5", "10,5"),
    r"line 4\), column 'close': .*'#N/A', .* a number": TABLE.replace(",11\n", ",#N/A\n"),
    r"line 5\), column 'close': .*'nan', .* a number": "Title\n" + TABLE.replace(",11\n", ",nan\n"),
    r"line 4\), column 'close': .*'1e999', .* a number": TABLE.replace(",11\n", ",1e999\n"),
    r"line 4\), column 'close': the value is empty": TABLE.replace(",11\n", ",\n"),
    r"line 4\), column 'close': .*'0', .* a positive": TABLE.replace(",11\n", ",0\n"),
    r"line 3\), column 'ticker': the value is empty": TABLE.replace("NA", "", 1),
    r"line 6\), column 'date': .* one row for each day": TABLE + ROWS[0],
    r"line 4\), column 'date': .*'2024-01-15', .* for 'NA'": "\n".join([HEADER, *ROWS[:3]]),
    r"line 3\): the row does not have the header's 3": TABLE.replace("1200.25", "1,200.25"),
    r"line 5\): the row does not have the header's 3": TABLE.removesuffix(",1100.75\n"),
    r"line 2\), column 'macd': .* computed": "date,close,macd\n2024-01-01,1,\n2024-01-02,2,0.1\n",
    "'close' and 'Close' mean the same": "date,close,Close\n2024-01-01,1,2\n2024-01-02,1,2\n",
    "two columns 'A'": "date,A,A\n2024-01-01,1,2\n2024-01-02,1,2\n",
    "columns 'date', 'ticker', 'cost'": TABLE.replace("close", "cost"),
    "columns 'date', 'open', 'price'": "date,open,price\n2024-01-01,1,2\n2024-01-02,1,2\n",
    "columns 'when', 'ticker', 'close'": TABLE.replace("date", "when"),
    "one day": "\n".join([HEADER, *ROWS[:2]]),
    "no rows": HEADER,
    "cells": "date,close,note\n2024-01-01,9,\n2024-01-02,1,200,\n",
    r"line 2\), column 'B': the value is empty": "date,A,B\n2024-01-01,1,\n2024-01-02,1,\n",
    "UTF-8": TABLE.replace("AAA", "É").encode("cp1252") + b"\x81",
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_located(read, message):
    with pytest.raises(OffrlError, match=rf"prices\.csv.*{message}"):
        read(FAULTS[message])


def test_a_ragged_row_far_down(read):
    rows = [f"2024-01-01,S{number},1.5\n" for number in range(25_000)]
    with pytest.raises(OffrlError, match="line 25002"):
        read("".join([HEADER, "\n", *rows, "2024-01-01,A,1,200.5\n"]))


def test_the_adjusted_close_hides_a_split(read):
    series, _ = read(
        "Date,High,Low,Close,Adj Close,macd\n2024-01-01,22,18,20,10,7\n2024-01-02,12,10,11,11,8\n"
    )
    second_day = {name: values[1, 0] for name, values in series.items()}
    rising = {"close": 11, "macd": 8, "rsi_30": 100, "cci_30": 1 / 0.015, "dx_30": 100}
    assert second_day == pytest.approx(rising)
    assert series["close"][0] == 10


def test_indicators_worked_by_hand():
    close = np.array([[10.0], [13], [12]])

    def mean(keep):
        return (12 + 13 * keep + 10 * keep**2) / (1 + keep + keep**2)

    assert indicators.macd(close)[2, 0] == pytest.approx(mean(11 / 13) - mean(25 / 27))
    assert indicators.relative_strength(close)[2, 0] == pytest.approx(100 * 2.9 / 3.9)
    channel = indicators.commodity_channel(close, close + 1, close - 1)
    assert channel[2, 0] == pytest.approx((1 / 3) / (0.015 * 10 / 9))
    assert indicators.directional_movement(close, close)[2, 0] == pytest.approx(100 * 56 / 118)


def test_a_flat_price_has_neutral_indicators(read):
    days = pd.date_range("2024-01-01", periods=40)
    series, _ = read(pd.DataFrame({"date": days, "close": 0.1}).to_csv())
    for name, neutral in zip(INDICATORS, (0, 50, 0, 0), strict=True):
        np.testing.assert_allclose(series[name], neutral, atol=1e-15)


def test_reads_neorl_in_its_own_order(references):
    path = references / "raw/finance_trade.csv"
    series, tickers = read_prices(path)
    rows = np.loadtxt(path, str, delimiter=",", skiprows=1)
    assert tickers == rows[:30, 7].tolist()
    for name, column in zip(("close", *INDICATORS), (5, 8, 9, 10, 11), strict=True):
        np.testing.assert_array_equal(series[name], rows[:, column].astype(float).reshape(231, 30))


def test_computed_indicators_agree_with_neorl(references, read):
    """NeoRL's means also remember the years before this table, with a weight that fades daily."""
    path = references / "raw/finance_trade.csv"
    theirs, _ = read_prices(path)
    ours, _ = read(pd.read_csv(path, dtype=str).drop(columns=list(INDICATORS)).to_csv(index=False))
    np.testing.assert_allclose(ours["cci_30"][29:], theirs["cci_30"][29:], rtol=0, atol=1e-6)
    # The span of the quantity (dx_30 is the size of one from -100 to 100), and the daily fading.
    memories = {"macd": (100, 25 / 27), "rsi_30": (100, 29 / 30), "dx_30": (200, 29 / 31)}
    for name, (span, keep) in memories.items():
        np.testing.assert_allclose(ours[name][-1], theirs[name][-1], rtol=0, atol=span * keep**230)
