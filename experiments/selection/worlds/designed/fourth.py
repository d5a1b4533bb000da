"""More worlds on which the selector and the portfolio were designed."""

from types import MappingProxyType

import numpy as np

from worlds.world import Dice, State, World, sometimes


class Aeration(World):
    """Air and return sludge clear ammonia from sewage without end. Storms make the inflow spike."""

    episodes, steps = 150, 96
    options = MappingProxyType({"ends": "continuing"})

    def start(self, count: int, dice: Dice) -> State:
        return {
            "hour": dice.integers(0, 24, count),
            "inflow": dice.uniform(0.8, 1.3, count),
            "ammonia": dice.uniform(1, 4, count),
            "oxygen": dice.uniform(1, 2.5, count),
            "sludge": dice.uniform(2.2, 3.4, count),
        }

    def _peak(self, state: State) -> np.ndarray:
        return (state["hour"] >= 15) & (state["hour"] < 21)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (air, back) = len(action), action.clip(0, [4, 1]).T
        oxygen = 0.3 * state["oxygen"] + 3.2 * air / (1 + state["sludge"] + 0.3 * air)
        rate = 0.25 * state["sludge"] * oxygen / (1 + oxygen)
        ammonia = (state["ammonia"] + state["inflow"]) * np.exp(-rate - 0.03)
        sludge = (0.94 - 0.025 * state["inflow"]) * state["sludge"] + 0.45 * back
        storm = (dice.random(count) < 0.025) * dice.gamma(3, 0.8, count)
        usual = 1 + 0.4 * np.sin((state["hour"] - 6) * np.pi / 12)
        following = {
            "hour": (state["hour"] + 1) % 24,
            "inflow": (0.7 * state["inflow"] + 0.3 * usual) * dice.lognormal(0, 0.05, count)
            + storm,
            "ammonia": ammonia * dice.lognormal(0, 0.04, count),
            "oxygen": oxygen,
            "sludge": sludge,
        }
        power = np.where(self._peak(state), 1.2, 0.45) * (air + 1.2 * back**2)
        spilt = 0.25 * (sludge * state["inflow"] - 6).clip(0)
        return following, -power - 0.15 * ammonia - 0.8 * (ammonia - 4).clip(0) - spilt, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        air = 2.2 + 0.5 * (2 - state["oxygen"]) + 0.5 * (state["ammonia"] > 4)
        usual = np.c_[air, 0.3 + 0.15 * state["inflow"]]
        return (usual + dice.normal(0, [0.5, 0.16], usual.shape)).clip(0, [4, 1])

    def best(self, state: State, dice: Dice) -> np.ndarray:
        air = 0.034 + 0.165 * state["ammonia"] + 0.33 * state["inflow"]
        air *= np.where(self._peak(state), 0.433, 1)
        back = 1.26 - 0.19 * state["sludge"] - 0.034 * state["inflow"] - 0.39 * self._peak(state)
        return np.c_[air, back].clip(0, [4, 1])


