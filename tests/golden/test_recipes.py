"""An id stands for one result. Code that gives another must raise its `recipe`.

After raising one, record the new ids with: python -m tests.golden.test_recipes
"""

import json
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from offrl import archive
from tests.golden import sweeps

RECORD = Path(__file__).with_name("smoke.json")
OWNERS = {
    "behaviour": "its task class",
    "dataset": "its scheme, or of its task class",
    "model": "its learner",
    "trials": "its algorithm",
    "estimates": "its estimator",
}


def figures(file):
    if file.suffix == ".safetensors":
        return [sum(each.sum(dtype=float) for each in archive.load(file, None)[0].values())]
    if file.name == "metrics.csv":
        return pd.read_csv(file).iloc[-1].tolist()
    return [json.loads(file.read_text())["interval"]["value"] or 0]


def smoke_results(folder):
    """A few figures for each task, in the order of the stages."""
    with tarfile.open(RECORD.with_name("format1.tar.xz")) as inputs:
        for name in ("labels.csv", "amounts.safetensors", "player.safetensors"):
            inputs.extract(f"./{name}", folder, filter="data")
    with chdir(folder):
        sweeps.run_sweeps("dataset.expert=last")
        sweeps.printed("train", *sweeps.arguments("amounts"), "form=paper")
    return {
        f"{stage}/{task.name}": [
            round(float(number), 5)
            for pattern in ("**/*.safetensors", "metrics.csv", "estimate.json")
            for file in sorted(task.glob(pattern))
            for number in figures(file)
        ]
        for stage in OWNERS
        for task in sorted(folder.glob(f"*/{stage}/*"))
    }


def test_the_smoke_sweeps_keep_their_ids_and_results(tmp_path):
    found, recorded = smoke_results(tmp_path), json.loads(RECORD.read_text())
    for name in filter(recorded.get, found):
        # The tolerance is for the rounding of other processors.
        assert found[name] == pytest.approx(recorded[name], rel=1e-3, abs=0.01), (
            f"{name} has another result under the same id. Raise the `recipe` of "
            f"{OWNERS[name.split('/')[0]]}, so that users' stores do not serve the old one."
        )
    assert found.keys() == recorded.keys(), (
        "Ids have changed, so users' finished work would be done again. If a raised `recipe` is "
        "the cause, record the new ones."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = [f"{json.dumps(k)}: {v}" for k, v in smoke_results(Path(scratch)).items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
