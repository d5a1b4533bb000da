"""Time and memory to import a CSV of 20 columns. The arguments are numbers of rows."""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

EPISODE = 200


def write_table(path: Path, rows: int) -> None:
    observations = ", ".join(f"round(random() * 4 - 2, 6) AS obs_{index}" for index in range(14))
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
        print("| Rows | File, MiB | Wall, s | CPU, s | Peak memory, MiB |\n|---|---|---|---|---|")
        duckdb.execute("SET enable_progress_bar = false")
        for rows in map(int, sys.argv[1:] or ["1000000"]):
            with TemporaryDirectory() as folder:
                write_table(Path(folder) / "log.csv", rows)
                sys.stdout.flush()
                command = [sys.executable, __file__, "--file", f"{folder}/log.csv"]
                subprocess.run(command, check=True)