class Gantry(World):
    """A crane's load swings on its way to a mark that jumps. The drive answers two steps late."""

    episodes, steps = 200, 80

    def start(self, count: int, dice: Dice) -> State:
        still = {name: np.zeros(count) for name in ("speed", "swing_rate", "_sent0", "_sent1")}
        return still | {
            "trolley": dice.uniform(0, 12, count),
            "mark": dice.uniform(0, 12, count),
            "swing": dice.normal(0, 0.2, count),
            "rope": dice.uniform(7, 14, count),
        }

    def _moved(self, state: State, drive: np.ndarray) -> State:
        push = 0.5 * (drive - state["speed"])
        rate = 0.97 * state["swing_rate"] - 2.45 / state["rope"] * state["swing"] - 0.5 * push
        speed = state["speed"] + push
        trolley = {"speed": speed, "trolley": state["trolley"] + 0.5 * speed}
        return state | trolley | {"swing_rate": rate, "swing": state["swing"] + rate}

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        drive, count = np.ravel(action).clip(-2, 2), len(action)
        moved = self._moved(state, state["_sent1"])
        off = moved["trolley"] + moved["swing"] - state["mark"]
        following = {
            "swing_rate": moved["swing_rate"] + dice.normal(0, 0.03, count),
            "mark": sometimes(0.04, dice.uniform(0, 12, count), state["mark"], dice),
            "_sent0": drive,
            "_sent1": state["_sent0"],
        }
        cost = np.hypot(0.3, off) + np.abs(moved["swing"]) + 0.05 * drive**2
        return moved | following, 2 - cost, False

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = (0.25 * (state["mark"] - state["trolley"])).clip(-1.4, 1.4)
        return (usual + dice.normal(0, 0.3, len(usual))).clip(-2, 2)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        soon = self._moved(self._moved(state, state["_sent1"]), state["_sent0"])
        drive = (0.44 * (soon["mark"] - soon["trolley"])).clip(-2.5, 2.5) - 0.42 * soon["speed"]
        return (drive + 0.8 * soon["swing"] + 0.065 * soon["swing_rate"]).clip(-2, 2)


class Digester(World):
    """Waste becomes acid, and acid becomes gas. Just above the log's most acid, the tank sours."""

    episodes, steps, scored = 160, 60, 4000
    kinds = np.array(["manure", "silage", "scraps"])
    strengths = np.array([0.7, 1, 1.4])

    def start(self, count: int, dice: Dice) -> State:
        return {
            "waste": dice.choice(self.kinds, count),
            "undigested": dice.uniform(1, 3, count),
            "acid": dice.uniform(0.8, 2, count),
            "microbes": dice.uniform(0.8, 1.3, count),
            "warmth": dice.uniform(33, 37, count),
        }

    def _strength(self, state: State) -> np.ndarray:
        return (state["waste"][:, None] == self.kinds) @ self.strengths

    def _gas(self, state: State) -> np.ndarray:
        comfort = np.exp(-(((state["warmth"] - 38) / 7) ** 2))
        return 1.8 * state["microbes"] * comfort * state["acid"] / (1.8 + state["acid"])

    def _room(self, acid: float, state: State) -> np.ndarray:
        """The feed that brings the acid to this level."""
        freed = acid - state["acid"] + self._gas(state)
        return (freed / 0.4 - state["undigested"]) / self._strength(state)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (feed, heat) = len(action), action.clip(0, [4, 2]).T
        stock = state["undigested"] + feed * self._strength(state) * dice.uniform(0.9, 1.1, count)
        gas = self._gas(state)
        acid = (state["acid"] + 0.4 * stock - gas).clip(0)
        warmth = 0.8 * state["warmth"] + 6 + 1.6 * heat - 0.25 * feed
        following = {
            "waste": sometimes(0.2, dice.choice(self.kinds, count), state["waste"], dice),
            "undigested": 0.6 * stock,
            "acid": acid,
            "microbes": (0.95 - 0.012 * feed) * state["microbes"] + 0.03 + 0.05 * gas,
            "warmth": warmth + dice.normal(0, 0.3, count),
        }
        sour = acid > 4
        return following, 3 * gas - 0.6 * feed - 0.6 * heat - 40 * sour, sour

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        noise = dice.normal(size=(2, len(state["acid"])))
        feed = np.minimum(1.1 + 0.45 * noise[0], self._room(3.6, state))
        heat = 0.7 + 0.1 * (35 - state["warmth"]) + 0.3 * noise[1]
        return np.c_[feed, heat].clip(0, [4, 2])

    def best(self, state: State, dice: Dice) -> np.ndarray:
        level = self._room(3.6, state)  # nothing shows that more acid is safe
        feed = np.minimum(level, 3.8 * self._strength(state) ** 0.62).clip(0, 2.6)
        return np.c_[feed, 1 + 0.26 * feed + 0.39 * (37 - state["warmth"])].clip(0, [4, 2])


