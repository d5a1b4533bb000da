"""Dates and times as people write them. One order of day, month and year must fit a column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from offrl.data.readers.table.cells import Column, quoted
from offrl.data.readers.table.rows import Rows

_DAY = 86_400
_CLOCK = r"\d\d?:\d\d.*"
_ISO = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?([ T][\d:.]+ ?(Z|UTC|[-+][\d:]+)?)?")
_DATE = re.compile(
    rf"([A-Za-z]+,? )?(\d{{1,4}}[-/. ]+(\d\d?|[A-Za-z]{{3,9}})[-/., ]+\d{{1,4}}"
    rf"|[A-Za-z]{{3,9}}[-. ]+\d\d?[-, ]+\d{{2,4}})\.?([ T,]+{_CLOCK})?"
)
_PLAIN = ["%d %b %y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y"]
_ORDERS = {
    "day_first": ["%d %m %y", "%d %m %Y"],
    "month_first": ["%m %d %y", "%m %d %Y"],
    "year_first": ["%y %m %d"],
}
# Whole cells. A week stands for its Monday.
_DIGITS = ["%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m", "%G%V", "%m.%Y"]
_OPEN_DIGITS = {"day_first": "%d%m%Y", "month_first": "%m%d%Y"}
_MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%y", "%b-%Y", "%G-W%V"]
_OTHERS = [*_MONTHS, "%Y-%m-%d %H:%M:%S,%f", "%d/%b/%Y:%H:%M:%S %z"]
_RULE = "a date or time in the form of the others, such as 2024-01-31 08:00"


def are_dates(cells: Sequence[str]) -> bool:
    """Most of them, so that a slip is named and not taken for a word."""
    usual = 2 * sum(bool(_DATE.fullmatch(cell)) for cell in cells) > len(cells)
    return usual or bool(_fitting(cells, _OTHERS))


def _fitting(cells: Sequence[str], forms: list[str]) -> list[str]:
    def fits(cell: str, form: str) -> bool:
        with suppress(ValueError):
            time = datetime.strptime(*(f"{cell} 1", f"{form} %u") if "%V" in form else (cell, form))
            # In a run of digits only the length tells the parts, but a leading zero may be lost.
            whole = form in _OTHERS or time.strftime(form).lstrip("0") == cell.lstrip("0")
            return whole and 1900 < time.year < 2100
        return False

    return [form for form in forms if cells and all(fits(_padded(each), form) for each in cells)]


def _padded(cell: str) -> str:
    return f"0{cell}" if len(cell) == 7 and cell.isdigit() else cell


def _whole_forms(cells: Sequence[str], order: str | None = None) -> list[str]:
    either = [form for name, form in _OPEN_DIGITS.items() if order in (name, None)]
    return _fitting(cells, _DIGITS + _OTHERS) or _fitting(cells, either)


def are_clocks(cells: Sequence[str]) -> bool:
    return bool(cells) and all(re.fullmatch(_CLOCK, cell) for cell in cells)


def quick_times(column: Column, cells: Sequence[str], decimal: str) -> str | None:
    """SQL for numbers, or for dates that begin with the year. None if `cells` show other forms."""
    if cells and all(map(_ISO.fullmatch, cells)):
        seconds = f"epoch(TRY_CAST({column.text} AS TIMESTAMPTZ))"
        dated = column.matches(r"\d{4}[-/].*")
        return f"coalesce(if({dated}, {seconds}, NULL), 'nan')"
    if are_dates(cells) or are_clocks(cells) or _whole_forms(cells):
        return None
    return f"coalesce({column.number(decimal)}, 'nan')"


def _seconds(column: Column, order: str, with_clock: bool) -> str:
    def parsed(text: str, forms: list[str]) -> str:
        return f"epoch(try_strptime({text}, [{', '.join(map(quoted, forms))}]))"

    day = f"regexp_replace({column.text}, {quoted(f'(^|[ T,]+){_CLOCK}')}, '')"
    day = f"regexp_replace({day}, '^(?i)(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ', '')"
    day = f"trim(regexp_replace({day}, '[-/.,\\s]+', ' ', 'g'))"
    readings = f"{parsed(day, ['%Y %m %d'])}, {parsed(day, _ORDERS[order] + _PLAIN)}"
    dated = f"if(regexp_matches({day}, '^\\d{{4}} '), {readings})"
    if not with_clock:
        return f"coalesce({dated}, 'nan')"
    clock = f"coalesce(nullif(regexp_extract({column.text}, {quoted(_CLOCK)}), ''), '00:00')"
    halves = parsed(f"'1970 ' || upper(replace({clock}, ' ', ''))", ["%Y %I:%M%p", "%Y %I:%M:%S%p"])
    whole = f"epoch(TRY_CAST('1970-01-01 ' || {clock} AS TIMESTAMPTZ))"
    return f"coalesce(if({day} = '', 0, {dated}) + coalesce({halves}, {whole}), 'nan')"


def _whole_seconds(column: Column, form: str) -> str:
    text = f"regexp_replace({column.text}, '^\\d{{7}}$', '0\\0')"
    if "%V" in form:
        text, form = f"{text} || ' 1'", f"{form} %u"
    return f"coalesce(epoch(try_strptime({text}, {quoted(form)})), 'nan')"


def _unevenness(times: np.ndarray) -> tuple[int, float]:
    """The firsts of months are no runs of twelve days in January."""
    steps = np.diff(np.unique(times[~np.isnan(times)]))
    return int(np.isnan(times).sum()), steps.max() / np.median(steps) if len(steps) else 0


def read_times(
    rows: Rows, name: str, order: str | None, remedy: str, with_clock: bool = True
) -> np.ndarray:
    """Seconds. Readings that put the rows in the same order need not be told apart."""
    dashed = any("-" in cell[:3] for cell in rows.scan.some(name))
    orders = [order] if order else list(_ORDERS)[: 2 + dashed]
    column = rows.scan.columns[name]
    whole = [_whole_seconds(column, form) for form in _whole_forms(rows.scan.some(name), order)]
    fetched = rows.scan.fetch(whole or [_seconds(column, each, with_clock) for each in orders])
    readings = sorted((each[rows.kept] for each in fetched), key=_unevenness)
    rows.refuse(np.isnan(best := readings[0]), name, _RULE)
    for other in (each for each in readings[1:] if not np.isnan(each).any()):
        if (best.argsort(kind="stable") != other.argsort(kind="stable")).any():
            rows.refuse(best != other, name, f"clear in the order of its day and month ({remedy})")
    return best


def past_midnight(seconds: np.ndarray, episode: np.ndarray) -> np.ndarray:
    """Times of day that only ever move on a few hours run on into the next day."""
    rows = np.argsort(episode, kind="stable")
    steps, within = np.diff(seconds[rows]), episode[rows][1:] == episode[rows][:-1]
    if (steps[within] % _DAY > _DAY / 4).any():
        return seconds
    seconds = seconds.copy()
    seconds[rows[1:]] += _DAY * np.cumsum(within & (steps < 0))
    return seconds
