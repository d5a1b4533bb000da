"""An algorithm, a scheme and an estimator from outside offrl."""

import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import offrl
from offrl.algos.discrete.dqn import DQN
from offrl.cli import main
from offrl.plugins import source_digest
from offrl.testing import check_agent
from offrl.training import Pretrained
from tests.helpers import ENVIRON, ROOT, results, start, users_configs

MINE = """
from dataclasses import dataclass
from offrl.algos.bellman import TargetConfig
from offrl.algos.discrete.dqn import DQN
from my_constants import SIGN

class Mine(DQN):
    def q_values(self, obs):
        return SIGN * self.q(obs)
"""


@pytest.fixture
def conf(tmp_path):
    return ("--config-dir", str(users_configs(tmp_path)))


def test_an_algorithm_is_trained_ranked_reported_and_exported(train, tmp_path):
    words = ("--config-dir", str(ROOT / "examples/conf"), "env=pendulum", "algo=awac,iql")
    code, output = train(*words, "algo.temperature=1,2")
    assert code == 0, output
    assert sorted(results(tmp_path).algo) == ["awac", "awac", "iql"]
    assert "awac (temperature=2.0)" in (tmp_path / "out/report.html").read_text()

    def fresh(*line):
        where = {"cwd": tmp_path, "env": ENVIRON, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, *line], **where)

    command = ("-c", "from offrl.cli import main; raise SystemExit(main())")
    (ranking,) = json.loads(fresh(*command, "select", "out", "--json", "device=cpu").stdout)
    own = next(each for each in ranking["candidates"] if each["id"].startswith("awac"))
    assert not fresh(*command, "export", "out", "--trial", own["id"], "--to", "p.onnx").returncode
    opening = fresh("-c", f"import offrl; offrl.load_policy({own['policy']!r})")
    assert "opening a file imports no code" in opening.stderr

    from examples.awac import AWAC

    obs = np.float32([[1, 0, 0.5]])
    exported, _ = onnxruntime.InferenceSession(tmp_path / "p.onnx").run(None, {"observation": obs})
    policy = offrl.load_policy(tmp_path / own["policy"], agent=AWAC)
    np.testing.assert_allclose(exported, policy.act(obs), atol=1e-5)


def test_a_scheme_has_its_own_settings_and_inputs(train, tmp_path, conf):
    code, output = train(*conf, "dataset=repeated,expert", "dataset.times=2,3")
    assert code == 0, output
    files = tmp_path.glob("store/dataset/*-repeated-*/dataset.safetensors")
    assert sorted(len(offrl.load_dataset(file)) for file in files) == [1200, 1800]
    assert results(tmp_path).unique_state_actions.nunique() == 1
    assert len(list(tmp_path.glob("store/dataset/*-expert-*"))) == 1


def test_an_estimator_joins_the_results_and_the_ranking(train, tmp_path, conf, capsys):
    code, output = train(*conf, "algo=dqn,discrete_bc", "ope=[leftward]")
    assert code == 0, output
    shares = results(tmp_path).leftward
    assert shares.between(0, 1).all()
    assert "leftward" in (tmp_path / "out/report.html").read_text()
    more = ["ope=[leftward]", "estimators.leftward.scale=10", "device=cpu", "--json"]
    assert main(["select", str(tmp_path / "out"), *conf, *more]) == 0
    (ranking,) = json.loads(capsys.readouterr().out)
    finals = {each["id"]: each for each in ranking["candidates"] if not each["step"]}
    for trial, share in shares.items():
        assert finals[trial]["others"]["leftward"]["value"] == pytest.approx(10 * share)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("dataset", "name: sticky", "Unknown dataset 'sticky'"),
        ("dataset", "target: tests.outside:Repeated", "dataset.times needs a value"),
        ("dataset", "target: tests.outside:Leftward", "subclass of offrl.Scheme"),
        ("algo", "steps: 5", "add `target: module:Class`"),
        ("algo", "steps: 5\ntarget: nowhere:Agent", "No module named 'nowhere'"),
        ("algo", "steps: 5\ntarget: offrl:Agent", "`cfg` must be annotated"),
        ("algo", "steps: 5\nname: ../up", "algo.name=../up is not valid"),
        ("algo", "steps: [5", "expected ',' or ']'"),
    ],
)
def test_a_faulty_file_is_explained(train, tmp_path, file, text, message):
    (tmp_path / file).mkdir()
    (tmp_path / file / "sticky.yaml").write_text(text)
    code, output = train("--config-dir", str(tmp_path), f"{file}=sticky")
    assert code == 1
    assert message in output


