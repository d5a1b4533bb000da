from worlds.designed import first, fourth, second, third

WORLDS = (*first.WORLDS, *second.WORLDS, *third.WORLDS, *fourth.WORLDS)
