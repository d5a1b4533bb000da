"""The steps of a table, fetched in one pass, and the way back from a step to its cell."""

import numpy as np

from offrl.data.readers.table.scan import Scan
from offrl.errors import OffrlError


class Rows:
    def __init__(self, scan: Scan, used: list[str], expressions: dict[str, list[str]]) -> None:
        self.scan = scan
        lists = {each for name in used for each in scan.columns[name].lists}
        uneven = [f"coalesce(len({sql}) <> {length}, false)" for sql, length, _ in sorted(lists)]
        checks = [scan.kept, scan.ragged, scan.ends_empty, scan.ends_late, *uneven]
        arrays = scan.fetch(checks + [sql for each in expressions.values() for sql in each])
        kept, ragged, ends_empty, ends_late, *longer = (arrays.pop(0) for _ in checks)
        # An empty last column hides a stray separator, which shifts the row's cells.
        ragged = ragged | (ends_late & (ends_empty & kept).any())
        self.kept = slice(None) if kept.all() else kept
        self.records = np.flatnonzero(kept)
        self.skipped = len(kept) - len(self.records)
        if not len(self.records):
            raise OffrlError(f"{scan.path} is empty: it has a header but no rows.")
        if (ragged := ragged[self.kept]).any():
            row = int(ragged.argmax())
            raise OffrlError(
                f"{scan.path}, {scan.place(row, self.records[row])}: the row does not have the "
                f"header's {len(scan.names)} cells, up to column {scan.names[-1]!r}. If the file "
                "was cut off, export it again. Otherwise mend or remove that row."
            )
        for (_, length, name), each in zip(sorted(lists), longer, strict=True):
            if (each := each[self.kept]).any():
                row = int(each.argmax())
                raise OffrlError(
                    f"{scan.path}, {scan.place(row, self.records[row])}, column {name!r}: the list "
                    f"does not have the {length} values of the first row. All must have as many."
                )
        self.fetched = {
            role: [arrays.pop(0)[self.kept] for _ in each] for role, each in expressions.items()
        }

    def fetch(self, expression: str) -> np.ndarray:
        return self.scan.fetch([expression])[0][self.kept]

    def texts(self, name: str) -> np.ndarray:
        return self.fetch(f"coalesce({self.scan.columns[name].word}, '')")

    def cell(self, row: int, name: str) -> tuple[str, str]:
        """Where a cell is, and what it says."""
        record = int(self.records[row])
        text = self.scan.first(self.scan.columns[name].text, skip=record)
        shown = "empty" if text is None else repr(text[:60])
        return f"{self.scan.place(row, record)}, column {name!r}", shown

    def refuse(self, bad: np.ndarray, name: str, rule: str) -> None:
        if bad.any():
            place, shown = self.cell(int(bad.argmax()), name)
            raise OffrlError(
                f"{self.scan.path}, {place}: the value is {shown}, but must be {rule}."
            )
