"""What the times of an episode's rows say, beyond their order."""

import numpy as np

_HOUR, _DAY = 3600, 86_400
_LONGEST_ROUTINE = 5.5  # steps; a daily log of working days pauses for five over Easter


def _usual_step(steps: np.ndarray) -> float | None:
    """The step of a regular clock, or None for irregular visits."""
    if not len(steps := steps[steps > 0]):
        return None
    usual = float(np.quantile(steps, 0.5, method="lower"))
    return usual if (np.abs(steps - usual) <= 0.1 * usual).mean() >= 0.6 else None


def _is_calendar(time: np.ndarray) -> bool:
    """Seconds since 1970, as dates are read."""
    return bool(time.min() > 3e8 and time.max() < 5e9)


def behaves_as_a_clock(time: np.ndarray, group: np.ndarray) -> bool:
    """It runs one way in the file, or it is evenly spaced. A temperature is neither."""
    rows = np.argsort(group, kind="stable")
    within = np.diff(group[rows]) == 0
    steps = np.diff(time[rows])[within]
    if (steps >= 0).all() or ((steps <= 0).all() and _is_calendar(time)):
        return True
    steps = np.diff(time[np.lexsort((time, group))])[within]
    if not steps.all():  # a count that starts again in each episode has ties
        counted = np.diff(time[rows])[within]
        return bool(((counted > 0) | (time[rows[1:]][within] == time.min())).all())
    return bool(np.isclose(steps, np.median(steps), rtol=0.01).mean() >= 0.9)


def without_clock_changes(time: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Local time repeats an hour on one autumn night. `within` [N - 1] joins neighbouring rows."""
    steps = np.diff(time)
    if not (_is_calendar(time) and (steps[within] <= 0).any()):
        return time
    usual, moment = _usual_step(steps[within]) or np.inf, time[1:].astype("M8[s]")
    month, hour = moment.astype("M8[M]").astype(int) % 12 + 1, time[1:] % _DAY // _HOUR
    on_sunday = (time[1:] // _DAY + 3) % 7 == 6
    night = on_sunday & (hour <= 3) & np.isin(month, [3, 4, 9, 10, 11])
    back = within & night & (usual <= _HOUR) & (np.abs(steps + _HOUR - usual) <= 0.1 * usual)
    return time + _HOUR * np.r_[0, back.cumsum()]


def pauses(time: np.ndarray, within: np.ndarray) -> np.ndarray:
    """[N - 1] where a regular clock stops for long, and not for a night or a weekend."""
    steps = np.diff(time)
    long = within & (steps > _LONGEST_ROUTINE * (_usual_step(steps[within]) or np.inf))
    if not long.any():
        return long
    time, steps = next(
        ((time / unit, steps / unit) for unit in (1e3, 1e6, 1e9) if _is_calendar(time / unit)),
        (time, steps),
    )
    if _is_calendar(time):
        middle = time[:-1] + steps / 2
        # A routine pause falls on an hour or a weekday at which nothing is ever logged.
        at_night = ~np.isin(middle // _HOUR % 24, time // _HOUR % 24) & (steps < _DAY)
        weekend = ((middle // _DAY + 3) % 7 >= 5) & ~np.isin(middle // _DAY % 7, time // _DAY % 7)
        long &= ~(at_night | (weekend & (steps < _LONGEST_ROUTINE * _DAY)))
    return long
