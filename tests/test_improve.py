"""`offrl improve` as users call it, and its page in a real browser."""

import json
import random
import shutil
import signal
import subprocess
import sys

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import offrl
from examples import thermostat
from offrl import archive
from offrl.cli import main
from tests.helpers import ENVIRON, wait_for

SCRIPT = "<script>document.title='run'</script>"
QUICK = {
    "device": "cpu",
    "steps": 600,
    **{f"{owner}.world.steps": 1500 for owner in ("algo", "estimators")},
    **{f"{owner}.clone.steps": 1000 for owner in ("algo", "estimators")},
}
WORDS = [f"{key}={value}" for key, value in QUICK.items()]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def offers(kind):
    """Single decisions that cost 5 ± 1. With a `gain`, the right offer saves 2, so 1 on average."""
    dice = np.random.default_rng(0)
    shop, offer = dice.choice(["north", "<b>south"], 3000), dice.choice(["a&b", "<i>"], 3000)
    offer = np.where(shop == "north", "a&b", "<i>") if kind == "fixed" else offer
    right = (shop == "north") == (offer == "a&b")
    cost = dice.normal(5, 1, 3000) - 2 * right * (kind == "gain")
    return pd.DataFrame({SCRIPT: shop, "age": dice.random(3000), "action": offer, "<u>eur": cost})


def in_a_browser(file):
    """Checks the layout on a phone and on a laptop, and gives the page's text."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        for width, height in [(390, 660), (1280, 660)]:
            page, asked = browser.new_page(viewport={"width": width, "height": height}), []
            page.on("request", lambda request, asked=asked: asked.append(request.url))
            page.goto(file.as_uri())
            assert [url for url in asked if not url.startswith("data:")] == [file.as_uri()]
            answer = page.locator("#answer").bounding_box()
            assert answer["y"] + answer["height"] <= height
            widest = "all => Math.max(...all.map(each => each.getBoundingClientRect().right))"
            assert page.locator("body *").evaluate_all(widest) <= width
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator("img").evaluate_all("all => all.every(each => each.naturalWidth)")
            assert page.locator("script, b, i, u").count() == 0
        return page.inner_text("body")


@pytest.mark.parametrize(
    ("kind", "headline", "why"),
    [
        ("gain", "Switch to the new policy", "does better than today"),
        ("none", "Keep what you do", "could make things worse"),
        ("fixed", "Keep what you do", "cannot tell"),
    ],
)
def test_each_answer_is_given_and_shown(kind, headline, why, tmp_path, capsys):
    offers(kind).to_csv("log.csv", index=False)
    line = ["improve", "log.csv", "ends=each_row", "columns.cost=<u>eur", "out=out"]
    line += [word for word in WORDS if kind != "fixed" or not word.startswith("algo.")]
    line.append(f'columns.obs=["{SCRIPT}",age]')
    assert main(line) == 0
    sentences = capsys.readouterr().out.splitlines()
    assert len(sentences) == 3 and sentences[0].startswith(headline)

    assert main([*line, "--json"]) == 0
    ranking = json.loads(capsys.readouterr().out)
    advice, tried = ranking["recommendation"], {each["algo"] for each in ranking["candidates"]}
    assert advice["beats_log"] == (kind == "gain")
    assert (tried == {"discrete_bc"}) == (kind == "fixed")
    if kind != "none":
        rows = {SCRIPT: np.array(["north", "<b>south"], object), "age": np.ones(2, np.float32) / 2}
        (exported,) = onnxruntime.InferenceSession("out/policy.onnx").run(["action"], rows)
        assert [*exported] == [*offrl.load_policy(advice["policy"]).act(rows)] == ["a&b", "<i>"]

    text = in_a_browser(tmp_path / "out" / "decision.html")
    assert text.startswith(headline) and why in text
    if kind == "gain":
        assert advice["gain"]["low"] < 1 < advice["gain"]["high"]
        assert f"by {SCRIPT}." in text and "lower “<u>eur” by" in text
        # Lehr's rule: 16 variances over the squared gain. The log's variance is 2.
        assert int(text.partition(" decisions to the new")[0].split()[-1]) == pytest.approx(32, 0.2)


def test_a_late_effect_is_seen_and_used():
    dice = np.random.default_rng(0)
    tap = dice.uniform(-1, 1, (300, 20))
    water = dice.normal(0, 1, (300, 1)) + np.c_[np.zeros((300, 2)), tap[:, :-2].cumsum(1)]
    columns = {"episode": np.arange(300).repeat(20), "obs": water, "action": tap}
    log = pd.DataFrame({name: each.ravel() for name, each in columns.items()})
    data = offrl.read_log(log.assign(reward=-abs(log.obs)), time_limit=20, ends="truncated")
    advice = offrl.improve(data, **QUICK | {"steps": 2000})
    running, level, pipe = offrl.load_policy(advice.policy).start(), np.array([[-2.0], [2]]), 0
    for _ in range(10):
        level, pipe = level + pipe, running.act(level)
    assert advice.beats_log and abs(level).max() < 0.3


def test_killed_halfway_and_repeated_it_gives_the_same_policy(tmp_path):
    rows = list(thermostat.days(thermostat.careless, 100, random.Random(0)))
    pd.DataFrame(rows, columns=thermostat.COLUMNS).to_csv("log.csv", index=False)

    def start(name):
        places = [f"out={name}", f"store={name}/store", "cluster.checkpoint_minutes=0.005"]
        code = "import sys; from offrl.cli import main; sys.exit(main())"
        line = [
            sys.executable,
            "-c",
            code,
            "improve",
            "log.csv",
            *places,
            "budget=smoke",
            "steps=1000",
            "device=cpu",
        ]
        return subprocess.Popen(line, env=ENVIRON, stderr=subprocess.DEVNULL)

    killed = start("killed")
    wait_for(lambda: [*tmp_path.glob("killed/trials/model_gradient-*/checkpoint.safetensors")])
    killed.kill()
    assert killed.wait() == -signal.SIGKILL and not (tmp_path / "killed/policy.onnx").exists()
    assert [start(name).wait() for name in ("killed", "whole")] == [0, 0]
    ours, theirs = (
        {
            str(file.relative_to(tmp_path / name)): archive.load(file, "policy")
            for file in (tmp_path / name).rglob("policy.safetensors")
        }
        for name in ("killed", "whole")
    )
    assert "policy.safetensors" in ours and sum("model_gradient" in each for each in ours) == 3
    np.testing.assert_equal(ours, theirs)


def test_a_folder_that_holds_another_log_gives_this_ones_answer():
    for labels in (["p", "q"], ["x", "y"]):
        log = pd.DataFrame({"obs": np.arange(60) % 3, "action": labels * 30, "reward": range(60)})
        advice = offrl.improve(log, ends="each_row", budget="smoke", steps=8, device="cpu")
        assert [*offrl.load_policy(advice.policy).spec.actions.labels] == labels


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("dataset.seed=0,1", "one log"),
        ("algo=iql", "None of these algorithms"),
        ("histroy=2", "histroy"),
        ("columns.reward=null", "reward"),
    ],
)
def test_what_cannot_be_improved_is_named(word, message, capsys):
    log = pd.DataFrame({"obs": np.arange(60) % 3, "action": ["p", "q"] * 30, "reward": range(60)})
    log.to_csv("log.csv", index=False)
    assert main(["improve", "log.csv", "ends=each_row", "columns.obs=obs", word]) == 1
    assert message in capsys.readouterr().err
