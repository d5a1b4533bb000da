import os
import subprocess
import sys

from tests.helpers import ROOT


def test_a_wheel_built_from_the_source_archive_trains_in_any_folder(tmp_path):
    def run(*line, **options):
        return subprocess.run(line, check=True, capture_output=True, text=True, **options).stdout

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(
        sys.executable, "-c", "from offrl.runs.config.app import CONF; print(CONF)", **elsewhere
    )
    assert where.strip() == str(site / "offrl" / "conf")
    output = run(
        site / "bin" / "offrl", "train", "sweep=quickstart", "budget=smoke", "steps=9", **elsewhere
    )
    assert "60 done" in output
    assert (tmp_path / "runs" / "quickstart" / "report.html").exists()
