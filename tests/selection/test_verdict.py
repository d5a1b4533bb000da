from offrl import Interval
from offrl.selection.verdict import ASSUMPTION, Ranked, close_calls, recommend


def ranked(id, gain, promise=0, trust="high"):
    ends = (sum(gain) / 2, *gain)
    told = {
        "measures": "",
        "trust": trust,
        "reason": "it strays",
        "details": {"promise": promise, "within_data": 1},
    }
    trial = {"id": id, "trial_id": id, "step": None, "algo": id, "seed": 0, "policy": id}
    return Ranked(*ends, **told, **trial, others={}, gain=Interval(*ends))


def advice(*pool, steady=(), is_cost=False):
    return recommend(pool, ranked("clone", (-1, 1)), steady, "episode", is_cost)


def test_a_confirmed_gain_is_claimed_with_its_assumption():
    found = advice(ranked("bold", (50, 90), 50, "low"), ranked("sound", (2, 4), 1), is_cost=True)
    assert (found.id, found.beats_log, found.reasons[-1]) == ("sound", True, ASSUMPTION)
    assert "would save 3 [2, 4] an episode" in found.reasons[0]


def test_only_the_pick_gets_a_chance_to_be_confirmed():
    found = advice(ranked("picked", (-1, 9), 5), ranked("lucky", (3, 9), 4))
    assert (found.id, found.beats_log) == ("clone", False)
    assert "keep what you do" in found.reasons[0]


def test_little_trust_is_the_reason_where_there_is_no_other_candidate():
    found = advice(ranked("bold", (50, 90), 50, "low"))
    assert (found.id, found.beats_log) == ("clone", False)
    assert "no known value: it strays" in found.reasons[1]


def test_a_clone_without_noise_stands_in_unless_it_is_worse():
    ruined, fine = ranked("ruined", (-9, -5)), ranked("fine", (-2, 1))
    assert advice(ruined, steady=[ruined, fine]).id == "fine"
    assert advice(ruined, steady=[ruined]).id == "clone"


def test_close_calls():
    first = ranked("first", (20, 30))
    assert close_calls([first, ranked("far", (0, 15))]) == []
    assert "above 1 of" in close_calls([first, ranked("near", (0, 25))])[0]
