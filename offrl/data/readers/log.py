"""The result of reading a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from offrl.errors import OffrlError

if TYPE_CHECKING:
    from offrl.data.dataset import Dataset


@dataclass(frozen=True)
class Log:
    dataset: "Dataset"
    rows: int
    notes: list[str]  # guesses, rows set aside and warnings, for the caller to show
    unsettled: str | None = None  # why the ends cannot be trusted, and the option that settles it

    def settled(self) -> "Log":
        if self.unsettled:
            raise OffrlError(self.unsettled)
        return self
