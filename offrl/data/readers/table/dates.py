"""Dates and times as people write them. One order of day, month and year must fit a column."""

import re
from collections.abc import Sequence

import numpy as np

from offrl.data.readers.table.cells import Column, quoted
from offrl.data.readers.table.rows import Rows

_CLOCK = r"\d\d?:\d\d.*"
_ISO = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?([ T][\d:.]+ ?(Z|UTC|[-+][\d:]+)?)?")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
_DATE = re.compile(
    rf"([A-Za-z]+,? )?(\d{{1,4}}[-/. ]+(\d\d?|[A-Za-z]{{3,9}})[-/., ]+\d{{1,4}}"
    rf"|[A-Za-z]{{3,9}}[-. ]+\d\d?[-, ]+\d{{2,4}})\.?([ T,]+{_CLOCK})?"
)
_PLAIN = ["%d %b %y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%Y%m%d"]
_ORDERS = {
    "day_first": ["%d %m %y", "%d %m %Y"],
    "month_first": ["%m %d %y", "%m %d %Y"],
    "year_first": ["%y %m %d"],
}
_RULE = "a date or time in the form of the others, such as 2024-01-31 08:00"


def are_dates(cells: Sequence[str]) -> bool:
    """Most of them, so that a slip is named and not taken for a word."""
    return 2 * sum(bool(_DATE.fullmatch(cell)) for cell in cells) > len(cells)


def are_clocks(cells: Sequence[str]) -> bool:
    return bool(cells) and all(re.fullmatch(_CLOCK, cell) for cell in cells)


def quick_times(column: Column, cells: Sequence[str], decimal: str) -> str | None:
    """SQL for numbers, or for dates that begin with the year. None if `cells` show other forms."""
    if cells and all(map(_ISO.fullmatch, cells)):
        seconds = f"epoch(TRY_CAST({column.text} AS TIMESTAMPTZ))"
        dated = column.matches(r"\d{4}[-/].*")
        return f"coalesce(if({dated}, {seconds}, NULL), 'nan')"
    if are_dates(cells) or are_clocks(cells) or all(map(_COMPACT.fullmatch, cells)):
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


def read_times(
    rows: Rows, name: str, order: str | None, remedy: str, with_clock: bool = True
) -> np.ndarray:
    """Seconds. Readings that put the rows in the same order need not be told apart."""
    dashed = any("-" in cell[:3] for cell in rows.scan.some(name))
    orders = [order] if order else list(_ORDERS)[: 2 + dashed]
    column = rows.scan.columns[name]
    fetched = rows.scan.fetch([_seconds(column, each, with_clock) for each in orders])
    readings = sorted(
        (each[rows.kept] for each in fetched), key=lambda each: (np.isnan(each).sum(), np.ptp(each))
    )
    rows.refuse(np.isnan(best := readings[0]), name, _RULE)
    for other in (each for each in readings[1:] if not np.isnan(each).any()):
        if (best.argsort(kind="stable") != other.argsort(kind="stable")).any():
            rows.refuse(best != other, name, f"clear in the order of its day and month ({remedy})")
    return best
