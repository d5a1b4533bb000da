"""SQL that turns cells into numbers, as people write them. A cell that is no number gives NULL."""

from dataclasses import dataclass

_SIGN, _SPACES = r"[+\-−]?", r"\x{20}\x{a0}\x{202f}\x{2009}'\x{2019}"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, then thousands
_TRUTHS = {"true": 1, "false": 0}
_ANSWERS = _TRUTHS | {"yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0, "wahr": 1, "falsch": 0}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Column:
    sql: str
    numeric: bool = False  # stored as numbers, and not as text
    rounded: bool = False  # stored as floats, which cannot hold long whole numbers
    lists: tuple[tuple[str, int], ...] = ()  # the lists that hold it, with their lengths

    @property
    def text(self) -> str:
        return f"nullif(trim(CAST({self.sql} AS VARCHAR)), '')"

    def matches(self, pattern: str) -> str:
        return f"regexp_full_match({self.text}, {quoted(pattern)})"

    def number(self, decimal: str) -> str:
        if self.numeric:
            return f"CAST({self.sql} AS DOUBLE)"
        mark, thousands = _MARKS[decimal]
        cell = f"CAST({self.sql} AS VARCHAR)"
        simple = cell if mark == "." else f"replace(replace({cell}, '.', '?'), ',', '.')"
        groups = f"[{thousands}{_SPACES}]"
        form = rf"{_SIGN}([1-9]\d{{0,2}}({groups}\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
        bare = f"regexp_replace({self.text}, {quoted(groups)}, '', 'g')"
        tidy = f"TRY_CAST(translate({bare}, '−,', '-.') AS DOUBLE)"
        # Only the cells that the quick cast rejects meet the patterns.
        return f"coalesce(TRY_CAST({simple} AS DOUBLE), if({self.matches(form)}, {tidy}, NULL))"

    def value(self, decimal: str, flag: bool = False) -> str:
        """A number, or a word for true or false."""
        words = (_ANSWERS if flag else _TRUTHS).items()
        cases = " ".join(f"WHEN '{word}' THEN {value}" for word, value in words)
        return f"coalesce({self.number(decimal)}, CASE lower({self.text}) {cases} END)"

    def instant(self, decimal: str) -> str:
        """A number, or seconds. Only dates that begin with the year have one meaning."""
        seconds = f"epoch(TRY_CAST({self.text} AS TIMESTAMPTZ))"
        dated = self.matches(r"\d{4}[-/].*")
        return f"coalesce({self.number(decimal)}, if({dated}, {seconds}, NULL))"

    def ambiguous(self, mark: str) -> str:
        """Whether the cell reads as thousands too: 1,234 or 1.234."""
        return self.matches(rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}")

    def proves(self, decimal: str) -> str:
        """Whether the cell is a number only under this convention."""
        mark, thousands = _MARKS[decimal]
        fraction = rf"{_SIGN}[\d{thousands}{_SPACES}]*[{mark}]\d+([eE][+-]?\d+)?"
        millions = rf"{_SIGN}[1-9]\d{{0,2}}([{thousands}]\d{{3}}){{2,}}"
        return f"({self.matches(f'{fraction}|{millions}')} AND NOT {self.ambiguous(mark)})"
