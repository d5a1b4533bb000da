from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

from offrl import Discrete, Policy
from offrl.policy.onnx import export_onnx
from offrl.testing.packs import noise_dataset
from tests.helpers import BY_KIND, NORMALIZED, make_run, settings


def exported(algo, data, folder, **changes):
    run = make_run(algo, [settings(algo, **changes)], [data], [0], [10], protocol=NORMALIZED)
    run.train()
    policy = Policy(run.learner)
    export_onnx(policy, folder / "policy.onnx")
    session = onnxruntime.InferenceSession(folder / "policy.onnx")
    return policy, lambda obs: session.run(None, {"observation": obs})


def labelled(*labels):
    data = noise_dataset("discrete", 3)
    return replace(data, spec=replace(data.spec, actions=Discrete(labels)))


@pytest.mark.parametrize("algo", BY_KIND["discrete"])
def test_discrete_exports_answer_in_the_users_labels(algo, tmp_path):
    data = labelled("off", "on", "boost") if len(algo) % 2 else labelled(-1, 20, 5)
    policy, run = exported(algo, data, tmp_path, act="argmax")
    assert len(set(policy.act(data.obs))) > 1
    for obs in (data.obs, data.obs[:1]):
        assert run(obs)[0].tolist() == policy.act(obs).tolist()


@pytest.mark.parametrize("algo", BY_KIND["continuous"])
def test_continuous_exports_answer_in_the_users_units(algo, tmp_path):
    data = noise_dataset("continuous", 3)
    policy, run = exported(algo, data, tmp_path)
    assert np.ptp(policy.act(data.obs), axis=0).min() > 0.01
    for obs in (data.obs, data.obs[:1]):
        np.testing.assert_allclose(run(obs)[0], policy.act(obs), atol=1e-4)
    model = onnx.load(tmp_path / "policy.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, model.opset_import[0].version) == (8, 18)
    assert b"site-packages" not in (tmp_path / "policy.onnx").read_bytes()


def test_a_policy_that_samples_does_so_in_its_export(tmp_path):
    data = labelled(0, 1, 2)
    policy, run = exported("discrete_bc", data, tmp_path, act="sample")
    obs = data.obs[:1].repeat(50_000, 0)
    actions, probabilities, _ = run(obs)
    for drawn in (actions, policy.act(obs)):
        assert np.bincount(drawn) / len(obs) == pytest.approx(probabilities[0], abs=0.015)
