"""Whether a table's numbers have a decimal point or a decimal comma."""

from offrl.data.readers.table.cells import Column
from offrl.data.readers.table.scan import Scan
from offrl.errors import OffrlError

_MARKS = ("point", "comma")
_SAMPLE = 1000


def decimal_mark(scan: Scan, names: list[str], remedy: str) -> str:
    """One convention serves the whole file. A cell in the other one is refused later."""
    if not (scan.separator and names):
        return "point"
    columns = {name: scan.columns[name].amount for name in names}
    cells = ", ".join(column.sql for column in columns.values())
    votes = ", ".join(f"count(*) FILTER ({Column('cell').amount.proves(each)})" for each in _MARKS)
    marked = f"regexp_matches(concat({cells}), '[.,]')"
    for limit in (f"LIMIT {_SAMPLE}", ""):
        records = f"SELECT [{cells}] AS cells FROM {scan.source} WHERE {marked} {limit}"
        spread = f"SELECT unnest(cells) AS cell FROM ({records})"
        points, commas, count = scan.run(f"SELECT {votes}, count(*) FROM ({spread})")
        if points or commas:
            return "comma" if commas > points else "point"
        if count < _SAMPLE * len(columns):
            break
    # Where semicolons separate cells, a point is as likely to separate thousands.
    marks = ",." if scan.separator == ";" else ","
    for name, column in columns.items() if count else ():
        (ambiguous,) = scan.fetch([f"coalesce({column.ambiguous(marks)}, false)"])
        if ambiguous.any():
            record = int(ambiguous.argmax())
            row = int(scan.fetch([scan.kept])[0][:record].sum())
            raise OffrlError(
                f"{scan.path}, {scan.place(row, record)}, column {name!r}: "
                f"{scan.first(column.text, skip=record)!r} may have three decimals or be in the "
                f"thousands. {remedy}"
            )
    return "point"
