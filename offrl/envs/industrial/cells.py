"""Dates and numbers from the text of a table's cells. What could mean two things is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from offrl.envs.industrial.table import Column
from offrl.errors import OffrlError

_TIME = re.compile(r"[ T]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?$", re.I)
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y")
_DATE_ORDERS = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))

_CURRENCY = "$€£¥ \xa0"
_GAPS = " '\u2019\xa0\u202f"
_GROUPING = {".": "," + _GAPS, ",": "." + _GAPS}  # by decimal mark
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?"
    )
    for mark, groups in _GROUPING.items()
}


def read_dates(column: Column) -> np.ndarray:
    """Day numbers. One order of day, month and year must fit the whole column."""
    texts = list(dict.fromkeys(column.cells))
    plain = [_day(text, _PLAIN_DATES) for text in texts]
    readings = [
        [day or _day(text, formats) for text, day in zip(texts, plain, strict=True)]
        for formats in _DATE_ORDERS
    ]
    best = min(readings, key=lambda days: days.count(0))
    remedy = "Write dates as YYYY-MM-DD."
    if 0 in best:
        index = column.cells.index(texts[best.index(0)])
        raise column.error(index, f"is not a date, or not in the form of the others. {remedy}")
    for other in readings:
        if 0 not in other and other != best:
            text = next(text for text, a, b in zip(texts, best, other, strict=True) if a != b)
            problem = "is ambiguous: the order of day, month and year is unclear."
            raise column.error(column.cells.index(text), f"{problem} {remedy}")
    days = dict(zip(texts, best, strict=True))
    return np.array([days[text] for text in column.cells])


def _day(text: str, formats: Sequence[str]) -> int:
    """0 where no format fits."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _TIME.sub("", text))
    text = re.sub(r"[-/.,\s]+", " ", text)
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(text, form).toordinal()
    return 0


def read_numbers(columns: Sequence[Column]) -> np.ndarray:
    """[columns, rows]. One decimal mark must fit all the columns."""
    height = len(columns[0].cells)
    texts = [cell.strip(_CURRENCY).replace("−", "-") for each in columns for cell in each.cells]

    def error(index: int, problem: str) -> OffrlError:
        return columns[index // height].error(index % height, problem)

    def fits(mark: str) -> bool:
        return all(map(_NUMBER[mark].fullmatch, texts))

    marks = [mark for mark in _NUMBER if fits(mark)]
    if not marks:
        misfits = [
            [index for index, text in enumerate(texts) if not pattern.fullmatch(text)]
            for pattern in _NUMBER.values()
        ]
        raise error(
            min(misfits, key=len)[0],
            "is not a number, or not in the form of the others. Write it like 1234.5.",
        )
    # 1.234 is taken at face value only where every number has its three decimals.
    if len(marks) == 2 and not all("." in text for text in texts):
        for index, text in enumerate(texts):
            if "." in text or "," in text:
                raise error(
                    index,
                    "is ambiguous: the mark may set off decimals or thousands. Write numbers "
                    "like 1234.50.",
                )
    plain = str.maketrans(marks[0], ".", _GROUPING[marks[0]])
    numbers = np.array([float(text.translate(plain)) for text in texts])
    if not np.isfinite(numbers).all():
        raise error(int(np.isfinite(numbers).argmin()), "is too large. Correct it.")
    return numbers.reshape(len(columns), height)
