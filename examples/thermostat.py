"""Write the tutorial's log: a room whose heater was set by a careless rule.

Run: python examples/thermostat.py log.csv
"""

import csv
import random
import sys

POWER = {"off": 0.0, "low": 1.0, "high": 2.2}
DAYS, HOURS = 400, 24
OBSERVED = ["obs_room", "obs_outside"]
COLUMNS = [
    "episode",
    *OBSERVED,
    "action",
    "reward",
    *(f"next_{each}" for each in OBSERVED),
    "truncated",
]


def hour(room, outside, heater, dice):
    """The room an hour later, and the reward: comfort near 21 degrees, less the cost of heating."""
    room += 0.1 * (outside - room) + POWER[heater] + dice.gauss(0, 0.1)
    return room, -abs(room - 21) - 0.2 * POWER[heater]


def careless(room, outside, dice):
    return dice.choice(list(POWER)) if dice.random() < 0.6 else "high" if room < 17 else "off"


def days(rule, count, dice):
    for day in range(count):
        room, outside = dice.uniform(15, 24), dice.uniform(3, 15)
        for step in range(HOURS):
            heater = rule(room, outside, dice)
            later, reward = hour(room, outside, heater, dice)
            yield day, room, outside, heater, reward, later, outside, step == HOURS - 1
            room = later


if __name__ == "__main__":
    with open(sys.argv[1], "x", newline="") as file:  # noqa: PTH123
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for row in days(careless, DAYS, random.Random(0)):
            table.writerow([round(each, 3) if isinstance(each, float) else each for each in row])
