"""Worlds that the selector's design had not met when they were measured."""

from types import MappingProxyType

import numpy as np

# isort: split
from worlds.world import Dice, State, World, sometimes


def _pick(scores: np.ndarray, labels: np.ndarray, state: State) -> np.ndarray:
    """The allowed label with the highest score."""
    allowed = np.column_stack([state[f"allowed_{label}"] for label in labels])
    return labels[np.where(allowed, scores, -np.inf).argmax(1)]


class CableLine(World):
    """A screw coats wire to a thickness that jumps with each order. The gauge is far downstream."""

    episodes, steps = 300, 50

    def start(self, count: int, dice: Dice) -> State:
        wall = dice.uniform(1, 2, count)
        return {
            "ordered": dice.uniform(0.8, 2.2, count),
            "gauge": wall,
            "line_speed": dice.uniform(0.8, 1.25, count),
            "_near": wall,
            "_far": wall,
            "_flow": dice.normal(1, 0.12, count),
            "_sent_near": wall,
            "_sent_far": wall,
            "_flow_seen": np.ones(count),  # from past gauges, speeds and actions alone
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        screw, count = np.ravel(action).clip(0.3, 3.5), len(action)
        sent = screw / state["line_speed"]
        gauge = state["_far"] + dice.normal(0, 0.03, count)
        surprise = (gauge / state["_sent_far"] - state["_flow_seen"]).clip(-0.4, 0.4)
        speed = 0.9 * state["line_speed"] + 0.1 + dice.normal(0, 0.04, count)
        following = {
            "ordered": sometimes(0.07, dice.uniform(0.8, 2.2, count), state["ordered"], dice),
            "gauge": gauge,
            "line_speed": speed.clip(0.6, 1.4),
            "_near": sent * state["_flow"],
            "_far": state["_near"],
            "_flow": 0.98 * state["_flow"] + 0.02 + dice.normal(0, 0.02, count),
            "_sent_near": sent,
            "_sent_far": state["_sent_near"],
            "_flow_seen": state["_flow_seen"] + 0.6 * surprise,
        }
        off = state["_far"] - state["ordered"]
        return following, 1 - 1.2 * off.clip(0) + 3 * off.clip(None, 0), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        screw = 1.12 * state["ordered"] + 0.3 * (state["ordered"] - state["gauge"])
        return (screw + dice.normal(0, 0.2, len(screw))).clip(0.3, 3.5)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        wall = 0.95 * state["ordered"] + 0.11
        return (wall * state["line_speed"] / state["_flow_seen"]).clip(0.3, 3.5)


class Dredger(World):
    """A cutter feeds sand into a pumped pipe. A little thicker than the log's slurry, it plugs."""

    episodes, steps = 350, 40

    def start(self, count: int, dice: Dice) -> State:
        return {
            "density": dice.uniform(0.1, 0.25, count),
            "velocity": dice.uniform(3, 4, count),
            "looseness": dice.uniform(0.7, 1.3, count),
            "pipe_length": dice.uniform(0.7, 1.5, count),
        }

    def _velocity(self, state: State, pump: np.ndarray) -> np.ndarray:
        drag = 1 + 1.2 * state["density"] * state["pipe_length"]
        return 0.5 * state["velocity"] + 0.5 * (1.5 + 4.5 * pump) / drag

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (cutter, pump) = len(action), action.clip(0, [2.5, 1]).T
        velocity = self._velocity(state, pump)
        sand = cutter * state["looseness"] * dice.uniform(0.92, 1.08, count)
        density = 0.6 * state["density"] + 0.4 * sand / velocity
        looseness = 0.88 * state["looseness"] + 0.12 + dice.normal(0, 0.07, count)
        following = {
            "density": density,
            "velocity": velocity,
            "looseness": looseness.clip(0.5, 1.5),
        }
        profit = 3 * density * velocity - 2 * state["pipe_length"] * pump**3 - 0.45 * cutter**2
        plugged = density > 0.41
        return state | following, np.where(plugged, -25, profit), plugged

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.c_[1.05 + 1.5 * (0.25 - state["density"]), 0.5 + 0.15 * state["pipe_length"]]
        cutter, pump = (usual + dice.normal(0, [0.28, 0.13], usual.shape)).clip(0, [2.5, 1]).T
        return np.c_[np.minimum(cutter, self._cutter(0.375, state, pump)).clip(0), pump]

    def _cutter(self, density: float, state: State, pump: np.ndarray) -> np.ndarray:
        """The cutter speed that brings the slurry to this density."""
        sand = (density - 0.6 * state["density"]) / 0.4 * self._velocity(state, pump)
        return sand / state["looseness"]

    def best(self, state: State, dice: Dice) -> np.ndarray:
        pump = (0.663 - 0.286 * state["pipe_length"] + 0.224 * state["looseness"]).clip(0, 1)
        cutter = np.minimum(self._cutter(0.393, state, pump), 1.6 * state["looseness"])
        return np.c_[cutter.clip(0, 2.5), pump]


class RoadTunnel(World):
    """Fans at both portals clear a tunnel's fumes without end. Queues make the exhaust spike."""

    episodes, steps = 250, 60
    options = MappingProxyType({"ends": "continuing"})

    def start(self, count: int, dice: Dice) -> State:
        return {
            "exhaust": dice.uniform(0.7, 1.5, count),
            "wind": dice.normal(0, 0.6, count),
            "fumes_east": dice.uniform(1, 3, count),
            "fumes_west": dice.uniform(1, 3, count),
            "motor_heat": dice.uniform(0.3, 1.2, count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, fans = len(action), action.clip(0, 2)
        fumes = np.c_[state["fumes_east"], state["fumes_west"]]
        eastward = 0.5 + 0.35 * np.tanh(state["wind"])
        fumes = 0.85 * fumes + 0.15 * fumes[:, ::-1]
        fumes += 1.4 * state["exhaust"][:, None] * np.c_[eastward, 1 - eastward]
        vigour = 1 / (1 + 0.5 * (state["motor_heat"] - 1.2).clip(0))
        fumes *= np.exp(-0.08 - 0.45 * vigour[:, None] * fans + dice.normal(0, 0.04, fans.shape))
        queue = (dice.random(count) < 0.035) * dice.uniform(2, 7, count)
        following = {
            "exhaust": (0.65 * state["exhaust"] + 0.35) * dice.lognormal(0, 0.08, count) + queue,
            "wind": 0.92 * state["wind"] + dice.normal(0, 0.28, count),
            "fumes_east": fumes[:, 0],
            "fumes_west": fumes[:, 1],
            "motor_heat": 0.85 * state["motor_heat"] + 0.1 * (fans**2).sum(1),
        }
        cost = 0.6 * fans**2 + 0.1 * fumes + 1.2 * (fumes - 3).clip(0)
        return following, -cost.sum(1), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = 0.7 + 0.06 * (state["fumes_east"] + state["fumes_west"])
        return (usual[:, None] + dice.normal(0, 0.3, (len(usual), 2))).clip(0, 2)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        eastward = 0.5 + 0.35 * np.tanh(state["wind"])
        coming = state["exhaust"][:, None] * np.c_[eastward, 1 - eastward]
        load = np.c_[state["fumes_east"], state["fumes_west"]] + 1.24 * coming
        fans = 0.141 * load + 0.269 * (load - 3.63).clip(0)
        return np.minimum(fans, 2.04 - 0.443 * state["motor_heat"][:, None]).clip(0, 2)


class Saleroom(World):
    """An auctioneer sets each lot's reserve. Now and then, rivals bid far above the estimate."""

    episodes, steps, scored = 12000, 1, 100000
    options = MappingProxyType({"ends": "each_row"})
    departments = np.array(["books", "furniture", "jewels", "paintings"])

    def start(self, count: int, dice: Dice) -> State:
        return {
            "department": dice.choice(self.departments, count),
            "estimate": dice.lognormal(0, 0.6, count),
            "viewers": 1 + dice.poisson(dice.gamma(3, 1.5, count)),
            "condition": dice.uniform(0, 1, count),
            "lot_number": dice.integers(1, 400, count),
        }

    def _of(self, state: State, *values: float) -> np.ndarray:
        return (state["department"][:, None] == self.departments) @ np.array(values)

    def _worth(self, state: State) -> np.ndarray:
        """A usual bid, as a share of the estimate."""
        return self._of(state, 0.75, 0.55, 1.15, 0.95) * (0.65 + 0.7 * state["condition"])

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        reserve, count = np.ravel(action).clip(0.1, 2), len(action)
        spread = self._of(state, 0.25, 0.2, 0.15, 0.35)[:, None]
        bids = self._worth(state)[:, None] * np.exp(spread * dice.normal(size=(count, 4)))
        present = dice.random((count, 4)) < (state["viewers"] / (state["viewers"] + 9))[:, None]
        second, first = np.sort(bids * present)[:, -2:].T
        frenzy = 1 + (dice.random(count) < 0.12) * 2.5 * dice.pareto(2.3, count)
        hammer = np.maximum(reserve, second * frenzy)
        return state, state["estimate"] * np.where(first >= reserve, hammer, 0.15), True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = 0.65 + 0.2 * state["condition"]
        return (usual + dice.normal(0, 0.25, len(usual))).clip(0.1, 2)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        share = self._of(state, 0.788, 0.83, 0.808, 0.8)
        return (share * self._worth(state)).clip(0.1, 2)


class SalmonPen(World):
    """Salmon grow until harvest while lice, counted only roughly, breed. Rarely, the pen dies."""

    episodes, steps, scored = 600, 36, 6000
    labels = np.array(["feed", "ration", "bathe", "harvest"])

    def start(self, count: int, dice: Dice) -> State:
        lice = dice.lognormal(-1, 0.5, count)
        counted = lice * dice.lognormal(0, 0.6, count)
        return {
            "week": np.zeros(count, int),
            "weight": dice.uniform(1.5, 2.5, count),
            "sea_warmth": dice.uniform(8, 14, count),
            "lice_counted": counted,
            "price": dice.uniform(5, 7, count),
            "_lice": lice,
            "_lice_seen": np.exp(-0.6) * counted**0.4,  # from past counts and actions alone
        }

    def _bred(self, lice: np.ndarray, state: State, action: np.ndarray) -> np.ndarray:
        grown = lice * np.exp(0.018 * state["sea_warmth"] * (1 - lice / 8)) + 0.03
        return np.where(action == "bathe", 0.2, 1) * grown

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, fed, bathed = len(action), action == "feed", action == "bathe"
        meal = fed + 0.45 * (action == "ration")
        lice = self._bred(state["_lice"], state, action) * dice.lognormal(0, 0.15, count)
        counted = lice * dice.lognormal(0, 0.6, count)
        growth = 0.024 * state["sea_warmth"] * (1 - state["weight"] / 9) / (1 + 0.25 * lice)
        risk = 0.001 + 0.003 * state["_lice"] ** 2
        risk += (0.006 * fed + 0.015 * bathed) * (state["sea_warmth"] - 13).clip(0)
        sold = (action == "harvest") | (state["week"] == self.steps - 1)
        dead = (dice.random(count) < risk) & ~sold
        following = {
            "week": state["week"] + 1,
            "weight": state["weight"] + growth * meal**0.7,
            "sea_warmth": 0.92 * state["sea_warmth"] + 0.92 + dice.normal(0, 0.7, count),
            "lice_counted": counted,
            "price": 0.85 * state["price"] + 0.9 + dice.normal(0, 0.35, count),
            "_lice": lice,
            "_lice_seen": self._bred(state["_lice_seen"], state, action) ** 0.75 * counted**0.25,
        }
        upkeep = -0.05 - 0.25 * meal - 0.7 * bathed
        reward = np.select([sold, dead], [state["weight"] * state["price"], -30], upkeep)
        return following, reward, sold | dead

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        count = len(state["week"])
        usual = np.where(state["lice_counted"] > 2.5, "bathe", "feed")
        usual = sometimes(0.25, dice.choice(self.labels[:3], count, p=[0.2, 0.6, 0.2]), usual, dice)
        ready = dice.random(count) < np.where(state["weight"] > 4.3, 0.2, 0.01)
        return np.where(ready, "harvest", usual)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        heat = (state["sea_warmth"] - 13).clip(0)
        wanted = 6.67 + 0.656 * (5 - state["weight"]) - 0.286 * heat
        wanted -= 0.00556 * (state["week"] - 28).clip(0) + 0.261 * state["_lice_seen"]
        lousy = state["_lice_seen"] > 0.483 + 0.52 * heat
        return np.select(
            [state["price"] > wanted, lousy, heat > 0.659], ["harvest", "bathe", "ration"], "feed"
        )


class TradeIns(World):
    """Each traded-in phone is shredded, stripped, resold or mended, as parts and locks allow."""

    episodes, steps, scored = 8000, 1, 40000
    options = MappingProxyType({"ends": "each_row"})
    labels = np.array(["shred", "strip", "resell", "mend", "export"])
    makes = np.array(["budget", "middle", "premium"])
    faults = np.array(["none", "screen", "battery", "water", "board"])

    def start(self, count: int, dice: Dice) -> State:
        unlocked = dice.random(count) < 0.85
        return {
            "make": dice.choice(self.makes, count, p=[0.4, 0.35, 0.25]),
            "fault": dice.choice(self.faults, count, p=[0.25, 0.3, 0.2, 0.15, 0.1]),
            "age": dice.uniform(0.5, 5, count),
            "scuffs": dice.beta(2, 3, count),
            "backlog": dice.integers(0, 30, count),
            "allowed_shred": np.ones(count, bool),
            "allowed_strip": dice.random(count) < 0.9,
            "allowed_resell": unlocked,
            "allowed_mend": unlocked & (dice.random(count) < 0.7),
            "allowed_export": dice.random(count) < 0.45,
        }

    def _prospects(self, state: State) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each label: the takings if it comes off, the chance of that, and the outlay."""
        fault, one = state["fault"][:, None] == self.faults, np.ones(len(state["age"]))
        new = (state["make"][:, None] == self.makes) @ np.array([12, 26, 55])
        value = new * np.exp(-0.3 * state["age"])
        as_it_is = value * (fault @ [1, 0.4, 0.65, 0.45, 0.15]) * (1 - 0.7 * state["scuffs"])
        parts = np.sqrt(new * value) * (fault @ [0.3, 0.18, 0.27, 0.12, 0.24])
        mended = value * (1 - 0.2 * state["scuffs"])
        takings = np.c_[0.8 * one, parts, as_it_is, mended, 2.5 + 0.25 * value]
        kept, cured = fault @ [0.95, 0.9, 0.85, 0.4, 0.8], fault @ [0.97, 0.92, 0.95, 0.35, 0.55]
        chance = np.c_[one, 0.9 * one, kept, cured, fault @ [0.9, 0.9, 0.9, 0.4, 0.3]]
        bench = fault @ [1.5, 4.5, 2, 4, 6] + 0.15 * state["backlog"]
        return takings, chance, np.c_[0 * one, 1 + 0.05 * state["backlog"], one, bench, 1.2 * one]

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (takings, chance, outlay) = len(action), self._prospects(state)
        luck = (dice.random((count, 1)) < chance) * dice.lognormal(-0.08, 0.4, (count, 1))
        allowed = np.column_stack([state[f"allowed_{label}"] for label in self.labels])
        profit = np.where(allowed, takings * luck - outlay, -2)
        return state, (profit * (action[:, None] == self.labels)).sum(1), True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        sound, old = state["fault"] == "none", state["age"] > 3.5
        liking = np.c_[2 * old, 0.7 + 0 * old, 3 * sound, 2.2 * (~sound & ~old), 0.5 + old]
        return _pick(liking + dice.gumbel(size=liking.shape), self.labels, state)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        takings, chance, outlay = self._prospects(state)
        return _pick(takings * chance - outlay, self.labels, state)


class Bakehouse(World):
    """Trays of loaves take two hours to reach the shelf and soon go stale. Few days are on file."""

    episodes, steps, scored = 143, 14, 5000
    trade = np.array([0, 2, 9, 11, 6, 5, 10, 12, 6, 4, 5, 9, 7, 3, 0, 0, 0, 0])

    def start(self, count: int, dice: Dice) -> State:
        return {
            "hour": np.zeros(count, int),
            "footfall": dice.uniform(0.6, 1.5, count),
            "shelf": dice.uniform(0, 5, count),
            "proving": np.zeros(count),
            "baking": np.zeros(count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        trays, count = np.ravel(action).astype(int), len(action)
        asked = self.trade[state["hour"]] * state["footfall"] * dice.lognormal(0, 0.22, count)
        sold = np.minimum(asked, state["shelf"])
        following = {
            "hour": state["hour"] + 1,
            "footfall": state["footfall"] * dice.lognormal(0, 0.04, count),
            "shelf": 0.75 * (state["shelf"] - sold) + state["baking"],
            "proving": 4.0 * trays,
            "baking": state["proving"],
        }
        closed = state["hour"] == self.steps - 1
        return following, sold - 1.5 * trays - 1.2 * (trays > 0), closed

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.select(
            [state["hour"] > 11, state["shelf"] < 6, state["shelf"] < 14], [0, 3, 2], 1
        )
        return sometimes(0.35, dice.integers(0, 5, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        asked = [self.trade[state["hour"] + ahead] * state["footfall"] for ahead in range(5)]
        left = state["shelf"]
        for due, arriving in zip(asked, (state["baking"], state["proving"], 0), strict=False):
            left = 0.75 * (left - 1.05 * due).clip(0) + arriving
        trays = (1.49 * asked[3] + 0.0317 * asked[4] - left) / 4
        return np.where(trays > 1.14, trays.round().clip(0, 4), 0).astype(int)


class Cabbie(World):
    """An electric taxi takes or declines fares without end. Chargers are not always free."""

    episodes, steps = 400, 60
    options = MappingProxyType({"ends": "continuing"})
    labels = np.array(["take", "wait", "return", "charge"])
    districts = np.array(["centre", "airport", "suburb", "villages"])
    miles = np.array([[1, 4, 2, 5], [4, 1, 3, 6], [2, 3, 1, 3], [5, 6, 3, 2]])
    hails = np.array([0.9, 0.7, 0.4, 0.12])

    def _offered(self, place: np.ndarray, charge: np.ndarray, dice: Dice) -> State:
        count = len(place)
        goal = dice.choice(4, count, p=[0.35, 0.15, 0.3, 0.2])
        miles, hailed = self.miles[place, goal], dice.random(count) < self.hails[place]
        return {
            "district": self.districts[place],
            "bound_for": np.where(hailed, self.districts[goal], "nowhere"),
            "fare": hailed * (1.5 + 0.9 * miles) * dice.lognormal(0, 0.45, count),
            "charge": charge,
            "allowed_take": hailed & (charge >= 3 * miles),
            "allowed_wait": np.ones(count, bool),
            "allowed_return": place > 0,
            "allowed_charge": dice.random(count) < np.array([0.45, 0.9, 0.25, 0])[place],
        }

    def _index(self, names: np.ndarray) -> np.ndarray:
        return (names[:, None] == self.districts).argmax(1)

    def start(self, count: int, dice: Dice) -> State:
        return self._offered(dice.integers(0, 4, count), dice.uniform(20, 100, count), dice)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        take, back, plug = (
            (action == label) & state[f"allowed_{label}"] for label in ("take", "return", "charge")
        )
        place = self._index(state["district"])
        goal = np.select([take, back], [self._index(state["bound_for"]), 0], place)
        miles = self.miles[place, goal] * (take | back)
        gained = plug * 0.6 * (100 - state["charge"])
        charge = state["charge"] + gained - 3 * miles - 0.5
        towed = back & (charge < 0)
        reward = take * state["fare"] - 0.35 * miles - 0.02 * gained - 0.5 * plug - 15 * towed
        return self._offered(goal, charge.clip(0), dice), reward, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        one = np.ones(len(state["fare"]))
        liking = np.c_[3 * one, one, 0 * one, 5 - 0.1 * state["charge"]]
        return _pick(liking + dice.gumbel(size=liking.shape), self.labels, state)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        place, goal = self._index(state["district"]), self._index(state["bound_for"])
        remoteness, home = np.array([0, 0.123, 1.87, 3.87]), self.miles[place, 0]

        def worth(where: np.ndarray, charge: np.ndarray) -> np.ndarray:
            stranded = 13.8 * (charge < 3 * self.miles[where, 0] + 0.5) * (where == 3)
            return -4.41 * np.exp(-charge / 30) + 0.0328 * charge - remoteness[where] - stranded

        charge, miles = state["charge"] - 0.5, self.miles[place, goal]
        gained = 0.6 * (100 - state["charge"])
        scores = np.c_[
            state["fare"] - 0.35 * miles + worth(goal, charge - 3 * miles),
            worth(place, charge),
            worth(0 * place, charge - 3 * home) - 0.35 * home - 10 * (charge < 3 * home),
            worth(place, charge + gained) - 0.02 * gained - 0.5,
        ]
        return _pick(scores, self.labels, state)


WORLDS = (CableLine, Dredger, RoadTunnel, Saleroom, SalmonPen, TradeIns, Bakehouse, Cabbie)