@pytest.fixture
def mine(tmp_path):
    """A user's folder, with a way to sweep their algorithm from there."""
    (tmp_path / "conf/algo").mkdir(parents=True)
    (tmp_path / "conf/algo/mine.yaml").write_text("defaults: [dqn, _self_]\ntarget: my_module:Mine")
    (tmp_path / "my_module.py").write_text(MINE)
    (tmp_path / "my_constants.py").write_text("SIGN = 1")

    def sweep(*words):
        quiet = ENVIRON | {"PYTHONDONTWRITEBYTECODE": "1"}
        return start(tmp_path, "-cd", "conf", *words, cwd=tmp_path, env=quiet).communicate()[0]

    return sweep


def test_edited_code_is_trained_again_and_kept_apart(mine, tmp_path):
    assert "2 done" in mine("algo=mine,dqn")
    (tmp_path / "my_module.py").write_text(f"# A comment changes nothing.\n{MINE}")
    assert "1 already done" in mine("algo=mine", "dry_run=true")
    (tmp_path / "my_constants.py").write_text("SIGN = -1")
    assert "0 already done" in mine("algo=mine")
    assert results(tmp_path)["algo.code"].nunique() == 2


def test_workers_that_hold_old_code_are_not_used_again(mine, tmp_path):
    script = """
import pathlib, offrl
for sign in ("+1", "-1.0"):
    pathlib.Path("my_constants.py").write_text(f"SIGN = {sign}")
    offrl.train("budget=smoke", "device=cpu", algo="mine", config_dir="conf", seed=[0, 1])
"""
    (tmp_path / "script.py").write_text(script)  # with no __main__ guard
    where = {"cwd": tmp_path, "env": ENVIRON, "capture_output": True, "check": True}
    subprocess.run([sys.executable, "script.py"], **where)
    assert mine("algo=mine", "seed=0,1")
    for trial in (tmp_path / "out/trials").iterdir():
        same = tmp_path / "runs/default/trials" / trial.name
        assert (same / "returns.csv").read_text() == (trial / "returns.csv").read_text()
    returns = {file.read_text() for file in tmp_path.glob("runs/default/trials/*/returns.csv")}
    assert len(returns) > 2


def test_a_policy_is_not_run_through_code_that_acts_otherwise(mine, tmp_path):
    assert "1 done" in mine("algo=mine")
    script = "import glob, my_module, offrl; offrl.load_policy(glob.glob('out/trials/*')[0])"
    where = {"cwd": tmp_path, "env": ENVIRON, "capture_output": True, "text": True}
    for sign, refused in [("2 - 1", False), ("-1", True)]:
        (tmp_path / "my_constants.py").write_text(f"SIGN = {sign}")
        opened = subprocess.run([sys.executable, "-c", script], **where)
        assert ("now acts otherwise" in opened.stderr, opened.returncode) == (refused, refused)


@pytest.mark.parametrize(
    "line", ["from . import rates", "from .rates import RATE", "def f():\n  import lab.rates"]
)
def test_every_way_of_importing_counts_as_code(tmp_path, monkeypatch, line):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/agent.py").write_text(f"import numpy\n{line}")
    monkeypatch.syspath_prepend(tmp_path)
    digests = set()
    for rate in (1, 2):
        (tmp_path / "lab/rates.py").write_text(f"RATE = {rate}")
        digests.add(source_digest(type("Mine", (), {"__module__": "lab.agent"})))
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"acting": "q"}, "`acting` must be a tuple"),
        ({"acting": ("qq",)}, "builds no such module"),
        ({"needs": "next_state"}, "`needs` must be one of"),
        ({"actions": "Discrete"}, "`actions` must be"),
        ({"pretrained": (Pretrained("vae", "vae"),)}, "settings under `vae`"),
        ({"q_values": lambda self, obs: self.q(obs)[..., 0]}, "must give a tensor"),
        ({"policy": lambda self, obs: self.q(obs)}, "must give a distribution"),
        ({"update": lambda self, data: None}, "must return a dict"),
        ({"update": lambda self, data: {"step": data.sample(2).reward}}, "no metric may be named"),
        ({"policy": lambda self, obs: self.nothing}, r"test_extending.py:\d+ when it was built"),
    ],
)
def test_a_faulty_class_is_explained(changes, message):
    with pytest.raises(offrl.OffrlError, match=message):
        check_agent(type("Faulty", (DQN,), changes))
