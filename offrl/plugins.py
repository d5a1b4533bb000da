"""Finding a class by its built-in name, or by the `target: module:Class` of a user's YAML file."""

import ast
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Generic, TypeVar

from offrl.errors import OffrlError, unknown
from offrl.files import digest

T = TypeVar("T")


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
    """Names the code of a user's class: its module, and the user's others that it draws on."""
    libraries = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    sources: dict[str, str] = {}
    waiting = [inspect.getmodule(kind)]
    while waiting:
        module = waiting.pop()
        file = getattr(module, "__file__", None) or ""
        if module is None or module.__name__ in sources or not file.endswith(".py"):
            continue
        package = module.__name__.partition(".")[0]
        alongside = package == kind.__module__.partition(".")[0]
        if package != "offrl" and (alongside or not file.startswith(libraries)):
            tree = ast.parse(Path(file).read_bytes())
            sources[module.__name__] = ast.unparse(tree)  # comments and layout do not count
            imported = [each.module for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)]
            waiting += [sys.modules.get(name or "") for name in imported]
            waiting += map(inspect.getmodule, vars(module).values())
    return digest(sources)
