"""Verdicts on small logs, each of which holds one way to go wrong."""

import numpy as np
import pandas as pd
import pytest
import torch

import offrl
from offrl.data.memory import memory
from offrl.data.split import Parts, hold_out
from offrl.evaluate.base import DatasetFacts, Episodes, Problem
from offrl.evaluate.judging.returns import returns
from offrl.evaluate.judging.rollouts import Play
from offrl.evaluate.judging.tables import Tables
from offrl.evaluate.judging.yardstick import Yardstick
from offrl.evaluate.selector import Selector
from offrl.nn import Members
from offrl.policy.rules import as_rule
from offrl.selection.verdict import beats_log
from offrl.training.encoder import Observations
from offrl.training.fit import new_run
from offrl.training.logged import SCALED

MODEL = {"hidden": [48, 48], "batch_size": 128, "validate_every": 50, "lr": 5e-3}


def judged(table, steps=400, untrained=True, **options):
    """A function from a rule to its estimate, by small models of the table."""
    log = offrl.read_log(table, **options)
    parts, models = Parts(log, *hold_out(log, 0.1, 0)), {}
    selector = Selector(32, None, MODEL | {"steps": steps}, MODEL | {"steps": steps})
    for role, request in selector.models(DatasetFacts(log.spec, False, 10**6)).items():
        members = Members([request.seed])
        seen = parts.with_history(memory(log, request.remembers).steps).train
        run = new_run(request.learner, [request.values], [seen], members, [steps], SCALED)
        run.train()
        models[role] = run.learner.get_submodule(run.learner.keeps)
    cpu = torch.device("cpu")
    problem = Problem(parts, 0.99, SCALED, Episodes(), 0, cpu, models, None, lambda: None)
    judge = selector.judge(problem, untrained)
    return lambda rule: judge(Tables(log).actor(as_rule(rule)))


def episodes(count, steps):
    step = np.tile(np.arange(steps), count)
    return pd.DataFrame({"episode": np.arange(count).repeat(steps), "step": step})


def always(action):
    return lambda _: action


def holds(interval, truth):
    return interval.low <= truth <= interval.high


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_an_episode_that_times_out_is_worth_what_it_earns_by_then(random):
    log = episodes(100, 20).assign(
        obs=random.normal(size=2000), action=random.choice([*"ab"], 2000)
    )
    log = log.assign(reward=random.normal(1, 0.3, 2000), truncated=log.step == 19)
    found = judged(log)(always("a"))
    assert found.interval.value == pytest.approx(20, abs=0.6)
    assert holds(found.interval, 20) and holds(found.gain, 0)


def test_an_action_that_the_log_never_takes_at_the_end_does_not_escape_its_bill(random):
    log = episodes(100, 30)
    last = log.step == 29
    log = log.assign(
        obs=log.step, action=np.where(last, "ship", random.choice(["ship", "scrap"], 3000))
    )
    judge = judged(log.assign(reward=last * random.normal(-100, 5, 3000), terminated=last))
    scrap, ship = judge(always("scrap")), judge(always("ship"))
    assert (scrap.trust, ship.trust) == ("low", "high")
    assert scrap.interval.value < ship.interval.value == pytest.approx(-100, abs=4)


def test_a_bill_after_1200_steps_counts(random):
    log = episodes(20, 1200)
    action = np.where(log.step == 0, log.episode % 2, 0)
    skimped, last = (log.episode % 2) * (log.step > 0), log.step == 1199
    log = log.assign(obs_day=log.step, obs_skimped=skimped, action=action, terminated=last)
    judge = judged(log.assign(reward=5 * action - 1000 * last * skimped), steps=800)
    service, skimp = judge(always(0)), judge(lambda rows: 1 * (rows.obs_day == 0))
    assert service.logged.value == -497.5
    assert [service.interval.value, skimp.interval.value] == pytest.approx([0, -995], abs=60)


def test_a_policy_that_has_learned_the_noise_gains_nothing(random):
    log = episodes(200, 10).assign(
        action=random.integers(2, size=2000), reward=random.normal(size=2000)
    )
    log = log.assign(
        obs=random.choice([f"shop{each}" for each in range(100)], 2000), truncated=log.step == 9
    )
    seen, _ = hold_out(offrl.read_log(log), 0.1, 0)
    means = pd.Series(seen.rewards).groupby([seen.obs[:, 0], seen.actions]).mean().unstack()
    lucky = means.idxmax(axis=1)
    assert 10 * (means.max(axis=1).mean() - seen.rewards.mean()) > 1.5  # on the steps that it saw
    found = judged(log, untrained=False)(lambda rows: lucky[rows.obs])
    assert holds(found.interval, 0) and holds(found.gain, 0)


def test_one_running_history_shows_a_gain(random):
    level, rows = 0.0, []
    for push in random.uniform(-1, 1, 3000):
        rows.append((level, push, -(level**2)))
        level = 0.8 * level + push + random.normal(0, 0.2)
    log = pd.DataFrame(rows, columns=["obs", "action", "reward"])
    found = judged(log, untrained=False, ends="continuing")(lambda rows: -0.4 * rows.obs)
    assert found.measures == "reward a step"
    assert holds(found.interval, -0.04 / (1 - 0.4**2)) and beats_log(found)


