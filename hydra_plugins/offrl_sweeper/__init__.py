"""Hydra's door into offrl's sweeps. Every Hydra app imports this, so it loads nothing heavy."""

import sys
from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf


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
# For schedules: what is `count` steps of a run of `usual` ones, in a run of `steps`.
OmegaConf.register_new_resolver(
    "offrl.in_proportion",
    lambda count, usual, steps: round(count * steps / usual) if type(steps) is int else count,
    replace=True,
)


class PackSweeper(Sweeper):
    def __init__(self, **grids: Any) -> None:
        """The sweep reads them from the config, as it does when Python starts it."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.app = (hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> Any:
        from offrl.runs.config.app import App
        from offrl.runs.config.grid import expand
        from offrl.startup import importing

        app = App(*self.app)
        configs = expand(app)  # a mistyped key is refused before torch is loaded
        with importing():
            from offrl.runs.sweep import planned, train
        train(app, sys.stdout, planned(app, configs))
