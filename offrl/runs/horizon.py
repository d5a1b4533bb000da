"""Settings that follow a log's episodes, so that a late effect of an action is still seen."""

from collections.abc import Container

from offrl.checks import Tree
from offrl.data.fitting import USUAL_HORIZON

_WINDOW = 10  # imagined steps at a time


def with_horizon(tree: Tree, horizon: int) -> Tree:
    """Every `discount: auto` looks that many steps ahead, and no fewer than usual.

    A `window: auto` is no longer than an episode. A `horizon` of 0 is unknown.
    """
    chosen = {
        "discount": round(1 - 1 / max(horizon, USUAL_HORIZON), 5),
        "window": min(horizon // 2 or _WINDOW, _WINDOW),
    }
    return {
        key: with_horizon(value, horizon)
        if isinstance(value, dict)
        else (chosen.get(key, value) if value == "auto" else value)
        for key, value in tree.items()
    }


def with_refreshes(
    values: Tree, steps: int, horizon: int, fixed: Container[str]
) -> tuple[Tree, str]:
    """Each refresh of a target carries rewards one step back, so it needs one for each.

    Also gives a sentence on the outcome. Keys in `fixed` were set by the user.
    """
    if not isinstance(discount := values.get("discount"), float | int):
        return values, ""
    needed = max(1, round(min(horizon, 1 / max(1 - discount, 1e-9))))
    values, refreshes = dict(values), 0.0
    if "target_period" in values:
        if "algo.target_period" not in fixed:
            values["target_period"] = max(1, min(values["target_period"], steps // needed))
        refreshes = steps / values["target_period"]
    elif "target_rate" in values:
        if "algo.target_rate" not in fixed:
            values["target_rate"] = min(1.0, max(values["target_rate"], round(needed / steps, 4)))
        refreshes = steps * values["target_rate"]
    said = f"The horizon is {needed:,} steps: the discount is {discount:g}"
    return values, said + (f", with {refreshes:,.0f} target refreshes" if refreshes else "")
