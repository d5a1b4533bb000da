from worlds.designed import first, second, third

WORLDS = (*first.WORLDS, *second.WORLDS, *third.WORLDS)
