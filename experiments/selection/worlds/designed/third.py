"""Worlds on which the selector and the portfolio were designed."""

from types import MappingProxyType

import numpy as np

from worlds.world import Dice, State, World, sometimes


class Carriers(World):
    """Calls go by one of four carriers, each watched by eleven noisy probes. Switching costs."""

    episodes, steps = 300, 50
    labels = np.array(["amber", "birch", "cedar", "delta"])
    fees = np.c_[[0.9, 0.6, 0.4, 0.2]]
    gains = np.array([1, 0.8, 0, 1.2, 0, 0.6, 0, 1, 0, 0.4, 0])  # five probes show nothing

    def start(self, count: int, dice: Dice) -> State:
        return self._probed(dice.normal(size=(4, count)), dice.choice(self.labels, count), dice)

    def _probed(self, jams: np.ndarray, route: np.ndarray, dice: Dice) -> State:
        state = {"route": route, "calls": dice.uniform(0.5, 2, len(route))}
        for name, jam in zip(self.labels, jams, strict=True):
            probes = np.outer(self.gains, jam) + dice.normal(0, 0.8, (11, len(jam)))
            state |= {f"{name}{index}": each for index, each in enumerate(probes)}
            state[f"_{name}"] = jam
        return state

    def _cost(self, jams: np.ndarray, state: State) -> np.ndarray:
        return state["calls"] * (self.fees + np.logaddexp(0, 2 * jams))

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        used = self.labels[:, None] == action
        jams = np.array([state[f"_{name}"] for name in self.labels])
        cost = (self._cost(jams, state) * used).sum(0) + 0.6 * (action != state["route"])
        jams = 0.88 * jams + 0.12 * (used - 0.25) + dice.normal(0, 0.45, jams.shape)
        return self._probed(jams, action, dice), -cost, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        pings = np.array([state[f"{name}0"] for name in self.labels])
        poor = (pings * (self.labels[:, None] == state["route"])).sum(0) > 1.2
        usual = np.where(poor, self.labels[pings.argmin(0)], state["route"])
        return sometimes(0.25, dice.choice(self.labels, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        probes = np.array([[state[f"{name}{at}"] for at in range(11)] for name in self.labels])
        jams = self.gains @ probes / (self.gains @ self.gains + 0.64)
        cost = self._cost(jams, state) + 0.45 * (self.labels[:, None] != state["route"])
        return self.labels[cost.argmin(0)]


class Checkout(World):
    """One check a payment, of those that are on hand. Fraud is rare and sums are heavy-tailed."""

    episodes, steps, scored = 20_000, 1, 400_000
    options = MappingProxyType({"ends": "each_row"})
    labels = np.array(["accept", "code", "review", "refuse"])
    kept, missed, fees = np.c_[[1, 0.8, 0.97, 0]], np.c_[[1, 0.3, 0.05, 0]], np.c_[[0, 0.1, 5, 0]]

    def start(self, count: int, dice: Dice) -> State:
        return {
            "amount": dice.lognormal(3.8, 1, count).round(2),
            "goods": dice.choice(["food", "clothes", "phones", "vouchers"], count),
            "device": dice.choice(["known", "new"], count, p=[0.7, 0.3]),
            "score": dice.normal(size=count),
            "allowed_accept": np.ones(count, bool),
            "allowed_code": dice.random(count) < 0.75,
            "allowed_review": dice.random(count) < 0.5,
            "allowed_refuse": np.ones(count, bool),
        }

    def _risk(self, state: State) -> np.ndarray:
        resold = np.isin(state["goods"], ["phones", "vouchers"])
        odds = np.exp(-6.2 + state["score"] + 1.8 * resold + 1.8 * (state["device"] == "new"))
        return odds / (1 + odds)

    def _worth(self, fraud: np.ndarray, state: State) -> np.ndarray:
        honest = 0.1 * state["amount"] * self.kept
        stolen = (1.5 * state["amount"] + 30) * self.missed
        return (1 - fraud) * honest - fraud * stolen - self.fees

    def _masks(self, state: State) -> np.ndarray:
        return np.array([state[f"allowed_{each}"] for each in self.labels])

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        fraud = dice.random(len(action)) < self._risk(state)
        taken = (self.labels[:, None] == action) & self._masks(state)
        return state, (self._worth(fraud, state) * taken).sum(0), True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        liking = np.outer([5, 2, 1, 0.4], np.ones(len(state["score"])))
        liking[1:] *= np.exp(0.4 * state["score"]) * np.where(state["amount"] > 100, 2, 1)
        drawn = np.log(liking) + dice.gumbel(size=liking.shape)
        return self.labels[np.where(self._masks(state), drawn, -np.inf).argmax(0)]

    def best(self, state: State, dice: Dice) -> np.ndarray:
        worth = self._worth(self._risk(state), state)
        return self.labels[np.where(self._masks(state), worth, -np.inf).argmax(0)]


class Helpdesk(World):
    """A ticket has one of three unseen causes. Clues add up, and only the right fix closes it."""

    episodes, steps, scored = 2500, 20, 40_000
    labels = np.array(["reset", "patch", "swap", "ask"])
    costs, cures = np.array([3, 5, 9, 0.3]), 0.85
    signs = np.array([[-0.7, -0.4], [0.7, -0.4], [0, 0.8]])  # mean lag and errors, by cause

    def start(self, count: int, dice: Dice) -> State:
        ticket = {
            "_cause": dice.integers(0, 3, count),
            "plan": dice.choice(["basic", "premium"], count),
            "tried": np.full(count, "nothing"),
        }
        return ticket | self._clue(ticket["_cause"], np.ones((3, count)), dice)

    def _clue(self, cause: np.ndarray, prior: np.ndarray, dice: Dice) -> State:
        clue = self.signs[cause] + dice.normal(size=(len(cause), 2))
        weight = prior * np.exp(-0.5 * ((clue - self.signs[:, None]) ** 2).sum(2))
        belief = {f"_belief{index}": each for index, each in enumerate(weight / weight.sum(0))}
        return {"lag": clue[:, 0], "errors": clue[:, 1]} | belief

    def _belief(self, state: State) -> np.ndarray:
        return np.array([state[f"_belief{index}"] for index in range(3)])

    def _waiting(self, state: State) -> np.ndarray:
        return np.where(state["plan"] == "premium", 1, 0.2)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        fix = (action[:, None] == self.labels).argmax(1)
        closed = (dice.random(len(fix)) < self.cures) & (fix == state["_cause"])
        prior = self._belief(state) * (1 - self.cures * (np.c_[[0, 1, 2]] == fix))
        following = state | {"tried": action} | self._clue(state["_cause"], prior, dice)
        return following, 10 * closed - self.costs[fix] - self._waiting(state), closed

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.select([state["errors"] > 0.8, state["lag"] > 0.2], ["swap", "patch"], "reset")
        usual = sometimes(0.35, "ask", usual, dice)
        return sometimes(0.3, dice.choice(self.labels, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        waste = self.costs[:3, None] * (1 / self._belief(state).clip(1e-9) - 1)
        sure = waste.min(0) < 1.2 + 2.2 * self._waiting(state)
        return np.where(sure, self.labels[waste.argmin(0)], "ask")


class Renderfarm(World):
    """Rented machines start three steps after the order. Jobs come in bursts that fade."""

    episodes, steps, scored = 40, 400, 1600
    options = MappingProxyType({"ends": "continuing"})
    labels = np.array(["release", "keep", "rent", "rent_three"])
    changes = np.array([-1, 0, 1, 3])

    def start(self, count: int, dice: Dice) -> State:
        ordered = {f"_ordered{age}": np.zeros(count, int) for age in range(3)}
        usual = dice.uniform(3, 6, count)
        jobs = {"contracted": usual, "jobs": usual, "backlog": np.zeros(count)}
        return {"machines": dice.integers(5, 10, count)} | jobs | ordered

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, change = len(action), self.changes[(action[:, None] == self.labels).argmax(1)]
        machines = (state["machines"] + state["_ordered2"] + change.clip(max=0)).clip(1, 24)
        left = (state["backlog"] + state["jobs"] - machines).clip(0)
        burst = (dice.random(count) < 0.02) * dice.uniform(4, 10, count)
        jobs = 0.9 * state["jobs"] + 0.1 * state["contracted"] + dice.normal(0, 0.25, count)
        following = {
            "machines": machines,
            "jobs": (jobs + burst).clip(0),
            "backlog": left.clip(max=40),
            "_ordered0": change.clip(0),
            "_ordered1": state["_ordered0"],
            "_ordered2": state["_ordered1"],
        }
        return state | following, -0.5 * machines - 0.2 * left - 0.2 * change.clip(0), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        idle = state["machines"] > state["jobs"] + 2
        behind = (state["backlog"] > 4) & (state["machines"] < state["jobs"] + 4)
        usual = np.select([behind, idle], ["rent", "release"], "keep")
        other = dice.choice(self.labels, len(usual), p=[0.4, 0.2, 0.25, 0.15])
        return sometimes(0.25, other, usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        coming = state["machines"] + sum(state[f"_ordered{age}"] for age in range(3))
        short = 0.85 * state["jobs"] + 0.15 * state["contracted"] + 0.1 * state["backlog"] - coming
        return self.labels[np.digitize(short, [-1.2, 0.1, 1.6])]


class Rotation(World):
    """2,000 rows of sowing. Wheat pays most, but it drains the soil and breeds blight."""

    episodes, steps, scored = 125, 16, 10_000
    labels = np.array(["wheat", "beans", "clover"])

    def start(self, count: int, dice: Dice) -> State:
        return {
            "nitrogen": dice.uniform(0.2, 0.9, count),
            "blight": dice.uniform(0, 0.5, count),
            "wheat_price": dice.lognormal(0, 0.3, count),
            "soil": dice.choice(["clay", "sand"], count),
        }

    def _crops(self, state: State) -> np.ndarray:
        wheat = 14 * state["wheat_price"] * state["nitrogen"] * (1 - state["blight"])
        return np.array([wheat, np.where(state["soil"] == "clay", 3, 1.5), 0 * wheat])

    def _soil(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        nitrogen = np.c_[[0.7, 0.9, 0.5]] * state["nitrogen"] + np.c_[[0, 0.1, 0.5]]
        return nitrogen, np.c_[[0.8, 0.5, 0.3]] * state["blight"] + np.c_[[0.18, 0, 0]]

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, sown = len(action), self.labels[:, None] == action
        nitrogen, blight = ((each * sown).sum(0) for each in self._soil(state))
        following = {
            "nitrogen": (nitrogen + dice.normal(0, 0.03, count)).clip(0, 1),
            "blight": (blight * dice.lognormal(0, 0.15, count)).clip(0, 1),
            "wheat_price": state["wheat_price"] ** 0.4 * dice.lognormal(0, 0.27, count),
        }
        harvest = (self._crops(state) * sown).sum(0) * dice.gamma(16, 1 / 16, count)
        return state | following, harvest - 1, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.where(state["nitrogen"] > 0.3, "wheat", "beans")
        return sometimes(0.4, dice.choice(self.labels, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        nitrogen, blight = self._soil(state)
        return self.labels[(self._crops(state) + 13 * nitrogen - 6 * blight).argmax(0)]


class PaperMill(World):
    """Pulp and steam set a sheet's weight and dampness. The ordered weight jumps. Pulp lags."""

    episodes, steps = 200, 80
    grades = np.array([60, 80, 100])

    def start(self, count: int, dice: Dice) -> State:
        weight = dice.uniform(65, 95, count)
        sheet = {"weight": weight, "damp": dice.normal(7, 1, count), "_fed": weight / 20}
        return sheet | {"grade": dice.choice(self.grades, count), "fibre": dice.normal(size=count)}

    def _coming(self, state: State) -> np.ndarray:
        return 0.5 * state["weight"] + 10 * state["_fed"] + 1.5 * state["fibre"]

    def _undried(self, state: State) -> np.ndarray:
        return 0.6 * state["damp"] + 0.08 * state["weight"]

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (pulp, steam) = len(action), action.clip([2, 0], [6, 3]).T
        weight = self._coming(state) + dice.normal(0, 0.8, count)
        damp = self._undried(state) - 2.4 * steam + dice.normal(0, 0.2, count)
        following = {
            "weight": weight,
            "damp": damp.clip(0),
            "grade": sometimes(0.05, dice.choice(self.grades, count), state["grade"], dice),
            "fibre": 0.95 * state["fibre"] + dice.normal(0, 0.31, count),
            "_fed": pulp,
        }
        off = np.hypot(1, (weight - state["grade"]) / 3) + np.hypot(1, damp - 7)
        return following, 4 - off - 0.3 * steam, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.c_[2 + state["grade"] / 40, 1.5 + 0.15 * (state["damp"] - 7)]
        usual[:, 0] += 0.02 * (state["grade"] - state["weight"])
        return (usual + dice.normal(0, 0.35, usual.shape)).clip([2, 0], [6, 3])

    def best(self, state: State, dice: Dice) -> np.ndarray:
        pulp = (state["grade"] - 0.5 * self._coming(state) - 1.4 * state["fibre"]) / 10
        return np.c_[pulp, (self._undried(state) - 7.1) / 2.4].clip([2, 0], [6, 3])


class Borehole(World):
    """Thrust and spin drill faster. Just beyond the log's greatest torque, the shaft snaps."""

    episodes, steps, scored = 400, 70, 4000

    def start(self, count: int, dice: Dice) -> State:
        return {
            "metres_left": dice.uniform(40, 110, count),
            "hardness": dice.uniform(0.8, 1.6, count),
            "bit_heat": dice.uniform(0, 0.3, count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (thrust, spin) = len(action), action.clip(0, [10, 2]).T
        snapped = thrust * state["hardness"] > 7.4
        pace = thrust * np.sqrt(spin) / state["hardness"] / (1 + state["bit_heat"] ** 2)
        left = (state["metres_left"] - pace * dice.uniform(0.7, 0.9, count)).clip(0)
        following = {
            "metres_left": left,
            "hardness": 0.75 * state["hardness"] + 0.25 * dice.uniform(0.3, 2.1, count),
            "bit_heat": 0.8 * state["bit_heat"] + 0.1 * spin**2,
        }
        return following, -1 - 0.1 * spin - 150 * snapped, snapped | (left == 0)

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        noise = dice.normal(size=(2, len(state["hardness"])))
        thrust = np.minimum(4.2 + 1.4 * noise[0], 7 / state["hardness"])
        return np.c_[thrust, 1.35 + 0.35 * noise[1]].clip(0.2, [10, 2])

    def best(self, state: State, dice: Dice) -> np.ndarray:
        thrust = (7 / state["hardness"]).clip(max=8)  # nothing shows that more torque is safe
        return np.c_[thrust, np.where(state["metres_left"] < 10, 1.4, 0.9)]


class Forecourt(World):
    """A fuel station nearly always copies its rival's margin. Regulars drift to the cheaper."""

    episodes, steps = 200, 90

    def start(self, count: int, dice: Dice) -> State:
        return {
            "rival": dice.uniform(7, 13, count),
            "regulars": dice.uniform(0.7, 1.3, count),
            "passing": dice.lognormal(-0.7, 0.6, count),
        }

    def _takings(self, margin: np.ndarray, state: State) -> np.ndarray:
        over = margin - state["rival"]
        litres = state["regulars"] * np.exp(-0.03 * over)
        return margin * (litres + 2 * state["passing"] / (1 + np.exp(0.9 * over)))

    def _won(self, margin: np.ndarray, state: State) -> np.ndarray:
        return 0.2 / (1 + np.exp(0.5 * (margin - state["rival"])))

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        margin, count = np.ravel(action).clip(2, 20), len(action)
        regulars = 0.9 * state["regulars"] + self._won(margin, state)
        following = {
            "rival": 1 + 0.85 * state["rival"] + 0.05 * margin + dice.normal(0, 0.6, count),
            "regulars": regulars * dice.lognormal(0, 0.01, count),
            "passing": dice.lognormal(-0.7, 0.6, count),
        }
        return following, self._takings(margin, state) * dice.gamma(100, 0.01, count), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = state["rival"] + dice.normal(0, 0.05, len(state["rival"]))
        return sometimes(0.04, usual + dice.uniform(-3, 3, len(usual)), usual, dice).clip(2, 20)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        margins = (state["rival"] + np.linspace(-3, 3, 25)[:, None]).clip(2, 20)
        worth = self._takings(margins, state) + 70 * self._won(margins, state) + 1.2 * margins
        return np.take_along_axis(margins, worth.argmax(0)[None], 0)[0]


WORLDS = (Carriers, Checkout, Helpdesk, Renderfarm, Rotation, PaperMill, Borehole, Forecourt)
