"""Days, as people write them. One order of day, month and year must fit a whole column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from offrl.data.readers.table.rows import Rows

_TIME = re.compile(r"[ T]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?$", re.I)
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y")
_DATE_ORDERS = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))


def read_days(rows: Rows, name: str) -> np.ndarray:
    texts, inverse = np.unique(rows.texts(name), return_inverse=True)
    plain = [_day(text, _PLAIN_DATES) for text in texts]
    readings = [
        np.array([day or _day(text, formats) for text, day in zip(texts, plain, strict=True)])
        for formats in _DATE_ORDERS
    ]
    best = max(readings, key=np.count_nonzero)
    rows.refuse(best[inverse] == 0, name, "a date in the form of the others, such as 2024-01-31")
    for other in filter(np.all, readings):
        rule = "clear in the order of day, month and year, as 2024-01-31 is"
        rows.refuse((other != best)[inverse], name, rule)
    return best[inverse]


def _day(text: str, formats: Sequence[str]) -> int:
    """0 where no format fits."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _TIME.sub("", text))
    text = re.sub(r"[-/.,\s]+", " ", text)
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(text, form).toordinal()
    return 0
