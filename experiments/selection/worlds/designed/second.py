"""Worlds on which the selector and the portfolio were designed."""

from types import MappingProxyType

import numpy as np

from worlds.world import Dice, State, World, sometimes


class Subscribers(World):
    """A customer sours unseen and may cancel. Only several weeks of usage show it clearly."""

    episodes, steps, scored = 750, 40, 10_000

    def start(self, count: int, dice: Dice) -> State:
        fee, sour = dice.uniform(6, 14, count).round(1), dice.random(count) < 0.2
        return {"fee": fee} | self._seen(sour, np.full(count, 0.2), dice)

    def _seen(self, sour: np.ndarray, prior: np.ndarray, dice: Dice) -> State:
        usage = dice.normal(5 - sour, 1)
        weight = prior * np.exp(4.5 - usage)
        return {"usage": usage, "_sour": sour, "_belief": weight / (weight + 1 - prior)}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        mail, call = action == "mail", action == "call"
        leaving, turning = dice.random((2, len(action)))
        gone = leaving < np.where(state["_sour"], 0.1, 0.004)
        stays_sour = 0.98 - 0.1 * mail - 0.8 * call
        sour = turning < np.where(state["_sour"], stays_sour, 0.05)
        belief = 0.9 * state["_belief"] / (0.9 * state["_belief"] + 0.996 * (1 - state["_belief"]))
        seen = self._seen(sour, belief * stays_sour + (1 - belief) * 0.05, dice)
        return state | seen, state["fee"] - 2.5 * mail - 14 * call, gone

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.where(state["usage"] < 4.3, "mail", "leave")
        return sometimes(0.25, dice.choice(["leave", "mail", "call"], len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        return np.where(state["_belief"] * state["fee"] > 4.2, "call", "leave")


class Campaign(World):
    """Advertising is paid for today and sells four to six days later. Fairs raise the margin."""

    episodes, steps = 320, 50

    def start(self, count: int, dice: Dice) -> State:
        leads = {f"_leads{age}": np.zeros(count) for age in range(6)}
        calendar = {"days_to_fair": dice.integers(0, 14, count), "sales": np.zeros(count)}
        return {"rate": dice.uniform(0.6, 1.6, count), **calendar, **leads}

    def _margin(self, days_to_fair: np.ndarray) -> np.ndarray:
        return np.where(days_to_fair % 14 < 3, 5, 1.2)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        spend, days = np.ravel(action).clip(0, 8), state["days_to_fair"]
        ripe = 0.25 * state["_leads3"] + 0.5 * state["_leads4"] + 0.25 * state["_leads5"]
        sales = ripe * dice.lognormal(-0.02, 0.2, len(spend))
        leads = {f"_leads{age + 1}": state[f"_leads{age}"] for age in range(5)}
        following = {
            "rate": state["rate"] ** 0.8 * dice.lognormal(0, 0.15, len(spend)),
            "days_to_fair": (days - 1) % 14,
            "sales": sales,
            "_leads0": np.sqrt(spend / state["rate"]),
        }
        return following | leads, sales * self._margin(days) - spend, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.where(state["days_to_fair"] < 4, 2.6, 1.5)
        return (usual * dice.lognormal(-0.2, 0.7, len(usual))).clip(0, 8)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        early, middle, late = (self._margin(state["days_to_fair"] - lag) for lag in (4, 5, 6))
        worth = 0.25 * early + 0.5 * middle + 0.25 * late
        return (worth**2 / (4 * state["rate"])).clip(0, 8)


class ServerHall(World):
    """Two coolers serve 24 racks without end. Each rack reports its load and its temperature."""

    episodes, steps, scored = 50, 400, 200
    options = MappingProxyType({"ends": "continuing"})
    east = np.linspace(0.1, 0.9, 24)[:, None]  # the share of a rack's air from the second cooler

    def start(self, count: int, dice: Dice) -> State:
        sides, heat = dice.normal(size=(2, count)), dice.normal(26, 1, (24, count))
        return self._read(sides, heat, dice.normal(size=count), dice)

    def _read(self, sides: np.ndarray, heat: np.ndarray, tariff: np.ndarray, dice: Dice) -> State:
        loads = 2 + 0.6 * self._spread(sides) + dice.normal(0, 0.25, heat.shape)
        racks = {f"load{rack}": each for rack, each in enumerate(loads.clip(0))}
        racks |= {f"heat{rack}": each for rack, each in enumerate(heat)}
        return racks | {"tariff": tariff, "_west": sides[0], "_east": sides[1]}

    def _spread(self, sides: np.ndarray) -> np.ndarray:
        return (1 - self.east) * sides[0] + self.east * sides[1]

    def _racks(self, state: State, name: str) -> np.ndarray:
        return np.array([state[f"{name}{rack}"] for rack in range(24)])

    def _uncooled(self, state: State) -> np.ndarray:
        return 26 + 0.8 * (self._racks(state, "heat") - 26) + self._racks(state, "load")

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, fans = len(action), action.clip(0, 1).T
        heat = self._uncooled(state) - 4 * self._spread(fans) + dice.normal(0, 0.15, (24, count))
        power = np.exp(0.3 * state["tariff"]) * (fans**2).sum(0)
        throttled = 0.5 * (np.maximum(heat - 27, 0) ** 2).mean(0)
        sides = 0.95 * np.array([state["_west"], state["_east"]]) + dice.normal(0, 0.31, (2, count))
        tariff = 0.9 * state["tariff"] + dice.normal(0, 0.44, count)
        return self._read(sides, heat, tariff, dice), -power - throttled, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = 0.55 + 0.04 * ((state["heat11"] + state["heat12"]) / 2 - 26)
        return (usual[:, None] + dice.normal(0, 0.15, (len(usual), 2))).clip(0, 1)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        excess = self._uncooled(state) - 26.6 - 0.1 * state["tariff"]
        fans = np.linalg.pinv(4 * np.c_[1 - self.east, self.east]) @ excess
        return (0.8 * fans + 0.2 * fans.mean(0)).T.clip(0, 1)


class Wellfield(World):
    """Water sells at a drifting price. Just below the log's lowest level, salt ruins the well."""

    episodes, steps = 250, 60

    def start(self, count: int, dice: Dice) -> State:
        return {
            "depth": dice.uniform(14, 28, count),
            "price": dice.lognormal(0, 0.4, count),
            "rain": dice.uniform(0, 1, count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        drawn = np.ravel(action).clip(0, 3)
        depth = state["depth"] + drawn - state["rain"] - 0.015 * state["depth"]
        following = {
            "depth": (depth + dice.uniform(-0.1, 0.1, len(drawn))).clip(0),
            "price": state["price"] ** 0.6 * dice.lognormal(0, 0.32, len(drawn)),
            "rain": 0.5 * state["rain"] + dice.uniform(0, 0.5, len(drawn)),
        }
        salted = following["depth"] > 30.4
        return following, drawn * state["price"] - 0.06 * drawn**2 - 80 * salted, salted

    def _within_permit(self, wanted: np.ndarray, state: State) -> np.ndarray:
        return np.minimum(wanted, 30 - 0.985 * state["depth"] + state["rain"]).clip(0, 3)

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = 1.1 - 0.6 * (state["rain"] - 0.5) - 0.05 * (state["depth"] - 24)
        return self._within_permit(usual + dice.normal(0, 0.7, len(usual)), state)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        wanted = 5 * (state["price"] - 0.95) + 0.25 * (27 - state["depth"])
        return self._within_permit(wanted, state)  # nothing shows that deeper is safe


class Plating(World):
    """An additive that does nothing is dosed most when the bath is good. Gains are heavy-tailed."""

    episodes, steps = 240, 30

    def start(self, count: int, dice: Dice) -> State:
        return {
            "purity": dice.normal(size=count),
            "acidity": dice.normal(size=count),
            "current": dice.uniform(1, 3, count),
            "metal": dice.choice(["zinc", "nickel", "chrome"], count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, fresh = len(action), self.start(len(action), dice)
        worth = (1 + (state["metal"] == "chrome")) * state["current"]
        mean = worth * (1 + np.tanh(state["purity"])) - 0.5 * state["acidity"] ** 2
        following = {
            "purity": 0.95 * state["purity"] + 0.31 * fresh["purity"],
            "acidity": 0.6 * state["acidity"] + 0.8 * fresh["acidity"],
            "current": fresh["current"],
        }
        return state | following, mean + 1.5 * dice.standard_t(2.2, count), False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = 20 + 6 * np.tanh(state["purity"]) + 2 * state["current"]
        return (usual + dice.normal(0, 3, len(usual))).clip(0, 50)

    best = rule


class Tenders(World):
    """One bid a job. A higher markup wins less often, and the sizes of jobs are heavy-tailed."""

    episodes, steps, scored = 12_000, 1, 200_000
    options = MappingProxyType({"ends": "each_row"})

    def start(self, count: int, dice: Dice) -> State:
        return {
            "client": dice.choice(["public", "trade", "private"], count),
            "rivals": dice.integers(1, 7, count),
            "urgency": dice.uniform(0, 1, count),
            "estimate": dice.lognormal(2, 0.5, count),
            "distance": dice.uniform(0, 100, count),
        }

    def _chance(self, markup: np.ndarray, state: State) -> np.ndarray:
        hurry = np.where(state["client"] == "public", 0, 0.35) * state["urgency"]
        going = 0.12 + 0.3 / state["rivals"] + hurry - 0.06 * (state["client"] == "trade")
        return 1 / (1 + np.exp((markup - going) / 0.05))

    def _margin(self, markup: np.ndarray, state: State) -> np.ndarray:
        return state["estimate"] * (markup - 0.001 * state["distance"])

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        markup = np.ravel(action).clip(0, 0.8)
        won = dice.random(len(markup)) < self._chance(markup, state)
        extras = 0.6 + 0.5 * dice.pareto(2.3, len(markup))
        return state, won * self._margin(markup, state) * extras, True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = 0.24 + 0.001 * state["distance"] + 0.05 * (state["client"] == "private")
        return (usual + dice.normal(0, 0.11, len(usual))).clip(0, 0.8)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        grid = np.linspace(0, 0.8, 41)[:, None]
        return grid[(self._chance(grid, state) * self._margin(grid, state)).argmax(0), 0]


class Freighter(World):
    """A ship picks each leg from those that are open. In rough seas, a rare wreck costs dearly."""

    episodes, steps, scored = 1500, 40, 40_000
    seas = np.array(["calm", "choppy", "stormy"])
    labels = np.array(["anchor", "coast", "open", "canal"])

    def start(self, count: int, dice: Dice) -> State:
        voyage = {
            "miles": dice.uniform(6, 20, count),
            "cargo": dice.choice(["ore", "grain", "fruit"], count),
        }
        return voyage | self._dawn(dice.integers(0, 3, count), dice)

    def _dawn(self, swell: np.ndarray, dice: Dice) -> State:
        return {
            "_swell": swell,
            "sea": self.seas[swell],
            "allowed_anchor": np.ones(len(swell), bool),
            "allowed_coast": dice.random(len(swell)) < 0.8,
            "allowed_open": np.ones(len(swell), bool),
            "allowed_canal": dice.random(len(swell)) < 0.35,
        }

    def _allowed(self, wanted: np.ndarray, state: State, otherwise: str) -> np.ndarray:
        allowed = np.any([(wanted == each) & state[f"allowed_{each}"] for each in self.labels], 0)
        return np.where(allowed, wanted, otherwise)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, leg = len(action), self._allowed(action, state, "anchor")
        coast, offshore, canal = (leg == each for each in self.labels[1:])
        risk = np.array([0, 0.001, 0.03])[state["_swell"]] * (offshore + 0.05 * coast)
        wrecked = dice.random(count) < risk * np.where(state["cargo"] == "ore", 2, 1)
        made = (coast + 2 * offshore + 2.5 * canal) * dice.uniform(0.8, 1.2, count)
        miles = np.maximum(state["miles"] - made, 0)
        cost = np.where(state["cargo"] == "fruit", 3, 1) + 0.5 * (coast | offshore) + 4 * canal
        swell = sometimes(0.5, dice.choice(3, count, p=[0.45, 0.35, 0.2]), state["_swell"], dice)
        following = state | {"miles": miles} | self._dawn(swell, dice)
        return following, -cost - 200 * wrecked, wrecked | (miles == 0)

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.where(state["cargo"] == "fruit", "open", "coast")
        wanted = sometimes(0.4, dice.choice(self.labels, len(usual)), usual, dice)
        return self._allowed(wanted, state, "open")

    def best(self, state: State, dice: Dice) -> np.ndarray:
        canal = (state["cargo"] == "fruit") & state["allowed_canal"]
        sheltered = self._allowed(np.where(canal, "canal", "coast"), state, "anchor")
        return np.where(state["sea"] == "stormy", sheltered, "open")


class Clearance(World):
    """2,000 rows of weekly markdowns. What is unsold after ten weeks is worth nothing."""

    episodes, steps, scored = 200, 10, 10_000
    labels = np.array(["full", "reduced", "half"])
    prices, lifts = np.array([10, 8, 5]), np.array([1, 1.7, 3.4])

    def start(self, count: int, dice: Dice) -> State:
        return {
            "weeks_left": np.full(count, self.steps),
            "units": dice.uniform(40, 160, count).round(),
            "appeal": dice.uniform(2, 9, count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        tag = (action[:, None] == self.labels).argmax(1)
        wanted = state["appeal"] * self.lifts[tag] * dice.gamma(10, 0.1, len(tag))
        sold = np.minimum(wanted.round(), state["units"])
        following = {"weeks_left": state["weeks_left"] - 1, "units": state["units"] - sold}
        return state | following, sold * self.prices[tag], False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        weeks = state["weeks_left"]
        usual = np.select([weeks > 5, weeks > 3], ["full", "reduced"], "half")
        return sometimes(0.35, dice.choice(self.labels, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        needed = state["units"] / (state["appeal"] * state["weeks_left"])
        return self.labels[np.digitize(needed, [1.25, 2.7])]


class Bottler(World):
    """One line fills three drinks and loses a shift at each change. Its planner seldom departs."""

    episodes, steps = 250, 100
    labels = np.array(["cola", "juice", "water"])
    demand, fines = np.array([[1.2], [0.6], [0.9]]), np.array([[2], [6], [0.5]])

    def start(self, count: int, dice: Dice) -> State:
        stocks = dict(zip(self.labels.tolist(), dice.uniform(2, 14, (3, count)), strict=True))
        return stocks | {"set_for": dice.choice(self.labels, count)}

    def _stocks(self, state: State) -> np.ndarray:
        return np.array([state[each] for each in self.labels])

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        changed = action != state["set_for"]
        filled = 3.6 * (self.labels[:, None] == action) * ~changed
        left = self._stocks(state) + filled - self.demand * dice.gamma(4, 0.25, filled.shape)
        cost = (self.fines * (-left).clip(0) + 0.03 * left.clip(0)).sum(0) + changed
        stocks = dict(zip(self.labels.tolist(), left.clip(0, 30), strict=True))
        return stocks | {"set_for": action}, -cost, False

    def _plan(self, state: State, enough: list[float], urgency: np.ndarray) -> np.ndarray:
        running = self.labels[:, None] == state["set_for"]
        done = (running & (self._stocks(state) > np.c_[enough])).any(0)
        following = self.labels[np.where(running, -np.inf, urgency).argmax(0)]
        return np.where(done, following, state["set_for"])

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = self._plan(state, [14, 14, 14], -self._stocks(state))
        return sometimes(0.015, dice.choice(self.labels, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        cover = self._stocks(state) / self.demand + np.c_[[0, 0, 3]]  # water can wait
        return self._plan(state, [10, 7, 6], -cover)


WORLDS = (
    Subscribers,
    Campaign,
    ServerHall,
    Wellfield,
    Plating,
    Tenders,
    Freighter,
    Clearance,
    Bottler,
)
