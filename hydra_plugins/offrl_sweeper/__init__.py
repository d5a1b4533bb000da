"""Hydra's door into offrl's sweeps. Every Hydra app imports this, so it loads nothing heavy."""

import sys
from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


@dataclass
class PackSweeperConf:
    _target_: str = "hydra_plugins.offrl_sweeper.PackSweeper"
    # The trials are those of `params` × each of `tasks` × each of `grids`.
    params: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, Any] = field(default_factory=dict)
    grids: dict[str, Any] = field(default_factory=dict)
    # For these keys, a value that some grids list picks those grids. Others replace the axis.
    select_by: list[str] = field(default_factory=list)
    only: dict[str, Any] = field(default_factory=dict)  # as if given on the command line


ConfigStore.instance().store("packs", PackSweeperConf, group="hydra/sweeper", provider="offrl")


class PackSweeper(Sweeper):
    def __init__(self, **grids: Any) -> None:
        """The sweep reads them from the config, as it does when Python starts it."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.app = (hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> Any:
        from offrl.runs.config.app import App
        from offrl.runs.sweep import train

        train(App(*self.app), sys.stdout)
