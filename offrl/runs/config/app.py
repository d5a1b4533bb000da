"""The Hydra app: its config, its launchers, and the composing of other configs."""

import copy
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import HydraContext, RunMode, TaskFunction
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from offrl.checks import Tree, check
from offrl.errors import OffrlError, unknown
from offrl.runs.config.options import Options
from offrl.runs.config.words import as_typed, quoted

_PACKAGE = Path(__file__).resolve().parents[2]
# Inside the package when installed from a wheel, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("env", "dataset", "algo", "budget", "sweep", "cluster")
OTHER_SWEEPER = (
    "offrl trains its trials in packs, which no other Hydra sweeper can do. Leave hydra/sweeper "
    "out. For a random search, write 'algo.lr=tag(log,interval(1e-4,1e-2))' search.samples=20."
)


@dataclass(frozen=True)
class App:
    context: HydraContext
    task_function: TaskFunction
    config: DictConfig

    @staticmethod
    def open(
        task_function: TaskFunction,
        overrides: Sequence[str],
        config_dir: str | os.PathLike[str] | None = None,
    ) -> "App":
        """As `hydra.main` would, but leaving alone any Hydra app of the caller's own."""
        setup_globals()
        search_path = create_config_search_path(str(CONF))
        if config_dir is not None:
            if not Path(config_dir).is_dir():
                raise OffrlError(f"There is no folder of configs at {config_dir}.")
            search_path.prepend("command-line", f"file://{Path(config_dir).resolve()}", "schema")
        loader = ConfigLoaderImpl(search_path)
        arguments = list(map(leave_to_sweeper, overrides))
        config = loader.load_configuration("config", arguments, RunMode.MULTIRUN)
        return App(HydraContext(loader, Callbacks(config)), task_function, config)

    @property
    def arguments(self) -> list[str]:
        """The overrides, without Hydra's own settings."""
        tasks: Any = OmegaConf.to_container(self.config.hydra.overrides.task)
        return tasks

    @property
    def keys(self) -> list[str]:
        return [argument.lstrip("+").partition("=")[0] for argument in self.arguments]

    @cached_property
    def options(self) -> Options:
        chosen = OmegaConf.masked_copy(self.config, list(Options.model_fields))
        return check(Options, OmegaConf.to_container(chosen, resolve=True))

    @property
    def _presets(self) -> list[str]:
        return [each for each in self.arguments if each.startswith(("sweep=", "cluster="))]

    def group_options(self, group: str) -> list[str]:
        return self.context.config_loader.get_group_options(group)

    def _request(self, choices: Sequence[str]) -> tuple[str, list[str], RunMode]:
        outside = sorted({*self.options.ope} & {*self.group_options("estimators")})
        files = [f"+estimators@estimators.{name}={name}" for name in outside]
        return self.config.hydra.job.config_name, [*self._presets, *files, *choices], RunMode.RUN

    def compose(self, *choices: str) -> Tree:
        """The config with these choices of group options, before interpolation."""
        config = self.context.config_loader.load_configuration(*self._request(choices))
        content: Any = OmegaConf.to_container(config)
        chosen = content.pop("hydra")["runtime"]["choices"]
        for group in ("algo", "dataset"):
            content[group].setdefault("name", chosen[group])
        return content

    def sources(self, *choices: str) -> set[tuple[str | None, str]]:
        """The files that `compose` merges, each with the node that it is merged into."""
        defaults = self.context.config_loader.compute_defaults_list(*self._request(choices))
        return {(each.config_path, each.package or "") for each in defaults.defaults}

    def launch(self, out: Path, pack_files: list[Path], **settings: Any) -> list[JobReturn]:
        """Run one job a pack and wait. `settings` replace those that the launcher has."""
        config = copy.deepcopy(self.config)
        for key in settings.keys() & config.hydra.launcher.keys():
            config.hydra.launcher[key] = settings[key]
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self.context, task_function=self.task_function, config=config
        )
        # The joblib launcher hands these on to joblib, but a config cannot hold a function.
        getattr(launcher, "joblib", {}).update(settings)
        # A job composes the config again, and needs the presets that `hydra.*` overrides refer to.
        common = [*self._presets, f"out={quoted(out)}"]
        jobs = [[*common, f"pack={quoted(file)}"] for file in pack_files]
        return list(launcher.launch(jobs, initial_job_idx=0))


def leave_to_sweeper(argument: str) -> str:
    """Hydra would look for `algo.x` in the default algorithm. The sweeper knows the swept ones."""
    argument = as_typed(argument)
    if re.match(r"\+*hydra/sweeper(?!=packs$)", argument):
        raise OffrlError(OTHER_SWEEPER)
    if re.match(r"(sweep|cluster)=\w+,", argument):
        raise OffrlError(f"'{argument}' cannot be swept. Run one command for each.")
    match = re.match(r"([A-Za-z_][\w.]*)=", argument)
    if not match or match[1] in GROUPS or match[1].startswith("hydra."):
        return argument
    return f"++{argument}"


@contextmanager
def explained() -> Iterator[None]:
    """Turn Hydra's errors into plain messages."""
    try:
        yield
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        raise unknown(group, option, error.options or ()) from error
    except OverrideParseException as error:
        raise OffrlError(
            f"Cannot read '{error.override.removeprefix('++')}'. Write key=value, and put "
            "a value with special characters in quotes: \"key='a=b (c)'\"."
        ) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise OffrlError(str(error) or str(error.__cause__)) from error
