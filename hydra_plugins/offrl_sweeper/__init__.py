"""Hydra's door into offrl's sweeps. Every Hydra app imports this, so it loads nothing heavy."""

from dataclasses import dataclass, field
from itertools import product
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
    def __init__(self, params: Any, tasks: Any, grids: Any, select_by: Any, only: Any) -> None:
        pairs = product(tasks.values() or [{}], grids.values() or [{}])
        axes = [{**params, **task, **grid} for task, grid in pairs]
        self.grids = (axes, list(select_by), dict(only))

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.app = (hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> Any:
        from offrl.runs.app import App
        from offrl.runs.grid import Grids
        from offrl.runs.sweep import run_sweep

        return run_sweep(App(*self.app, arguments), Grids(*self.grids))
