"""A pandas DataFrame as a table."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np

from offrl.data.arrays.steps import Declared
from offrl.data.readers.log import Log
from offrl.data.readers.options import ReadOptions
from offrl.data.readers.table.scan import connect
from offrl.data.readers.table.steps import read_table
from offrl.data.readers.unpacking import Plain
from offrl.errors import OffrlError


def read_frame(frame: Any, options: ReadOptions, declared: Declared) -> Log:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise OffrlError(f"A log is a path or a DataFrame, not a {type(frame).__name__}.")
    if isinstance(frame.columns, pd.MultiIndex):
        joined = ["_".join(filter(None, map(str, each))) for each in frame.columns]
        frame = frame.set_axis(joined, axis=1)
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis("time of the index")
    # An index such as (episode, step) holds columns too.
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    if twice := [*frame.columns[frame.columns.map(str.lower).duplicated()]]:
        raise OffrlError(f"The DataFrame has two columns named {twice[0]!r}. Rename or remove one.")
    for name, kind in frame.dtypes.items():  # DuckDB knows none of these
        if isinstance(kind, pd.SparseDtype):
            frame[name] = frame[name].sparse.to_dense()
        elif kind.kind == "m":
            frame[name] = frame[name].dt.total_seconds()
        elif isinstance(kind, pd.PeriodDtype | pd.IntervalDtype | pd.CategoricalDtype):
            plain_labels = kind.categories.dtype.kind != "O" if kind == "category" else False
            frame[name] = np.asarray(frame[name]) if plain_labels else frame[name].astype("string")
    with TemporaryDirectory(prefix="offrl") as scratch, connect(Path(scratch)) as connection:
        try:
            # A type guessed from a sample would round the first fraction after many whole numbers.
            connection.execute(f"SET pandas_analyze_sample = {len(frame) + 1}")
            connection.from_df(frame).write_parquet(str(content := Path(scratch, "log")))
        except duckdb.Error as error:
            raise OffrlError(f"Cannot read the DataFrame: {error}") from error
        return read_table(
            path := Path("The DataFrame"),
            [Plain(path, content, "dataframe", [])],
            options,
            declared,
            [],
        )
