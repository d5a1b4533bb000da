"""Hydra's door into offrl's sweeps. Every Hydra app imports this, so it loads nothing heavy."""

from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


@dataclass
class PackSweeperConf:
    _target_: str = "hydra_plugins.offrl_sweeper.PackSweeper"
    params: dict[str, str] = field(default_factory=dict)  # axes of every grid
    grids: dict[str, dict[str, str]] = field(default_factory=dict)


ConfigStore.instance().store("packs", PackSweeperConf, group="hydra/sweeper", provider="offrl")


class PackSweeper(Sweeper):
    def __init__(self, params: dict[str, str], grids: dict[str, dict[str, str]]) -> None:
        self.grids = [{**params, **grid} for grid in grids.values()] or [dict(params)]

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.app = (hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> Any:
        from offrl.runs.app import App
        from offrl.runs.sweep import run_sweep

        return run_sweep(App(*self.app, arguments), self.grids)
