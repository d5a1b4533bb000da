"""What users stored with a release opens whole in every later one. Never rewrite an archive."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import offrl
from tests.golden import sweeps

KEPT = ("trial_id", "step", "algo", "seed", "policy", "others")


def stored(part):
    return json.loads(Path("observed.json").read_text())[part]


def assert_holds(found, expected, place=""):
    """Later releases may add keys, but not change or drop any."""
    if isinstance(expected, dict):
        for key, each in expected.items():
            assert_holds(found[key], each, f"{place}/{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}/{index}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), place
    else:
        assert found == expected, place


def test_a_policy_of_each_algorithm_acts_as_it_did(released):
    expected = stored("actions")
    assert len({Path(file).parent.name.split("-")[0] for file in expected} - {"policies"}) == 18
    assert_holds({file: sweeps.actions(file) for file in expected}, expected)


def test_datasets_open_whole(released):
    expected = stored("datasets")
    assert len(expected) > 10
    assert_holds({file: sweeps.contents(file) for file in expected}, expected)


def test_the_results_are_reported_as_they_were(released):
    for name in sweeps.SWEEPS:
        before = pd.read_csv(file := Path(name, "results.csv"))
        file.unlink()
        assert f"{len(before)} done, 0 running" in sweeps.printed("status", name)
        sweeps.printed("report", name)
        pd.testing.assert_frame_equal(pd.read_csv(file)[before.columns], before)


def test_a_ranked_sweep_keeps_its_estimates_and_is_judged_anew(released):
    for name, rankings in stored("rankings").items():
        found = json.loads(sweeps.printed("select", name, "--json", "store=store", "device=cpu"))
        for new, old in zip(found, rankings, strict=True):
            assert new.keys() >= old.keys()
            assert_holds(
                new, {key: old[key] for key in ("env", "dataset", "discount", "logged_discounted")}
            )
            candidates = {each["id"]: each for each in new["candidates"]}
            for each in old["candidates"]:
                assert candidates[each["id"]].keys() >= each.keys()
                assert_holds(candidates[each["id"]], {key: each[key] for key in KEPT})
    sweeps.printed("export", "pendulum", "--to", "policy.onnx")
    obs = np.float32([[1, 0, 0.5]])
    exported, *_ = onnxruntime.InferenceSession("policy.onnx").run(None, {"observation": obs})
    first = offrl.load_policy(found[0]["recommendation"]["policy"])
    np.testing.assert_allclose(exported, first.act(obs), atol=1e-5)


@pytest.mark.parametrize(("name", "count"), [("labels", 9), ("amounts", 9), ("supplied", 2)])
def test_a_sweep_without_estimates_can_still_be_ranked(released, name, count):
    """The last has one trial, and no clone but the selector's."""
    (ranking,) = json.loads(sweeps.printed("select", name, "--json", "store=store", "device=cpu"))
    assert len(ranking["candidates"]) == count


def test_a_log_is_read_again_as_its_policies_knew_it(released):
    (copy,) = (
        file
        for file in Path().glob("store/dataset/file-*/dataset.safetensors")
        if offrl.load_dataset(file).spec.actions.kind == "discrete"
    )
    before = sweeps.contents(copy)
    shutil.rmtree(copy.parent)
    for plan in Path("labels/plans").glob("*.tasks"):  # it names the log where the release had it
        moved = json.dumps(str(Path("labels.csv").resolve()))
        plan.write_text(re.sub(r'"[^"]*/labels.csv"', moved, plan.read_text()))
    sweeps.printed("select", "labels", "store=store", "device=cpu")
    assert sweeps.contents(copy) == before
