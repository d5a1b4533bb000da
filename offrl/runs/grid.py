"""From a sweep's grids and the command line to the resolved config of every trial."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from offrl.errors import OffrlError, unknown
from offrl.runs.app import App
from offrl.runs.config import Tree
from offrl.runs.options import Options

Axes = dict[str, list[Any]]
TRIAL_GROUPS = ("env", "dataset", "algo", "budget")
MOST_TRIALS = 200_000
_WHOLE_SWEEP = {"sweep", *Options.model_fields}


def flatten(tree: Tree, prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _with(tree: Tree, key: str, value: Any) -> Tree:
    """A copy with one dotted key set. Untouched branches are shared."""
    head, _, rest = key.partition(".")
    return {**tree, head: _with(tree.get(head, {}), rest, value) if rest else value}


@dataclass(frozen=True)
class Grids:
    """What a sweep's file asks for."""

    axes: list[dict[str, str]]
    select_by: list[str]
    only: dict[str, str]


def expand(app: App, grids: Grids) -> list[Tree]:
    """A key applies to the trials that have it. A key that none has is an error."""
    parse = OverridesParser.create(app.context.config_loader).parse_overrides
    parse_axis = cache(lambda key, values: _axes(parse([f"{key}={values}"])))

    def read(grid: dict[str, str]) -> Axes:
        return {key: parse_axis(key, values)[key] for key, values in grid.items()}

    given = parse(app.arguments)
    expander = _Expander(app, added={each.key_or_group for each in given if each.is_add()})
    command_line, own = _axes(given), list(map(read, grids.axes))
    wanted = read(grids.only) | command_line
    listed = {key: [each for grid in own for each in grid.get(key, [])] for key in grids.select_by}
    trials: list[Tree] = []
    for grid in own:
        axes = grid | wanted
        for key in listed.keys() & wanted.keys():
            # Settings that belong to one algorithm or task must not be run on another.
            axes[key] = [
                each for each in wanted[key] if each in grid.get(key, []) or each not in listed[key]
            ]
        for trial in expander.trials(axes):
            trials.append(trial)
            if len(trials) > MOST_TRIALS:
                raise _too_many()
    if not trials:
        raise OffrlError(
            f"This sweep has no trials with these values of {', '.join(listed.keys() & wanted)}."
        )
    for key in command_line.keys() - expander.known - set(TRIAL_GROUPS):
        near = [each for each in expander.known if each.split(".")[0] == key.split(".")[0]]
        top = {each.split(".")[0] for each in expander.known}
        raise unknown("setting", key, near or top)
    return trials


def _too_many() -> OffrlError:
    return OffrlError(f"A sweep can have {MOST_TRIALS:,} trials at most. Split it into several.")


def _axes(overrides: list[Override]) -> Axes:
    axes: Axes = {}
    for override in overrides:
        key, line = override.key_or_group, (override.input_line or "").removeprefix("++")
        if override.is_delete() or override.is_interval_sweep():
            raise OffrlError(f"'{line}' is not supported. Give {key} a value, or a list: a,b,c.")
        head = key.split(".")[0]
        if override.is_sweep_override() and head in {*_WHOLE_SWEEP, "estimators"}:
            raise OffrlError(f"'{line}' cannot be swept. Give {key} one value a command.")
        if head in _WHOLE_SWEEP:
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


class _Expander:
    """Composing a config takes 0.1 s and resolving one 0.03 s, so both are done seldom."""

    def __init__(self, app: App, added: set[str]) -> None:
        self.app, self.added = app, added
        self.known: set[str] = set()
        self.base = app.compose()
        self.branch = cache(self._branch)
        self.resolver = cache(_Resolver)

    def _branch(self, group: str, option: str) -> Tree:
        if option not in self.app.options(group):
            raise unknown(group, option, self.app.options(group))
        return self.app.compose(f"{group}={option}")[group]

    def trials(self, axes: Axes) -> Iterator[Tree]:
        groups = [group for group in TRIAL_GROUPS if group in axes]
        if not all(axes.values()):
            return
        for options in product(*(axes[group] for group in groups)):
            chosen = dict(zip(groups, map(str, options), strict=True))
            if chosen.get("dataset") == "file":
                chosen.setdefault("env", "none")
            tree = self.base | {group: self.branch(group, name) for group, name in chosen.items()}
            yield from self._vary(tree, axes)

    def _vary(self, tree: Tree, axes: Axes) -> Iterator[Tree]:
        flat = flatten(tree)
        # Keys that would have no effect count as unknown.
        fixed = r"\w+\.name|algo\.steps"
        if tree["dataset"]["name"] == "file":
            fixed += r"|dataset\.transitions|behaviour\..*"
        known = {key for key in flat if not re.fullmatch(fixed, key)} | self.added
        # An empty mapping in the config, such as dataset.columns, takes any key.
        open_ended = tuple(f"{key}." for key in known if flat.get(key) == {})
        known |= {key for key in axes if key.startswith(open_ended)}
        self.known |= known
        keys = [key for key in axes if key in known]
        # Only values that an interpolation can touch must be in place before resolving.
        pointers = " ".join(value for value in map(str, flat.values()) if "${" in value)
        early = [
            key
            for key in keys
            if re.search(rf"[{{:]({re.escape(key)}|\.[\w.]*{key.split('.')[-1]})[}},]", pointers)
            or key.startswith("budget.")
            or "${" in str(axes)
            or flat.get(key) == "???"
        ]
        late = [key for key in keys if key not in early]
        for first in product(*(axes[key] for key in early)):
            rest = dict(_with_all(tree, early, first))
            algo = json.dumps(rest.pop("algo"))
            resolved = self.resolver(json.dumps(rest)).resolve(algo)
            for second in product(*(axes[key] for key in late)):
                yield _with_all(resolved, late, second)


def _with_all(tree: Tree, keys: list[str], values: tuple[Any, ...]) -> Tree:
    for key, value in zip(keys, values, strict=True):
        tree = _with(tree, key, value)
    return tree


class _Resolver:
    """Resolves all that does not depend on the algorithm once, and the rest for each algorithm."""

    def __init__(self, text: str) -> None:
        tree = {key: value for key, value in json.loads(text).items() if key not in _WHOLE_SWEEP}
        self.config, self.keys = OmegaConf.create(tree), [*tree, "algo"]
        self.common: Tree = {}
        for key in tree:
            with suppress(OffrlError):
                self.common[key] = self._value(key)
        self.resolve = cache(self._resolve)

    def _resolve(self, algo: str) -> Tree:
        self.config.algo = json.loads(algo)
        return self.common | {key: self._value(key) for key in self.keys if key not in self.common}

    def _value(self, key: str) -> Any:
        try:
            value = self.config[key]
            nested = OmegaConf.is_config(value)
            return (
                OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
                if nested
                else value
            )
        except MissingMandatoryValue as error:
            raise OffrlError(f"{error.full_key} needs a value: add {error.full_key}=...") from error
        except OmegaConfBaseException as error:
            raise OffrlError(
                f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}"
            ) from error
