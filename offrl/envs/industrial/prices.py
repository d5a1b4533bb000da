"""A table of daily prices, NeoRL's or a user's, as arrays [days, stocks]."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from offrl.archive import Arrays
from offrl.envs.industrial import indicators
from offrl.envs.industrial.cells import Column, read_dates, read_numbers
from offrl.envs.industrial.table import read_columns
from offrl.errors import OffrlError

INDICATORS = ("macd", "rsi_30", "cci_30", "dx_30")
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
_LAYOUTS = (
    "Give the columns date, ticker and close, or a column date and one column of closing prices "
    "for each ticker."
)


def read_prices(path: Path) -> tuple[Arrays, list[str]]:
    """`close` and the indicators, by rising date, and the tickers in the order of their columns."""
    columns = read_columns(path, _is_header)
    found = _recognise(columns)
    one_price_column = "close" in found or "adjusted" in found
    about_one_stock = any(_plain(column.name) in _NOT_TICKERS for column in columns)
    if "date" not in found or len(columns) < 2:
        raise _wrong_layout(path, columns)
    if one_price_column:
        series, tickers = _from_rows(found)
    elif "ticker" in found or about_one_stock:
        raise _wrong_layout(path, columns)
    else:
        series, tickers = _from_columns(found["date"], columns)
    if len(series["close"]) < 2:
        raise OffrlError(f"{path} has prices for one day. Give at least two.")
    return _with_indicators(series), tickers


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_header(cells: list[str]) -> bool:
    return any(_plain(cell) in _SPELLINGS["date"] for cell in cells)


def _recognise(columns: list[Column]) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for role, spellings in _SPELLINGS.items():
        for column in columns:
            if _plain(column.name) not in spellings:
                continue
            if role not in ("date", "ticker", "close") and not any(column.cells):
                continue
            if found.setdefault(role, column).cells != column.cells:
                raise OffrlError(
                    f"{column.path}: the columns '{found[role].name}' and '{column.name}' mean "
                    "the same and differ. Remove one."
                )
    return found


def _wrong_layout(path: Path, columns: list[Column]) -> OffrlError:
    names = ", ".join(repr(column.name) for column in columns[:15])
    return OffrlError(f"{path} has the columns {names}. {_LAYOUTS}")


def _from_rows(found: dict[str, Column]) -> tuple[Arrays, list[str]]:
    """One row for each day and stock."""
    dates = found["date"]
    names = found["ticker"].cells if "ticker" in found else ["the stock"] * len(dates.cells)
    if "" in names:
        raise found["ticker"].error(names.index(""), "needs a ticker.")
    tickers, rows = _arrange(dates, names)
    unused = ("high", "low") if {"cci_30", "dx_30"} <= found.keys() else ()
    roles = [role for role in (*_PRICES, *INDICATORS) if role in found and role not in unused]
    for role in set(roles) & set(INDICATORS):
        if "" in found[role].cells:
            remedy = "needs a value. Or remove the column, to have it computed."
            raise found[role].error(found[role].cells.index(""), remedy)
    series = {}
    for role, numbers in zip(roles, read_numbers([found[role] for role in roles]), strict=True):
        if role in _PRICES:
            _require_positive(found[role], numbers)
        series[role] = numbers[rows]
    if "adjusted" in series:
        adjusted = series.pop("adjusted")
        factor = adjusted / series.get("close", adjusted)
        series |= {role: series[role] * factor for role in ("high", "low") if role in series}
        series["close"] = adjusted
    return series, tickers


def _from_columns(dates: Column, columns: list[Column]) -> tuple[Arrays, list[str]]:
    """One row for each day, and one column for each stock."""
    stocks = [each for each in columns if each is not dates and not _INDEX.fullmatch(each.name)]
    if not stocks:
        raise _wrong_layout(dates.path, columns)
    stocks.sort(key=lambda column: column.name)
    for column, following in pairwise(stocks):
        if column.name == following.name:
            raise OffrlError(f"{dates.path} has two columns '{column.name}'. Remove one.")
    _, rows = _arrange(dates, ["the table"] * len(dates.cells))
    prices = read_numbers(stocks)
    for column, numbers in zip(stocks, prices, strict=True):
        _require_positive(column, numbers)
    return {"close": prices.T[rows[:, 0]]}, [column.name for column in stocks]


def _arrange(dates: Column, names: list[str]) -> tuple[list[str], np.ndarray]:
    """The sorted tickers, and where each day and stock is in the table: [days, stocks]."""
    days, day_of = np.unique(read_dates(dates), return_inverse=True)
    tickers, stock_of = np.unique(names, return_inverse=True)
    rows = np.full((len(days), len(tickers)), -1)
    for index, place in enumerate(zip(day_of.tolist(), stock_of.tolist(), strict=True)):
        if rows[place] >= 0:
            raise dates.error(
                index,
                f"repeats the day that {names[index]} has in row {dates.rows[rows[place]]}. Keep "
                "one row for each day and ticker, and name the ticker in a column 'ticker'.",
            )
        rows[place] = index
    if (rows < 0).any():
        day, stock = np.argwhere(rows < 0)[0]
        raise dates.error(
            rows[day].max(),
            f"has no row for {str(tickers[stock])!r}. Every ticker needs a price on every day: "
            "add the row, correct the ticker's spelling, or remove that ticker or day.",
        )
    return tickers.tolist(), rows


def _require_positive(column: Column, prices: np.ndarray) -> None:
    if (prices <= 0).any():
        raise column.error(int((prices <= 0).argmax()), "is not a positive price. Correct it.")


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
