"""Time and memory to import a CSV of 20 columns. The arguments are numbers of rows."""

import resource
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

EPISODE = 200
NUMBER = "round(random() * 4 - 2, 6)"
WORD, GAPPED = "'kind ' || floor(random() * 20)::INT", f"if(random() < 0.05, NULL, {NUMBER})"
TABLES = {"numbers": [NUMBER] * 14, "words and blanks": [WORD] * 3 + [GAPPED] * 4 + [NUMBER] * 7}


def write_table(path: Path, rows: int, cells: list[str]) -> None:
    observations = ", ".join(f"{cell} AS obs_{index}" for index, cell in enumerate(cells))
    table = duckdb.sql(
        f"SELECT range // {EPISODE} AS episode, range % {EPISODE} AS step, {observations}, "
        "floor(random() * 4)::INT AS action, round(random(), 6) AS reward, 0 AS terminated, "
        f"(range % {EPISODE} = {EPISODE - 1})::INT AS truncated FROM range({rows})"
    )
    table.write_csv(str(path))


def measure(path: Path) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    from offrl.data.readers import read_log  # a user waits for the import too

    rows = read_log(path).rows
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"| {rows:,} | {path.stat().st_size / 2**20:,.0f} | {wall:.1f} | {cpu:.1f} | {peak:,.0f} |"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--file"]:
        measure(Path(sys.argv[2]))
    else:
        print(
            "| Table | Rows | File, MiB | Wall, s | CPU, s | Peak memory, MiB |\n"
            + "|---" * 6
            + "|"
        )
        duckdb.execute("SET enable_progress_bar = false")
        for rows, kind in product(map(int, sys.argv[1:] or ["1000000"]), TABLES):
            with TemporaryDirectory() as folder:
                write_table(Path(folder) / "log.csv", rows, TABLES[kind])
                print(f"| {kind} ", end="", flush=True)
                command = [sys.executable, __file__, "--file", f"{folder}/log.csv"]
                subprocess.run(command, check=True)