class BusLine(World):
    """Buses bunch, and one may be held at each stop. The driver nearly always obeys a timetable."""

    episodes, steps, scored = 400, 30, 6000

    def start(self, count: int, dice: Dice) -> State:
        return {
            "stops_left": np.full(count, self.steps),
            "gap_ahead": dice.uniform(4, 12, count),
            "gap_behind": dice.uniform(4, 12, count),
            "late": dice.normal(0, 1.5, count),
            "aboard": dice.integers(0, 25, count),
            "demand": dice.uniform(0.4, 1.2, count),
        }

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        hold, count = np.ravel(action).clip(0, 3), len(action)
        ahead, behind = state["gap_ahead"] + hold, state["gap_behind"] - hold
        waiting = 0.25 * state["demand"] * (ahead**2 + behind**2)
        cost = waiting + 0.35 * hold * state["aboard"]
        traffic = dice.gamma(2, 0.35, (3, count)) - 0.7
        lost = 0.06 * state["demand"] * (ahead - 8) + traffic[0] - 0.1
        trailing = 0.06 * state["demand"] * (behind - 8) + traffic[2]
        boarding = state["demand"] * ahead * dice.uniform(0.3, 0.9, count)
        following = {
            "stops_left": state["stops_left"] - 1,
            "gap_ahead": (ahead + lost - traffic[1]).clip(0.5, 20),
            "gap_behind": (behind - lost + trailing).clip(0.5, 20),
            "late": state["late"] + hold + lost,
            "aboard": (0.8 * state["aboard"] + boarding).round().astype(int),
        }
        return state | following, -0.1 * cost, following["stops_left"] == 0

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = (-state["late"] - 2).clip(0, 1)
        return sometimes(0.04, dice.uniform(0, 3, len(usual)), usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        uneven = 0.5 * state["gap_behind"] - 0.34 * state["gap_ahead"] - 0.56
        bother = state["aboard"] / state["demand"] * (0.015 + 0.27 / state["stops_left"].clip(1))
        return (uneven - bother).clip(0, 3)


class Concrete(World):
    """One mix an order: cement, water and plasticiser. It must both pour and prove strong."""

    episodes, steps, scored = 6000, 1, 40_000
    options = MappingProxyType({"ends": "each_row"})
    low, high = (220, 130, 0), (520, 230, 6)

    def start(self, count: int, dice: Dice) -> State:
        return {
            "grade": dice.choice([25, 30, 35, 40], count),
            "stone": dice.choice(["gravel", "crushed", "recycled"], count, p=[0.4, 0.4, 0.2]),
            "sand_damp": dice.uniform(1, 7, count),
            "air": dice.normal(16, 8, count),
            "haul": dice.gamma(5, 7, count),
            "cement_test": dice.normal(52, 2.5, count),
        }

    def _thirst(self, state: State) -> np.ndarray:
        rough = 8 * (state["stone"] == "crushed") + 16 * (state["stone"] == "recycled")
        return 180 + rough + 0.012 * state["haul"] * (state["air"] + 5)

    def _binding(self, state: State) -> np.ndarray:
        return 0.48 * state["cement_test"] * np.where(state["stone"] == "recycled", 0.9, 1)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, (cement, water, agent) = len(action), action.clip(self.low, self.high).T
        water = water + 5 * (state["sand_damp"] - 4)
        strength = self._binding(state) * (cement / water - 0.5) * dice.lognormal(0, 0.06, count)
        loose = water + 36 * np.tanh(agent / 4) - self._thirst(state) + dice.normal(0, 4, count)
        claim = (strength < state["grade"]) * (25 + 4 * (state["grade"] - strength))
        poured = 30 * (1 - np.exp(-((loose / 22) ** 2)))
        return state, 45 + state["grade"] - 0.12 * cement - 1.2 * agent - claim - poured, True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        water = 180 - 2 * (state["sand_damp"] - 4) + 0.3 * (state["air"] - 16)
        usual = np.c_[130 + 7.5 * state["grade"], water, np.where(state["grade"] > 30, 2.5, 1.5)]
        return (usual + dice.normal(0, [25, 9, 0.9], usual.shape)).clip(self.low, self.high)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        agent = 1.2 + 0.064 * state["grade"]
        water = self._thirst(state) - 36 * np.tanh(agent / 4) - 2
        cement = water * (0.5 + 1.12 * state["grade"] / self._binding(state))
        return np.c_[cement, water - 5 * (state["sand_damp"] - 4), agent].clip(self.low, self.high)


class Overbooking(World):
    """A hotel takes up to twelve bookings more than it has rooms. Turning a guest away is dear."""

    episodes, steps, scored = 12_000, 1, 60_000
    options = MappingProxyType({"ends": "each_row"})

    def start(self, count: int, dice: Dice) -> State:
        return {
            "rooms": dice.choice([50, 80, 120], count),
            "night": dice.choice(["weekday", "weekend", "event"], count, p=[0.6, 0.3, 0.1]),
            "prepaid": dice.beta(2, 3, count),
            "by_air": dice.beta(2, 4, count),
            "storm": dice.choice(["no", "yes"], count, p=[0.9, 0.1]),
            "rate": dice.lognormal(4.8, 0.35, count).round(),
        }

    def _absent(self, state: State) -> np.ndarray:
        share = 0.015 + (1 - state["prepaid"]) * np.where(state["night"] == "weekday", 0.09, 0.04)
        return state["rooms"] * (share + 0.12 * state["by_air"] * (state["storm"] == "yes"))

    def _rehousing(self, state: State) -> np.ndarray:
        return 120 + state["rate"] * np.where(state["night"] == "event", 3, 0.5)

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        extra, count = np.ravel(action).round().clip(0, 12), len(action)
        absent = dice.poisson(self._absent(state) * dice.gamma(20, 0.05, count))
        filled = np.minimum(extra, absent)
        cost = (extra - filled) * self._rehousing(state) * dice.lognormal(-0.18, 0.6, count)
        return state, state["rate"] * filled - cost, True

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = state["rooms"] * np.where(state["night"] == "event", 0.02, 0.045)
        return (usual + dice.normal(0, 2, len(usual))).round().clip(0, 12).astype(int)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        mean, extra = self._absent(state), np.arange(1, 12)[:, None]
        ratios = (extra + 19) / extra * mean / (mean + 20)
        chances = np.vstack([(1 + mean / 20) ** -20, ratios]).cumprod(0)
        return (chances.cumsum(0) < state["rate"] / (state["rate"] + self._rehousing(state))).sum(0)


class Arrears(World):
    """A heavy-tailed debt is chased weekly by the means allowed. Goodwill runs out unseen."""

    episodes, steps, scored = 3000, 12, 100_000
    labels = np.array(["wait", "text", "call", "settle", "sell"])
    costs = np.array([0, 0.3, 9, 4, 0])
    pulls, wear = np.array([0.35, 1, 2.4, 4, 0]), np.array([0, 0.1, 0.3, 0.3, 0])

    def start(self, count: int, dice: Dice) -> State:
        debt = {
            "owed": dice.lognormal(5.3, 1.15, count).round(2),
            "product": dice.choice(["card", "phone", "power"], count),
            "income": dice.choice(["steady", "casual", "none"], count, p=[0.45, 0.35, 0.2]),
            "week": np.zeros(count, int),
            "to_payday": dice.integers(0, 4, count),
            "_annoyed": np.zeros(count),
            "_willing": dice.gamma(3, 1 / 3, count),
            "allowed_text": dice.random(count) < 0.85,
        }
        return self._masked(debt, np.zeros(count, bool))

    def _masked(self, state: State, called: np.ndarray) -> State:
        return state | {
            "allowed_wait": np.ones(len(called), bool),
            "allowed_call": ~called,
            "allowed_settle": state["week"] >= 3,
            "allowed_sell": (state["week"] >= 2) & (state["product"] != "power"),
        }

    def _masks(self, state: State) -> np.ndarray:
        return np.array([state[f"allowed_{each}"] for each in self.labels])

    def _means(self, state: State) -> np.ndarray:
        return np.select(
            [state["income"] == "steady", state["income"] == "casual"], [1, 0.55], 0.15
        )

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        used = ((self.labels[:, None] == action) & self._masks(state)).argmax(0)
        able = self._means(state) * np.where(state["to_payday"] == 0, 0.16, 0.045)
        urge = able * self.pulls[used] * state["_willing"] * np.exp(-state["_annoyed"])
        paid = dice.random(len(used)) < 1 - np.exp(-urge)
        share = paid * np.where(used == 3, 0.65, 1) + 0.16 * (used == 4)
        following = state | {
            "week": state["week"] + 1,
            "to_payday": (state["to_payday"] - 1) % 4,
            "_annoyed": 0.85 * state["_annoyed"] + self.wear[used],
        }
        over = paid | (used == 4) | (following["week"] == self.steps)
        return self._masked(following, used == 2), share * state["owed"] - self.costs[used], over

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        liking = np.outer([2, 4, 1.5, 0.8, 0.15], np.ones(len(state["week"])))
        liking[2] *= np.where(state["owed"] > 400, 3, 1)
        liking[3:] *= np.where(state["week"] > 7, 3, 1)
        drawn = np.log(liking) + dice.gumbel(size=liking.shape)
        return self.labels[np.where(self._masks(state), drawn, -np.inf).argmax(0)]

    def best(self, state: State, dice: Dice) -> np.ndarray:
        left, means = self.steps - 1 - state["week"], self._means(state)
        later = 1 - np.exp(-0.091 * means * left)
        later = np.where(state["product"] == "power", later, 0.16 * (left > 0) + 0.53 * later)
        able = means * np.where(state["to_payday"] == 0, 0.16, 0.045) * np.exp(-state["_annoyed"])
        gain = (1 - np.exp(-0.73 * self.pulls[:, None] * able)) * (
            np.c_[[1, 1, 1, 0.65, 0]] - later
        )
        gain -= 0.15 * self.wear[:, None] * means * np.minimum(left, 5) / 5
        gain[2] -= 0.1 * means * (state["to_payday"] == 1) * (left > 0)
        gain[4] = 0.16 - later
        worth = gain * state["owed"] - self.costs[:, None]
        return self.labels[np.where(self._masks(state), worth, -np.inf).argmax(0)]


class Gearbox(World):
    """A turbine's gears crack unseen, and 40 bands of vibration hint at it. Seizures are rare."""

    episodes, steps, scored = 300, 80, 6000
    labels = np.array(["run", "derate", "repair"])
    bands = np.arange(40)
    tones = 0.9 * np.exp(-0.5 * (bands % 13 - 8) ** 2)  # where a crack sounds
    rumble = 1.5 * np.exp(-bands / 15)  # where the wind sounds

    def start(self, count: int, dice: Dice) -> State:
        crack, wind = dice.exponential(0.25, count), dice.normal(size=count)
        return self._heard(crack, wind, np.full(count, 0.25), dice)

    def _heard(self, crack: np.ndarray, wind: np.ndarray, guess: np.ndarray, dice: Dice) -> State:
        noise = dice.normal(0, 0.6, (40, len(crack))) + dice.normal(0, 0.3, len(crack))
        bands = np.outer(self.tones, crack) + np.outer(self.rumble, wind) + noise
        shape = self.tones - self.tones.mean()
        reading = shape @ (bands - np.outer(self.rumble, wind)) / (shape @ self.tones)
        state = {"wind": 8 + 2 * wind, "_crack": crack, "_guess": 0.7 * guess + 0.3 * reading}
        return state | {f"band{index}": each for index, each in enumerate(bands)}

    def _power(self, state: State) -> np.ndarray:
        return (state["wind"] / 8).clip(0, 1.3) ** 3

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, repaired = len(action), action == "repair"
        load = self._power(state) * np.select([repaired, action == "derate"], [0, 0.6], 1)
        seized = dice.random(count) < 0.001 * load**2 * state["_crack"] ** 4
        growth = load**2 * dice.gamma(0.5, 2, count)
        crack = (state["_crack"] + growth * (0.006 + 0.018 * state["_crack"])).clip(max=6)
        guess = state["_guess"] + load**2 * (0.006 + 0.018 * state["_guess"])
        wind = 0.8 * (state["wind"] - 8) / 2 + dice.normal(0, 0.6, count)
        following = self._heard(crack * ~repaired, wind, guess * ~repaired, dice)
        return following, load - 6 * repaired - 100 * seized, seized

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        loud = (state["band8"] + state["band21"] + state["band34"]) / 3
        usual = np.select([loud > 2.3, loud > 1.2], ["repair", "derate"], "run")
        other = dice.choice(self.labels, len(usual), p=[0.45, 0.47, 0.08])
        return sometimes(0.15, other, usual, dice)

    def best(self, state: State, dice: Dice) -> np.ndarray:
        worn = state["_guess"] > 0.927 + 0.15 * self._power(state)
        strained = state["_guess"] * self._power(state) > 2.5
        return np.select([worn, strained], ["repair", "derate"], "run")


class Streaming(World):
    """A player picks each clip's quality over a line of unseen speed. Stalls drive viewers away."""

    episodes, steps, scored = 350, 60, 6000
    labels = np.array(["240p", "360p", "480p", "720p", "1080p"])
    rates = np.array([0.3, 0.7, 1.3, 2.6, 5])

    def start(self, count: int, dice: Dice) -> State:
        network = dice.choice(["mobile", "wifi"], count)
        line = self._usual(network) + dice.normal(0, 0.5, count)
        speed = np.exp(line + dice.normal(0, 0.35, count))
        return {
            "network": network,
            "screen": dice.choice(["phone", "tv"], count),
            "buffer": np.full(count, 6.0),
            "playing": np.full(count, self.rates[1]),
            "speed": speed,
            "scene": dice.lognormal(0, 0.2, count),
            "_line": line,
            "_guess": np.log(speed),
        }

    def _usual(self, network: np.ndarray) -> np.ndarray:
        return np.where(network == "wifi", 1.1, 0.4)

    def _pleasure(self, rate: np.ndarray, state: State) -> np.ndarray:
        sharp = np.where(state["screen"] == "tv", np.log(rate / 0.3), 1.8 * np.tanh(rate / 1.2))
        return sharp - 0.08 * rate

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count, rate = len(action), self.rates[(action[:, None] == self.labels).argmax(1)]
        speed = np.exp(state["_line"] + dice.normal(0, 0.35, count))
        fetch = 4 * rate * state["scene"] / speed
        stall = (fetch - state["buffer"]).clip(0, 15)
        line = 0.92 * state["_line"] + 0.08 * self._usual(state["network"])
        following = {
            "buffer": ((state["buffer"] - fetch).clip(0) + 4).clip(max=24),
            "playing": rate,
            "speed": speed,
            "scene": state["scene"] ** 0.5 * dice.lognormal(0, 0.18, count),
            "_line": line + dice.normal(0, 0.2, count),
            "_guess": 0.55 * state["_guess"] + 0.45 * np.log(speed),
        }
        jolt = 0.5 * np.abs(np.log(rate / state["playing"]))
        gone = dice.random(count) < 1 - np.exp(-0.004 - 0.04 * stall)
        return state | following, self._pleasure(rate, state) - jolt - 0.7 * stall, gone

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.digitize(
            state["speed"] * np.where(state["buffer"] < 8, 0.5, 0.9), self.rates[1:]
        )
        tried = usual + dice.choice([-1, 0, 1], len(usual), p=[0.1, 0.8, 0.1])
        return self.labels[tried.clip(0, 4)]

    def best(self, state: State, dice: Dice) -> np.ndarray:
        rates = self.rates[:, None]
        fetch = 4 * rates * state["scene"] / np.exp(state["_guess"])
        worth = self._pleasure(rates, state) - 0.154 * np.abs(np.log(rates / state["playing"]))
        worth -= 2.88 * fetch / state["buffer"] ** 1 + 1 * (1.1 * fetch - state["buffer"]).clip(0)
        return self.labels[worth.argmax(0)]


class Gritter(World):
    """2,000 winter nights, on each of which up to four lorries spread salt. The barn must last."""

    episodes, steps, scored = 50, 40, 10_000

    def start(self, count: int, dice: Dice) -> State:
        return {
            "nights_left": np.full(count, self.steps),
            "barn": dice.integers(35, 66, count),
            "on_road": np.zeros(count),
            "forecast": dice.normal(1, 3, count),
            "wet": dice.beta(1, 1.5, count),
            "traffic": np.ones(count),
        }

    def _kept(self, state: State) -> np.ndarray:
        return 0.75 - 0.6 * state["wet"]

    def step(self, state: State, action: np.ndarray, dice: Dice) -> tuple:
        count = len(action)
        sent = np.minimum(np.ravel(action).round().clip(0, 4).astype(int), state["barn"])
        salt, cold = state["on_road"] + sent, state["forecast"] + dice.normal(0, 1, count)
        ice = (0.15 + state["wet"]) / (1 + np.exp(2 * cold))
        harm = 22 * ice * state["traffic"] * np.exp(-0.7 * salt) * dice.gamma(3, 1 / 3, count)
        left = state["nights_left"] - 1
        following = {
            "nights_left": left,
            "barn": state["barn"] - sent,
            "on_road": salt * self._kept(state),
            "forecast": 0.3 + 0.7 * cold + dice.normal(0, 1.9, count),
            "wet": 0.3 * state["wet"] + 0.7 * dice.beta(0.6, 0.9, count),
            "traffic": np.where(np.isin(left % 7, [0, 6]), 0.5, 1),
        }
        return following, -0.7 * sent - 0.5 * (sent > 0) - harm, left == 0

    def rule(self, state: State, dice: Dice) -> np.ndarray:
        usual = np.select([state["forecast"] < -2, state["forecast"] < 1.5], [3, 2], 0)
        sent = usual + dice.choice([-1, 0, 1], len(usual), p=[0.2, 0.6, 0.2])
        return np.minimum(sent.clip(0, 4), state["barn"])

    def best(self, state: State, dice: Dice) -> np.ndarray:
        sent = np.arange(5)[:, None]
        ice = (0.15 + state["wet"]) / (1 + np.exp(1.35 * state["forecast"]))
        harm = 22 * ice * state["traffic"] * np.exp(-0.7 * (state["on_road"] + sent))
        price = (
            0.6
            + 0.309 * (state["nights_left"] / (state["barn"] + 1)) ** 3.2
            - 0.5 * self._kept(state)
        )
        cost = harm + price * sent + 0.38 * (sent > 0)
        return np.where(sent <= state["barn"], cost, np.inf).argmin(0)


WORLDS = (
    Aeration,
    Gantry,
    Digester,
    BusLine,
    Concrete,
    Overbooking,
    Arrears,
    Gearbox,
    Streaming,
    Gritter,
)
