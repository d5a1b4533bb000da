"""Worlds on which the selector and the portfolio were designed."""

from types import MappingProxyType

import numpy as np

from worlds.world import Dice, State, World, sometimes


class Tank(World):
    """A level follows a set-point that jumps. The pump's rule is sluggish and noisy."""

    episodes, steps = 300, 60

    def start(self, count: int, dice: Dice) -> State:
        return {"level": dice.uniform(2, 8, count), "target": dice.uniform(3, 7, count)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, level = len(action), state["level"]
        flow = np.ravel(action).clip(0, 2) - 0.4 * np.sqrt(level)
        level = (level + flow + dice.normal(0, 0.05, count)).clip(0, 12)
        target = sometimes(0.04, dice.uniform(3, 7, count), state["target"], dice)
        return {"level": level, "target": target}, -abs(level - state["target"]), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        error = state["target"] - state["level"]
        return (0.8 + 0.15 * error + dice.normal(0, 0.3, len(error))).clip(0, 2)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return (state["target"] - state["level"] + 0.4 * np.sqrt(state["level"])).clip(0, 2)


class Battery(World):
    """It trades against a price that no action moves, and that spikes now and then."""

    episodes, steps = 400, 48

    def start(self, count: int, dice: Dice) -> State:
        return self._at(np.zeros(count, int), dice.integers(0, 3, count), dice)

    def _at(self, hour: np.ndarray, stored: np.ndarray, dice: Dice) -> State:
        price = 30 - 10 * np.cos(hour * np.pi / 12) + dice.normal(0, 3, len(hour))
        spike = (dice.random(len(hour)) < 0.03) * dice.uniform(60, 150, len(hour))
        return {"hour": hour, "stored": stored, "price": price + spike}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        stored = (state["stored"] + (action == "buy") - (action == "sell")).clip(0, 5)
        bought = stored - state["stored"]
        following = self._at((state["hour"] + 1) % 24, stored, dice)
        return following, -bought * state["price"] - abs(bought), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.select([state["hour"] < 4, state["hour"] > 17], ["buy", "sell"], "hold")
        return sometimes(0.4, dice.choice(["buy", "hold", "sell"], len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return np.select([state["price"] < 23, state["price"] > 39], ["buy", "sell"], "hold")


class Press(World):
    """Running it hard pays more, wears it faster, and now and then ends in a costly breakdown."""

    episodes, steps = 800, 40

    def start(self, count: int, dice: Dice) -> State:
        return {"wear": dice.uniform(0, 0.5, count), "load": dice.uniform(0.5, 1.5, count)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, pace = len(action), np.select([action == "easy", action == "hard"], [1, 1.6], 0)
        broken = dice.random(count) < 0.012 * (pace * state["wear"]) ** 3
        wear = (state["wear"] + 0.04 * pace**2 * dice.uniform(0.5, 1.5, count)) * (pace > 0)
        following = {"wear": wear.clip(0, 1.5), "load": dice.uniform(0.5, 1.5, count)}
        return following, pace * state["load"] - 0.5 * (pace == 0) - 100 * broken, broken

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        wear = state["wear"]
        usual = np.where(wear > 0.9, "service", "easy")
        return sometimes(
            0.3, dice.choice(["easy", "hard", "hard", "service"], len(wear)), usual, dice
        )

    def best(self, state: State, dice: Dice) -> np.ndarray:
        wear, load = state["wear"], state["load"]
        return np.select([wear > 0.42 * load, wear < 0.28 * load], ["service", "hard"], "easy")


class Weather(World):
    """The actions do nothing. The reward follows two of eight drifting signals, with noise."""

    episodes, steps = 200, 25

    def start(self, count: int, dice: Dice) -> State:
        return {f"signal{index}": dice.normal(size=count) for index in range(8)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        noise = self.start(len(action), dice)
        reward = state["signal0"] + np.sin(2 * state["signal1"]) + dice.normal(size=len(action))
        return {name: 0.8 * state[name] + 0.6 * noise[name] for name in state}, reward, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.where(state["signal0"] > 0, "pray", "dance")
        return sometimes(0.6, dice.choice(["pray", "dance", "wait"], len(usual)), usual, dice)

    best = rule


class Kiln(World):
    """Hotter pays more, up to a temperature just beyond the log's, at which the batch is lost."""

    episodes, steps = 300, 40

    def start(self, count: int, dice: Dice) -> State:
        return {"heat": dice.uniform(40, 70, count), "moisture": dice.uniform(0, 1, count)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        gas = np.ravel(action).clip(0, 1)
        heat = (
            0.8 * state["heat"] + 30 * gas - 4 * state["moisture"] + dice.normal(0, 0.5, len(gas))
        )
        return state | {"heat": heat}, np.where(heat > 100, -30, heat / 50 - 0.2 * gas), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        gas = 0.55 + 0.01 * (75 - state["heat"]) + dice.normal(0, 0.2, len(state["heat"]))
        return np.minimum(gas, self._reaching(94, state)).clip(0, 1)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return self._reaching(94, state).clip(0, 1)  # nothing shows that hotter is safe

    def _reaching(self, heat: float, state: State) -> np.ndarray:
        return (heat - 0.8 * state["heat"] + 4 * state["moisture"]) / 30


class Dosing(World):
    """More pays more, up to a limit that depends on the patient, and that the rule keeps under."""

    episodes, steps = 400, 25

    def start(self, count: int, dice: Dice) -> State:
        return {"weight": dice.uniform(50, 100, count), "pulse": dice.normal(size=count)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        share, count = np.ravel(action) / state["weight"], len(action)
        relief = np.where(share > 1.05, -20, share + dice.normal(0, 0.1, count))
        return state | {"pulse": 0.5 * state["pulse"] + dice.normal(size=count)}, relief, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        return state["weight"] * dice.uniform(0.5, 1, len(state["weight"]))

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return state["weight"]


class Shower(World):
    """The tap acts three steps late, and the log does not hold what is in the pipe."""

    episodes, steps = 300, 40

    def start(self, count: int, dice: Dice) -> State:
        pipe = {f"_pipe{place}": np.zeros(count) for place in range(3)}
        return {"water": dice.uniform(30, 46, count), "draught": dice.normal(0, 0.3, count), **pipe}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        tap = np.ravel(action).clip(-2, 2)
        water = state["water"] + state["_pipe2"] + state["draught"] + dice.normal(0, 0.1, len(tap))
        pipe = {"_pipe0": tap, "_pipe1": state["_pipe0"], "_pipe2": state["_pipe1"]}
        return state | pipe | {"water": water}, -abs(water - 38), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        return (0.1 * (38 - state["water"]) + dice.normal(0, 0.6, len(state["water"]))).clip(-2, 2)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        coming = sum(state[f"_pipe{place}"] for place in range(3)) + 4 * state["draught"]
        return (38 - state["water"] - coming).clip(-2, 2)


class Offers(World):
    """One offer a visitor, not all of which are always allowed. Spending is heavy-tailed."""

    episodes, steps, scored = 20_000, 1, 200_000
    options = MappingProxyType({"ends": "each_row"})
    labels = np.array(["none", "coupon", "gift"])

    def start(self, count: int, dice: Dice) -> State:
        return {
            "segment": dice.choice(["new", "loyal", "lapsed"], count),
            "basket": dice.uniform(0, 1, count),
            "allowed_none": np.ones(count, bool),
            "allowed_coupon": np.ones(count, bool),
            "allowed_gift": dice.random(count) < 0.7,
        }

    def _means(self, state: State) -> np.ndarray:
        loyal, lapsed = (state["segment"] == each for each in ("loyal", "lapsed"))
        gift = np.where(state["allowed_gift"], 0.4 + 2 * state["basket"], 0)
        return np.c_[1 + loyal, 1.2 + lapsed - 0.5 * state["basket"], gift]

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        mean = self._means(state)[action[:, None] == self.labels]
        buys, size = dice.random(len(mean)) < 0.4, dice.lognormal(-0.4, 0.9, len(mean))
        return state, 10 * mean * buys * size, True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        drawn = dice.choice(self.labels, len(state["basket"]), p=[0.5, 0.25, 0.25])
        return np.where((drawn == "gift") & ~state["allowed_gift"], "coupon", drawn)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return self.labels[self._means(state).argmax(1)]


class Clerk(World):
    """2,000 rows of a good rule, from which a clerk departs once in fifty steps."""

    episodes, steps = 100, 20

    def start(self, count: int, dice: Dice) -> State:
        return {"queue": dice.integers(0, 6, count), "rush": dice.uniform(1, 3, count)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        desks = np.select([action == "one", action == "two"], [1, 2], 4)
        queue = np.maximum(state["queue"] - desks, 0) + dice.poisson(state["rush"])
        return state | {"queue": queue}, -0.5 * queue - desks, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.select([state["queue"] > 4, state["queue"] > 1], ["four", "two"], "one")
        return sometimes(0.02, dice.choice(["one", "two", "four"], len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return np.select([state["queue"] > 3, state["queue"] > 1], ["four", "two"], "one")


class Stores(World):
    """A year of daily orders in 60 shops. Cases of six arrive two mornings later."""

    episodes, steps, scored = 60, 364, 600
    options = MappingProxyType({"ends": "continuing"})
    kinds = np.array(["urban", "suburban", "rural"])
    days = np.array(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])
    custom = np.outer([14, 10, 5], [0.7, 0.7, 0.8, 1, 1.4, 1.7, 0.7])  # units, by kind and day

    def start(self, count: int, dice: Dice) -> State:
        kind = np.arange(count) % 3
        shelves = {"stock": np.array([30, 22, 12])[kind], "arriving": np.full(count, 6)}
        fixed = {"_kind": kind, "kind": self.kinds[kind], "capacity": np.array([90, 72, 48])[kind]}
        return fixed | shelves | self._morning(0, np.zeros(count), dice)

    def _morning(self, day: int, spell: np.ndarray, dice: Dice) -> State:
        spell = 0.8 * spell + dice.normal(0, 2, len(spell))
        return {
            "_day": np.full(len(spell), day),
            "_spell": spell,
            "weekday": np.full(len(spell), self.days[day % 7]),
            "celsius": (12 - 9 * np.cos(2 * np.pi * day / 365) + spell).round(1),
        }

    def _expected(self, state: State, ahead: int) -> np.ndarray:
        usual = self.custom[state["_kind"], (state["_day"] + ahead) % 7]
        return usual * np.exp((state["celsius"] - 12) / 50)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        cases, wanted = np.ravel(action).astype(int), dice.poisson(self._expected(state, 0))
        left = np.maximum(state["stock"] - wanted, 0)
        stock = np.minimum(left + state["arriving"], state["capacity"])
        missed, spilled = np.maximum(wanted - state["stock"], 0), left + state["arriving"] - stock
        cost = 0.15 * left + 3 * missed + 6 * (cases > 0) + 2 * spilled
        shelves = {"stock": stock, "arriving": 6 * cases * (state["weekday"] != "Sun")}
        morning = self._morning(state["_day"][0] + 1, state["_spell"], dice)
        return state | shelves | morning, -cost, False

    def _possible(self, cases: np.ndarray, state: State) -> np.ndarray:
        room = (state["capacity"] - state["stock"] - state["arriving"]) // 6
        return np.minimum(cases, room).clip(0, 6).astype(int) * (state["weekday"] != "Sun")

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        short = np.array([60, 45, 24])[state["_kind"]] - state["stock"] - state["arriving"]
        usual = self._possible((short / 6).round(), state)
        changed = self._possible(usual + dice.choice([-2, -1, 1, 2], len(usual)), state)
        return sometimes(0.1, changed, usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        days = 3 + (state["weekday"] == "Sat")
        needed = sum(self._expected(state, ahead) * (ahead < days) for ahead in range(4))
        short = needed + 0.8 * np.sqrt(needed) - state["stock"] - state["arriving"]
        return self._possible(np.ceil((short + 9 * np.sqrt(needed / 20)) / 6) * (short > 0), state)


WORLDS = (Tank, Battery, Press, Weather, Kiln, Dosing, Shower, Offers, Clerk, Stores)
