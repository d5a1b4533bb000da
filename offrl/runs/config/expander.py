"""The configs that Hydra would give for each point of a grid, at a fraction of the cost.

Composing a config takes 0.1 s and resolving one 0.03 s, so both are done seldom.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from offrl.checks import Tree
from offrl.errors import OffrlError, unknown
from offrl.runs.config.app import App
from offrl.runs.config.options import Options

Axes = dict[str, list[Any]]
TRIAL_GROUPS = ("env", "dataset", "algo", "budget")
WHOLE_SWEEP = {"sweep", "pack", *Options.model_fields}


def flatten(tree: Tree, prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def _with(tree: Any, key: str, value: Any) -> Tree:
    """A copy with one dotted key set. Untouched branches are shared."""
    head, _, rest = key.partition(".")
    tree = tree if isinstance(tree, dict) else {}
    return {**tree, head: _with(tree.get(head), rest, value) if rest else value}


def _with_all(tree: Tree, keys: list[str], values: tuple[Any, ...]) -> Tree:
    for key, value in zip(keys, values, strict=True):
        tree = _with(tree, key, value)
    return tree


def _spelled_out(tree: Tree) -> Tree:
    """A pointer to a whole node becomes one to each of its keys, which can then be set alone."""
    for key, value in (flat := flatten(tree)).items():
        node = re.fullmatch(r"\$\{([\w.]+)\}", str(value))
        if node and not key.startswith(f"{node[1]}."):
            inner = [each for each in flat if each.startswith(f"{node[1]}.")]
            names = [key + each.removeprefix(node[1]) for each in inner]
            if inner:
                return _spelled_out(_with_all(tree, names, tuple(f"${{{each}}}" for each in inner)))
    return tree


def _pointed_at(key: str, pointers: str) -> bool:
    """Whether an interpolation may read the key, or a node that holds it. It errs towards yes."""
    parts = list(map(re.escape, key.split(".")))
    absolute = "|".join(r"\.".join(parts[:end]) for end in range(1, len(parts) + 1))
    relative = rf"(\.[\w.]*)?\.({'|'.join(parts)})"  # also what follows a computed part
    computed = r"(\{|(?<!in_proportion):)\$\{"  # may be any key, but our resolver takes numbers
    return bool(re.search(rf"(?<![\w.])({absolute}|{relative})(?!\w|\.\w)|{computed}", pointers))


class Expander:
    def __init__(self, app: App, added: set[str]) -> None:
        self.app, self.added = app, added
        self.known: set[str] = set()
        self.compose, self.sources = cache(app.compose), cache(app.sources)
        self.options, self.resolver = cache(app.group_options), cache(_Resolver)

    def trials(self, axes: Axes) -> Iterator[Tree]:
        groups = [group for group in TRIAL_GROUPS if group in axes]
        if not all(axes.values()):
            return
        for options in product(*(axes[group] for group in groups)):
            chosen = dict(zip(groups, map(str, options), strict=True))
            if chosen.get("dataset") == "file":
                chosen.setdefault("env", "none")
            yield from self._vary(_spelled_out(self._composed(chosen)), axes)

    def _composed(self, chosen: dict[str, str]) -> Tree:
        choices = {group: f"{group}={option}" for group, option in chosen.items()}
        for group, option in chosen.items():
            if option not in self.options(group):
                raise unknown(group, option, self.options(group))
        for group, choice in choices.items():
            changed = self.sources(choice) ^ self.sources()
            if any(node.split(".")[0] != group for _, node in changed):
                return self.compose(*choices.values())  # it reaches beyond its own branch
        return self.compose() | {group: self.compose(choices[group])[group] for group in chosen}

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
        pointers = " ".join({value for value in map(str, flat.values()) if "${" in value})
        unresolved = "${" in str(axes)
        early = [
            key
            for key in keys
            if unresolved or flat.get(key) == "???" or _pointed_at(key, pointers)
        ]
        late = [key for key in keys if key not in early]
        for first in product(*(axes[key] for key in early)):
            rest = dict(_with_all(tree, early, first))
            algo = json.dumps(rest.pop("algo"))
            resolved = self.resolver(json.dumps(rest)).resolve(algo)
            for second in product(*(axes[key] for key in late)):
                yield _with_all(resolved, late, second)


class _Resolver:
    """Resolves all that does not depend on the algorithm once, and the rest for each algorithm."""

    def __init__(self, text: str) -> None:
        tree = json.loads(text)
        # Whatever reads the algorithm fails for now, even where it has a default to fall back on.
        self.config = OmegaConf.create(tree | {"algo": "${not_yet_chosen}"})
        self.keys = [key for key in [*tree, "algo"] if key not in WHOLE_SWEEP]
        self.common: Tree = {}
        for key in self.keys:
            with suppress(OffrlError):
                self.common[key] = self._value(key)
        self.resolve = cache(self._resolve)

    def _resolve(self, algo: str) -> Tree:
        self.config.algo = json.loads(algo)
        return self.common | {key: self._value(key) for key in self.keys if key not in self.common}

    def _value(self, key: str) -> Any:
        try:
            if not OmegaConf.is_config(value := self.config[key]):
                return value
            return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
        except MissingMandatoryValue as error:
            raise OffrlError(f"{error.full_key} needs a value: add {error.full_key}=...") from error
        except OmegaConfBaseException as error:
            raise OffrlError(
                f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}"
            ) from error
