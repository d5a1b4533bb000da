"""SQL that turns cells into numbers, as people write them. A cell that is no number gives NULL."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from offrl.data.features import ANSWERS, TRUTHS

_SIGN, _SPACES = r"[+\-−]?", r"\x{20}\x{a0}\x{202f}\x{2009}'\x{2019}"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, then thousands
Lists = tuple[tuple[str, int, str], ...]  # each one's SQL, length and name


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def digest(text: str) -> str:
    """64 bits in place of a string for each row.

    DuckDB's hash confuses texts that differ only in every eighth byte, so it gets them twice.
    """
    return f"hash({text}, '....' || {text})"


@dataclass(frozen=True)
class Column:
    sql: str
    numeric: bool = False  # stored as numbers, and not as text
    rounded: bool = False  # stored as floats, which cannot hold long whole numbers
    lists: Lists = ()  # those that hold it
    money: bool = False  # a currency's sign may stand beside the number

    @property
    def raw(self) -> str:
        return f"CAST({self.sql} AS VARCHAR)"

    @property
    def text(self) -> str:
        cell = f"translate({self.raw}, '$€£¥', '')" if self.money else self.raw
        return f"nullif(trim({cell}), '')"

    @property
    def word(self) -> str:
        """An accent is the same whether it is one character or two, and padding is no part."""
        padded = f"replace(replace({self.raw}, chr(0), ''), chr(9), ' ')"
        return f"nullif(nfc_normalize(trim({padded})), '')"

    @property
    def amount(self) -> "Column":
        return replace(self, money=True)

    def is_blank(self, spellings: Iterable[str]) -> str:
        words = ", ".join(quoted(each.lower()) for each in spellings)
        return f"coalesce(lower({self.text}), '') IN ({words})"

    def matches(self, pattern: str) -> str:
        return f"regexp_full_match({self.text}, {quoted(pattern)})"

    def number(self, decimal: str) -> str:
        if self.numeric:
            return f"CAST({self.sql} AS DOUBLE)"
        mark, thousands = _MARKS[decimal]
        simple = self.raw if mark == "." else f"replace(replace({self.raw}, '.', '?'), ',', '.')"
        groups = f"[{thousands}{_SPACES}]"
        form = rf"{_SIGN}([1-9]\d{{0,2}}({groups}\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
        bare = f"regexp_replace({self.text}, {quoted(groups)}, '', 'g')"
        tidy = f"TRY_CAST(translate({bare}, '−,', '-.') AS DOUBLE)"
        # Only the cells that the quick cast rejects meet the patterns.
        return f"coalesce(TRY_CAST({simple} AS DOUBLE), if({self.matches(form)}, {tidy}, NULL))"

    def value(self, decimal: str, flag: bool = False) -> str:
        """A number, or a word for true or false."""
        words = (ANSWERS if flag else TRUTHS).items()
        cases = " ".join(f"WHEN '{word}' THEN {value}" for word, value in words)
        return f"coalesce({self.number(decimal)}, CASE lower({self.text}) {cases} END)"

    def ambiguous(self, mark: str) -> str:
        """Whether the cell reads as thousands too: 1,234 or 1.234."""
        return self.matches(rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}")

    def proves(self, decimal: str) -> str:
        """Whether the cell is a number only under this convention."""
        mark, thousands = _MARKS[decimal]
        fraction = rf"{_SIGN}[\d{thousands}{_SPACES}]*[{mark}]\d+([eE][+-]?\d+)?"
        millions = rf"{_SIGN}[1-9]\d{{0,2}}([{thousands}]\d{{3}}){{2,}}"
        return f"({self.matches(f'{fraction}|{millions}')} AND NOT {self.ambiguous(mark)})"
