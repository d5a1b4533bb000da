"""From a sweep's grids and the command line to the resolved config of every trial."""

from functools import cache
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override

from offrl.checks import Tree
from offrl.errors import OffrlError, unknown
from offrl.runs.config.app import App
from offrl.runs.config.expander import TRIAL_GROUPS, WHOLE_SWEEP, Axes, Expander
from offrl.runs.config.options import Search
from offrl.runs.config.search import Drawn, draw

MOST_TRIALS = 200_000


def expand(app: App, fixed: Tree | None = None) -> list[Tree]:
    """A key applies to the trials that have it. A key that none has is an error.

    `fixed` holds flat settings that take the place of the sweep's own grids.
    """
    parse = OverridesParser.create(app.context.config_loader).parse_overrides
    search = app.options.search
    parse_axis = cache(lambda key, values: _axes(parse([f"{key}={values}"]), search))

    def read(grid: Tree) -> Axes:
        return {key: parse_axis(key, values)[key] for key, values in grid.items()}

    given, sweeper = parse(app.arguments), app.config.hydra.sweeper
    expander = Expander(app, added={each.key_or_group for each in given if each.is_add()})
    pairs = product(sweeper.tasks.values() or [{}], sweeper.grids.values() or [{}])
    own = [read({**sweeper.params, **task, **grid}) for task, grid in pairs]
    if fixed is not None:
        own = [{key: [value] for key, value in fixed.items()}]
    command_line = _axes(given, search)
    wanted = read(sweeper.only) | command_line
    listed = {
        key: [each for grid in own for each in grid.get(key, [])] for key in sweeper.select_by
    }
    trials: list[Tree] = []
    for grid in own:
        axes = grid | wanted
        for key in listed.keys() & wanted.keys():
            # Settings that belong to one algorithm or task must not be run on another.
            axes[key] = [
                each for each in wanted[key] if each in grid.get(key, []) or each not in listed[key]
            ]
        for trial in (trial for each in _samples(axes) for trial in expander.trials(each)):
            trials.append(trial)
            if len(trials) > MOST_TRIALS:
                raise _too_many()
    searches = any(isinstance(x, Drawn) for grid in [*own, wanted] for x in grid.values())
    if not searches and (idle := [key for key in app.keys if key.startswith("search.")]):
        raise OffrlError(f"{idle[0]} needs a setting to draw, as in 'algo.lr=interval(1e-4,1e-3)'.")
    if not trials:
        raise OffrlError(
            f"This sweep has no trials with these values of {', '.join(listed.keys() & wanted)}."
        )
    for key in command_line.keys() - expander.known - set(TRIAL_GROUPS):
        near = [each for each in expander.known if each.split(".")[0] == key.split(".")[0]]
        top = {each.split(".")[0] for each in expander.known}
        raise unknown("setting", key, near or top)
    return trials


def _samples(axes: Axes) -> list[Axes]:
    """One grid for each sample of a random search."""
    drawn = {key: values for key, values in axes.items() if isinstance(values, Drawn)}
    points = zip(*drawn.values(), strict=True) if drawn else [()]
    return [axes | {key: [x] for key, x in zip(drawn, point, strict=True)} for point in points]


def _too_many() -> OffrlError:
    return OffrlError(f"A sweep can have {MOST_TRIALS:,} trials at most. Split it into several.")


def _axes(overrides: list[Override], search: Search) -> Axes:
    axes: Axes = {}
    for override in overrides:
        key, line = override.key_or_group, (override.input_line or "").removeprefix("++")
        if override.is_delete():
            raise OffrlError(f"'{line}' is not supported. Give {key} a value, or a list: a,b,c.")
        head = key.split(".")[0]
        if override.is_sweep_override() and head in {*WHOLE_SWEEP, "estimators"}:
            raise OffrlError(f"'{line}' cannot be swept. Give {key} one value a command.")
        if head in WHOLE_SWEEP:
            continue
        if isinstance(interval := override._value, IntervalSweep):
            axes[key] = draw(key, interval, search)
            continue
        axes[key] = []
        swept = override.is_sweep_override()
        values: Any = override.sweep_iterator() if swept else [override.value()]
        for value in values:
            axes[key].append(Override._convert_value(value))  # unwraps quoted strings
            if len(axes[key]) > MOST_TRIALS:
                raise _too_many()
        if not axes[key]:
            raise OffrlError(f"'{line}' has no values, so there would be no trials.")
    return axes
