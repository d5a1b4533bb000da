"""Training from Python."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from offrl.api.selection import Folder, select
from offrl.api.session import session
from offrl.records.folder import OutFolder
from offrl.records.table import load_results
from offrl.runs import sweep
from offrl.selection.ranking import Ranking


@dataclass(frozen=True)
class Sweep:
    """A sweep's folder."""

    out: Path

    @property
    def results(self) -> pd.DataFrame:
        """The table behind results.csv."""
        return load_results(OutFolder(Path(self.out))).published

    def select(self, *overrides: str, **settings: Any) -> list[Ranking]:
        return select(self.out, *overrides, **settings)


def train(*overrides: str, config_dir: Folder | None = None, **settings: Any) -> Sweep:
    """As `offrl train`. A keyword is an override too, and a list of values sweeps it.

    `dataset` may be a scheme's name, a Dataset, a DataFrame or the path of a log.
    """
    with session(overrides, settings, config_dir) as app:
        sweep.train(app, sys.stderr)
    return Sweep(app.options.out)
