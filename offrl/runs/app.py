"""The running Hydra app: its config, its launchers, and the composing of other configs."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.types import HydraContext, RunMode, TaskFunction
from omegaconf import DictConfig, OmegaConf


@dataclass(frozen=True)
class App:
    context: HydraContext
    task_function: TaskFunction
    config: DictConfig
    arguments: list[str]  # the command line, without Hydra's own settings

    @property
    def _presets(self) -> list[str]:
        return [each for each in self.arguments if each.startswith(("sweep=", "cluster="))]

    def options(self, group: str) -> list[str]:
        return self.context.config_loader.get_group_options(group)

    def compose(self, *choices: str) -> dict[str, Any]:
        """The config with these choices of group options, before interpolation."""
        loader, name = self.context.config_loader, self.config.hydra.job.config_name
        config = loader.load_configuration(name, [*self._presets, *choices], RunMode.RUN)
        content: Any = OmegaConf.to_container(config)
        del content["hydra"]
        return content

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


def quoted(path: Path) -> str:
    return QuotedString(str(path), Quote.single).with_quotes()
