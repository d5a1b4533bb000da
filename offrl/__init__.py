"""Offline reinforcement learning: measure a dataset, sweep algorithms, choose a policy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offrl.algos.policy import Policy, load_policy
    from offrl.data.dataset import Dataset
    from offrl.data.file import load_dataset, save_dataset
    from offrl.data.spaces import Box, Discrete
    from offrl.envs.make import make_env
    from offrl.errors import OffrlError

__all__ = [
    "Box",
    "Dataset",
    "Discrete",
    "OffrlError",
    "Policy",
    "load_dataset",
    "load_policy",
    "make_env",
    "save_dataset",
]

# Imported on first use, so that the command line starts without loading torch.
_HOMES = {
    "Box": "data.spaces",
    "Dataset": "data.dataset",
    "Discrete": "data.spaces",
    "OffrlError": "errors",
    "Policy": "algos.policy",
    "load_dataset": "data.file",
    "load_policy": "algos.policy",
    "make_env": "envs.make",
    "save_dataset": "data.file",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'offrl' has no attribute {name!r}")
    return getattr(import_module(f"offrl.{_HOMES[name]}"), name)
