"""Datasets on the device. Each is held once, however many members learn from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.data.lengths import closing, time_left
from offrl.errors import OffrlError
from offrl.nn import Members
from offrl.training.encoder import Observations, join, unit_actions
from offrl.training.scaling import fit_scales
from offrl.training.source import Batch, Needs, Source, rows


@dataclass(frozen=True)
class Protocol:
    """How a learner sees its data."""

    time_limits: Literal["bootstrap", "terminal"] = "bootstrap"
    normalize_observations: bool = False
    rescale_rewards: bool = False


RAW, SCALED = Protocol(), Protocol("bootstrap", True, True)


class LoggedData(Source):
    def __init__(
        self,
        datasets: Sequence[Dataset],
        members: Members,
        protocol: Protocol = RAW,
        *,
        needs: Needs = "next_obs",
        discounts: Sequence[float] = (),
        held_out: Sequence[Dataset] = (),
    ) -> None:
        """Each sequence has one entry a member. `discounts` is for `needs="return_to_go"`."""
        super().__init__(datasets[0].spec, members, "batches")
        device = members.device
        distinct = list(dict.fromkeys(datasets))
        self.observations = Observations(distinct, device)
        first_rows = _offsets({each: len(each.observations) for each in distinct})

        if needs != "return_to_go":
            discounts = [0.0] * len(datasets)
        keys = list(zip(datasets, discounts, strict=True))
        blocks = {
            (dataset, discount): _columns(dataset, needs, discount, protocol)
            for dataset, discount in dict.fromkeys(keys)
        }
        self.columns = {
            name: join([block[name] for block in blocks.values()], device)
            for name in blocks[keys[0]]
        }
        sizes = {key: len(block["row"]) for key, block in blocks.items()}
        firsts = _offsets(sizes)
        self.sizes = torch.tensor([[sizes[key]] for key in keys], device=device)
        self.first = torch.tensor([[firsts[key]] for key in keys], device=device)
        self.first_row = torch.tensor([[first_rows[each]] for each in datasets], device=device)
        fit_scales(self, datasets, protocol.normalize_observations, protocol.rescale_rewards)
        self.reward_shift = self.spec.rewards.shift * protocol.rescale_rewards
        if held_out:
            self.held_out = LoggedData(
                held_out, members, replace(protocol, normalize_observations=False), needs="action"
            )
            self.held_out.scaler.load_state_dict(self.scaler.state_dict())
            self.held_out.reward_unit = self.reward_unit

    def take(self, index: Tensor) -> Batch:
        index = index + self.first
        taken = {name: _widen(rows(column, index)) for name, column in self.columns.items()}
        if "return_to_go" in taken:
            taken["return_to_go"] = taken["return_to_go"] / self.reward_unit
        row = taken.pop("row") + self.first_row
        obs, next_obs = self.observations.at(row), self.observations.at(row + 1)
        return self._scaled(Batch(obs=obs, next_obs=next_obs, **taken))


def _columns(
    dataset: Dataset, needs: Needs, discount: float, protocol: Protocol
) -> dict[str, np.ndarray]:
    """The per-step values of the steps that a learner can use."""
    action = unit_actions(dataset)
    if shift := dataset.spec.rewards.shift * protocol.rescale_rewards:
        dataset = replace(dataset, rewards=dataset.rewards.astype(float) - shift)
    terminated = dataset.terminated | (dataset.truncated & (protocol.time_limits == "terminal"))
    columns = {
        "row": dataset.observation_rows.astype(np.int32),
        "action": action,
        "reward": dataset.rewards.astype(np.float32),
        "terminated": terminated,
    }
    if needs == "next_action":
        columns[needs] = np.roll(action, -1, axis=0)
    elif needs == "return_to_go":
        columns[needs] = dataset.returns_to_go(discount).astype(np.float32)
    elif needs == "closing":
        columns[needs] = closing(dataset)
    elif needs == "time_left":
        columns[needs] = time_left(dataset).astype(np.float32)
    usable = usable_steps(replace(dataset, terminated=terminated), needs)
    if not usable.any():
        raise OffrlError(
            f"This algorithm needs each step's {needs.replace('_', ' ')}, and no step of the "
            "dataset has one. Use a dataset with longer or finished episodes."
        )
    return {name: column[usable] for name, column in columns.items()}


def usable_steps(dataset: Dataset, needs: Needs) -> np.ndarray:
    """[N] true where the log holds what is needed."""
    usable, last = np.ones(len(dataset), bool), dataset.episode_ends - 1
    if needs == "next_obs":
        usable = dataset.has_successor
    elif needs == "next_action":
        usable[last] = dataset.terminated[last]
    elif needs == "return_to_go":
        usable = dataset.finished.repeat(dataset.episode_lengths)
    elif needs == "closing":
        usable = dataset.has_successor | closing(dataset)
    return usable


def _offsets(sizes: dict[Any, int]) -> dict[Any, int]:
    return dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))


def _widen(values: Tensor) -> Tensor:
    return values if values.dtype in (torch.float32, torch.bool) else values.long()
