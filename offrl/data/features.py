"""What a log's columns are. It is fitted once, and travels with the dataset and its policies."""

import re
from dataclasses import dataclass

Label = bool | int | float | str
# Cells that mean "no value", in any letter case. NA and None can be names of categories.
BLANKS = ("", "nan", "null", "n/a", "#n/a", "<na>")
BLANK_NUMBERS = (*BLANKS, "na", "none")
TRUTHS = {"true": 1, "false": 0}
ANSWERS = TRUTHS | {"yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0, "wahr": 1, "falsch": 0}
LIST_ITEM = r"""[^\[\](){},;'"\s]+"""
LIST_WRAPPER = r"[A-Za-z_][\w.]*\(|dtype=[\w.]+"  # as NumPy and torch print values
MOST_CATEGORIES, MOST_COLUMNS = 1000, 20_000


def split_list(cell: str) -> list[str]:
    return re.findall(LIST_ITEM, re.sub(LIST_WRAPPER, "", cell))


@dataclass(frozen=True)
class Feature:
    """One stored column. A category is stored as its position, and a missing value as NaN."""

    name: str
    categories: tuple[Label, ...] = ()
    gaps: bool = False
    origin: float = 0  # taken off in 64 bits, where 32 would lose the differences
    fill: float = 0  # stands in for a missing number. Like `usual`, it counts from the origin
    usual: tuple[float, float] | None = None  # values beyond are drawn in, logarithmically
    allows: int | None = None  # it is no observation, but says whether this action may be taken

    @property
    def width(self) -> int:
        """How many inputs it gives a network."""
        return 0 if self.allows is not None else max(1, len(self.categories)) + self.gaps

    @property
    def in_words(self) -> bool:
        return any(isinstance(each, str) for each in self.categories)


@dataclass(frozen=True)
class Features:
    """Networks see the present's features, then `history` earlier steps, then the mask.

    An earlier step is its features, its action, and a 1 if the episode had begun by then.
    """

    columns: tuple[Feature, ...]
    history: int = 0
    missing: tuple[float | str, ...] = ()  # further spellings of a missing value

    @property
    def present(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def masked(self) -> bool:
        return any(column.allows is not None for column in self.columns)

    def width(self, num_actions: int) -> int:
        past = self.history * (self.present + num_actions + 1)
        return self.present + past + self.masked * num_actions