def test_a_delivery_that_comes_late_is_counted_when_it_comes(random):
    log = episodes(300, 8).assign(action=random.integers(2, size=2400))
    stock = log.groupby("episode").action.shift(2, fill_value=0)
    judge = judged(log.assign(obs=stock, reward=3 * stock - log.action, truncated=log.step == 7))
    found = judge(always(1))
    assert found.details["history"] == 1
    assert found.interval.value == pytest.approx(3 * 6 - 8, abs=0.5)


def test_a_rule_that_goes_beyond_the_logs_amounts_has_no_known_value(random):
    log = episodes(300, 10).assign(obs=random.uniform(50, 100, 3000))
    share = random.uniform(0.5, 1, 3000)
    judge = judged(log.assign(action=share * log.obs, reward=share, truncated=log.step == 9))
    within, beyond = (judge(lambda rows, each=each: each * rows.obs) for each in (0.9, 1.15))
    assert holds(within.gain, 1.5) and beats_log(within)
    assert beyond.trust == "low" and beyond.interval.value < beyond.logged.value


def test_a_fixed_rule_cannot_vouch_for_any_other(random):
    log = episodes(100, 20).assign(obs=random.normal(size=2000))
    log = log.assign(action=1 * (log.obs > 0), reward=log.obs, truncated=log.step == 19)
    found = judged(log, steps=50)(always(1))
    assert "fixed function" in found.reason and not beats_log(found)


def test_logged_probabilities_undo_a_choice_that_followed_something_unlogged(random):
    keen = random.random(20_000) < 0.5
    chance = np.where(keen, 0.8, 0.2)
    action = random.random(20_000) < chance
    log = pd.DataFrame(
        {"obs": random.normal(size=20_000), "action": 1 * action, "reward": 10.0 * keen}
    )
    blind = judged(log, steps=100, ends="each_row")(always(1))
    assert blind.interval.value == pytest.approx(8, abs=0.5)  # which is why verdicts say so
    log["action_prob"] = np.where(action, chance, 1 - chance)
    found = judged(log, steps=100, ends="each_row")(always(1))
    assert holds(found.gain, 0) and holds(found.interval, 5)


def test_the_rows_that_a_rule_sees_are_those_of_the_log(random):
    log = episodes(20, 10).assign(
        obs_kind=random.choice(["a", "b", None], 200),
        obs_time=1_700_000_000 + np.arange(200),
        obs_heat=np.r_[np.nan, -9000, random.normal(size=198).round(1)],
        allowed_1=random.random(200) < 0.7,
    )
    log = log.assign(action=log.allowed_1 * random.integers(2, size=200), reward=1)
    data = offrl.read_log(log, ends="truncated", history=2)
    (obs,) = Observations([data], "cpu").chunks(data.observation_rows, 200)
    rows = Tables(data)(obs[0].numpy())
    pd.testing.assert_frame_equal(rows, log[rows.columns], check_dtype=False, rtol=1e-5)
    assert (rows.obs_time == log.obs_time).all() and (rows.obs_heat[2:] == log.obs_heat[2:]).all()


def test_a_few_states_of_many_cells_are_recalled_and_not_drawn_apart(random):
    """Six rooms in a ring, each seen as 40 cells. `on` leads to the next, and the last one pays."""
    log, looks = episodes(300, 12), random.integers(5, size=(6, 40))
    log["action"] = random.choice(["on", "stay"], len(log))
    room = (log.action == "on").groupby(log.episode).cumsum().sub(log.action == "on") % 6
    log[[f"obs_{cell}" for cell in range(40)]] = looks[room]
    judge = judged(log.assign(reward=1.0 * (room == 5)), steps=60, ends="truncated")
    assert judge(always("on")).details["unpenalised"] == pytest.approx(2, abs=0.01)


def test_a_rules_action_columns_go_by_name(random):
    log = episodes(10, 5).assign(obs=random.normal(size=50), reward=0.0)
    log = log.assign(action_gas=np.linspace(0, 2, 50), action_air=np.linspace(10, 20, 50))
    tables = Tables(offrl.read_log(log, ends="truncated"))
    for answer in (dict, pd.DataFrame):
        rule = as_rule(
            lambda rows, kind=answer: kind({"action_air": 20 + 0 * rows.obs, "action_gas": 1})
        )
        assert tables.actor(rule)()(tables.logged).mode[0].tolist() == [[0, 1]] * 50


def test_a_rule_that_ignores_what_is_allowed_is_refused():
    log = episodes(10, 4).assign(obs=np.arange(40), reward=0.0, allowed_go=lambda t: t.step < 3)
    tables = Tables(offrl.read_log(log.assign(action=["go", "stay"] * 20), ends="truncated"))
    tables.actor(as_rule(lambda rows: np.where(rows.allowed_go, "go", "stay")))
    with pytest.raises(offrl.OffrlError, match=r"On 25\.0% .* such as 'go'"):
        tables.actor(as_rule(always("go")))


def test_a_long_play_wholly_outside_the_log_keeps_next_to_nothing_of_what_the_models_promise():
    def play(hazard):
        ones = torch.ones(1000, 2, 4, 2, dtype=torch.float64)
        return Play(5 * ones, ones, hazard * ones, 0 * ones.long(), None, None, None, 1)

    measure = Yardstick("return", None, np.ones(1000), None, None, floor=np.zeros(1001), scale=1)
    found = returns(play(1), play(0), measure)
    assert found.plain.mean() == 5000
    assert (found.plain.mean() - found.likely_loss < 100).all()
    assert not returns(play(0), play(0), measure).likely_loss.any()
