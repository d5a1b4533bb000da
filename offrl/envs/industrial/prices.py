"""A table of daily prices, NeoRL's or a user's, as arrays [days, stocks]."""

import re
from pathlib import Path

import numpy as np

from offrl.archive import Arrays
from offrl.data.arrays.values import listed
from offrl.data.readers import ReadOptions
from offrl.data.readers.table.dates import read_times
from offrl.data.readers.table.decimals import decimal_mark
from offrl.data.readers.table.opening import open_table
from offrl.data.readers.table.rows import Rows
from offrl.data.readers.unpacking import unpacked
from offrl.envs.industrial import indicators
from offrl.envs.industrial.indicators import INDICATORS
from offrl.errors import OffrlError

_PRICES = ("close", "adjusted", "high", "low")
# Column names in lower case, without spaces or punctuation.
_SPELLINGS = {
    "date": ("date", "datetime", "timestamp", "tradedate"),
    "ticker": ("tic", "ticker", "symbol"),
    "close": ("close", "closelast", "closeprice"),
    "adjusted": ("adjclose", "adjustedclose"),
    "high": ("high",),
    "low": ("low",),
} | {name: (name.replace("_", ""),) for name in INDICATORS}
_NOT_TICKERS = {"open", "high", "price", "last", "volume"}
_INDEX = re.compile(r"|Unnamed: \d+|index")  # what pandas calls its row numbers


def read_prices(path: Path) -> tuple[Arrays, list[str]]:
    """`close` and the indicators, by rising date, and the tickers in the order of their columns."""

    def dated(names: list[str]) -> int:
        return any(_plain(name) in _SPELLINGS["date"] for name in names)

    with unpacked([path], ReadOptions()) as parts, open_table(path, parts, dated) as scan:
        if twice := [name for name in scan.names if name and scan.names.count(name) > 1]:
            raise OffrlError(f"{path} has two columns '{twice[0]}'. Remove one.")
        found = _recognise(rows := Rows(scan, [], {})) if dated(scan.names) else {}
        stocks = sorted(
            name for name in scan.names if name != found.get("date") and not _INDEX.fullmatch(name)
        )
        if found.keys() & {"close", "adjusted"}:
            series, tickers = _from_rows(rows, found)
        elif (
            found and stocks and "ticker" not in found and not _NOT_TICKERS & {*map(_plain, stocks)}
        ):
            places = _arrange(rows, found["date"], np.full(len(rows.records), "the table"))[1]
            series, tickers = {"close": _numbers(rows, stocks, stocks).T[places[:, 0]]}, stocks
        else:
            raise OffrlError(
                f"{path} has the columns {listed(scan.names, 15)}. Give the columns date, ticker "
                "and close, or a column date and one column of closing prices for each ticker."
            )
    if len(series["close"]) < 2:
        raise OffrlError(f"{path} has prices for one day. Give at least two.")
    return _with_indicators(series), tickers


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _recognise(rows: Rows) -> dict[str, str]:
    found: dict[str, str] = {}
    for role, spellings in _SPELLINGS.items():
        for name in (name for name in rows.scan.names if _plain(name) in spellings):
            if not (cells := rows.texts(name)).any() and role not in ("date", "ticker", "close"):
                continue
            if found.setdefault(role, name) != name and (rows.texts(found[role]) != cells).any():
                raise OffrlError(
                    f"{rows.scan.path}: the columns '{found[role]}' and '{name}' mean the same "
                    "and differ. Remove one."
                )
    return found


def _numbers(rows: Rows, names: list[str], prices: list[str]) -> np.ndarray:
    """[columns, rows]"""
    columns = {name: rows.scan.columns[name].amount for name in names}
    # 1.234 is taken at face value where every number has its three decimals.
    pointed = rows.fetch(
        " AND ".join(f"coalesce({columns[n].ambiguous('.')}, false)" for n in names)
    )
    mark = "point" if pointed.all() else decimal_mark(rows.scan, names, "Write it like 1234.50.")
    cells = [f"coalesce({columns[name].number(mark)}, 'nan')" for name in names]
    numbers = np.array(rows.scan.fetch(cells))[:, rows.kept]
    for name, values in zip(names, numbers, strict=True):
        computed = " (or remove the column, to have it computed)" * (name not in prices)
        rows.refuse(~np.isfinite(values), name, f"a number in the form of the others{computed}")
        rows.refuse((values <= 0) & (name in prices), name, "a positive price")
    return numbers


def _from_rows(rows: Rows, found: dict[str, str]) -> tuple[Arrays, list[str]]:
    """One row for each day and stock."""
    names = np.full(len(rows.records), "the stock")
    if "ticker" in found:
        rows.refuse((names := rows.texts(found["ticker"])) == "", found["ticker"], "a ticker")
    tickers, places = _arrange(rows, found["date"], names)
    unused = ("high", "low") if {"cci_30", "dx_30"} <= found.keys() else ()
    roles = [role for role in (*_PRICES, *INDICATORS) if role in found and role not in unused]
    prices = [found[role] for role in roles if role in _PRICES]
    numbers = _numbers(rows, [found[role] for role in roles], prices)
    series = dict(zip(roles, numbers[:, places], strict=True))
    if "adjusted" in series:
        adjusted = series.pop("adjusted")
        factor = adjusted / series.get("close", adjusted)
        series |= {role: series[role] * factor for role in ("high", "low") if role in series}
        series["close"] = adjusted
    return series, tickers


def _arrange(rows: Rows, dates: str, names: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The sorted tickers, and where each day and stock is in the table: [days, stocks]."""
    days, day_of = np.unique(
        read_times(rows, dates, None, "write it as 2024-01-31", with_clock=False),
        return_inverse=True,
    )
    tickers, stock_of = np.unique(names, return_inverse=True)
    places, index = np.full((len(days), len(tickers)), -1), np.arange(len(names))
    cells, first = np.unique(day_of * len(tickers) + stock_of, return_index=True)
    places.flat[cells] = first
    rule = "new: keep one row for each day and ticker, and name the ticker in a column 'ticker'"
    rows.refuse(places[day_of, stock_of] != index, dates, rule)
    for day, stock in np.argwhere(places < 0)[:1]:
        rule = (
            f"a day with a row for {str(tickers[stock])!r} too: add the row, correct the ticker's "
            "spelling, or remove that ticker or day"
        )
        rows.refuse(day_of == day, dates, rule)
    return tickers.tolist(), places


def _with_indicators(series: Arrays) -> Arrays:
    close = series["close"]
    high, low = series.get("high", close), series.get("low", close)
    formulas = {
        "macd": lambda: indicators.macd(close),
        "rsi_30": lambda: indicators.relative_strength(close),
        "cci_30": lambda: indicators.commodity_channel(close, high, low),
        "dx_30": lambda: indicators.directional_movement(high, low),
    }
    return {"close": close} | {
        name: series[name] if name in series else formulas[name]() for name in INDICATORS
    }
