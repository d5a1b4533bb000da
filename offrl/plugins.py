"""Finding a class by its built-in name, or by the `target: module:Class` of a user's YAML file."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import util
from pathlib import Path
from pkgutil import resolve_name
from typing import Generic, TypeVar

from offrl.errors import OffrlError, unknown
from offrl.files import digest

T = TypeVar("T")


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith("offrl.")


def target_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


class Registry(Mapping[str, type[T]], Generic[T]):
    """The built-in subclasses of `base`, each imported on first use."""

    def __init__(self, what: str, base: type[T], own: Mapping[str, str]) -> None:
        self.what, self.base, self.own = what, base, own

    def __getitem__(self, name: str) -> type[T]:
        return resolve_name(self.own[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.own)

    def __len__(self) -> int:
        return len(self.own)

    def name_of(self, kind: type) -> str | None:
        return next((name for name, each in self.own.items() if each == target_of(kind)), None)

    def find(self, name: str, target: str | None = None) -> type[T]:
        if target is None:
            if name not in self.own:
                hint = "For a class of your own, add `target: module:Class` to its YAML file."
                raise OffrlError(f"{unknown(self.what, name, self.own)} {hint}")
            return self[name]
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)  # Python looks there for `-m`, but not for an installed command
        try:
            kind = resolve_name(target)
        except (ImportError, AttributeError, ValueError, SyntaxError) as error:
            raise OffrlError(
                f"Cannot import {target}, the target of the {self.what} {name}: {error}. Its "
                "module must be installed, on PYTHONPATH or in the working folder."
            ) from error
        if not (isinstance(kind, type) and issubclass(kind, self.base)):
            raise OffrlError(f"{target} must be a subclass of offrl.{self.base.__name__}.")
        if kind.__module__ == "__main__":
            raise OffrlError(f"Jobs cannot import {target}. Move it into a module of its own.")
        return kind


def source_digest(kind: type) -> str:
    """Names the code of a user's class: its module, and the user's others that it imports."""
    sources: dict[str, str] = {}
    waiting, home = {kind.__module__}, kind.__module__.partition(".")[0]
    while waiting:
        name = waiting.pop()
        if name in sources or not (file := _users_file(name, home)):
            continue
        tree = ast.parse(file.read_bytes())
        sources[name] = ast.unparse(tree)  # comments and layout do not count
        parent = name.rpartition(".")[0]
        waiting |= {parent, *_imported(tree, name if file.stem == "__init__" else parent)}
    return digest(sources)


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """Every name that may be a module, wherever in the file it is imported."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                yield (base := util.resolve_name("." * node.level + (node.module or ""), package))
                yield from (f"{base}.{each.name}" for each in node.names)


def _users_file(name: str, home: str) -> Path | None:
    """Found without importing it. None for a library's module, unless that library is `home`."""
    top, *rest = name.split(".")
    if top in ("", "offrl", "__main__") or not (spec := util.find_spec(top)):
        return None
    stems = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    libraries = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    for file in files if rest else [Path(spec.origin or "")]:
        if file.suffix == ".py" and file.is_file():
            return file if top == home or not str(file).startswith(libraries) else None
    return None
