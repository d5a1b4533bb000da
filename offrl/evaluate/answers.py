"""What a candidate would do at each logged observation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.data.spaces import Discrete, Rewards
from offrl.nn import Members
from offrl.training import Agent, Batch
from offrl.training.encoder import Observations
from offrl.training.logged import LoggedData, Protocol
from offrl.training.source import rows

_CHUNK = 1024


@torch.no_grad()
def answers(candidate: Agent, dataset: Dataset) -> np.ndarray:
    """[N + E, A] for each stored observation: the actions' probabilities, or the action in [-1, 1].

    The candidate gets the raw observation, and scales it in its own way.
    """
    parts, discrete = [], isinstance(dataset.spec.actions, Discrete)
    stored = Observations([dataset], candidate.members.device)
    for obs in stored.chunks(np.arange(len(dataset.observations)), _CHUNK):
        choice: Any = candidate.on_raw(obs)
        parts.append((choice.probs if discrete else choice.mode)[0].cpu().numpy())
    return np.concatenate(parts)


class Answered(LoggedData):
    """One dataset, in which each member's candidate gives `next_action`, or relabels `action`."""

    def __init__(
        self,
        dataset: Dataset,
        given: Sequence[np.ndarray],
        members: Members,
        protocol: Protocol,
        relabel: bool = False,
    ) -> None:
        # A value must be of the rewards as they are.
        unshifted = replace(dataset.spec, rewards=Rewards())
        dataset = replace(dataset, spec=unshifted)
        needs: Any = "action" if relabel else "next_obs"
        super().__init__([dataset] * len(members), members, protocol, needs=needs)
        self.relabel = relabel
        self.answers = torch.from_numpy(np.concatenate(given)).to(members.device)
        self.first_answer = (
            len(given[0]) * torch.arange(len(members), device=members.device)[:, None]
        )

    def take(self, index: Tensor) -> Batch:
        batch, row = super().take(index), rows(self.columns["row"], index) + self.first_answer
        if self.relabel:
            return batch._replace(action=rows(self.answers, row))
        return batch._replace(next_action=rows(self.answers, row + 1))

    def at(self, row: np.ndarray) -> tuple[Tensor, Tensor]:
        """The scaled observations stored in these rows, and the answers to them: [M, n, ...]."""
        index = torch.from_numpy(row).to(self.answers.device).expand(len(self.first_answer), -1)
        obs = self.scaler(self.observations.at(index))
        return obs, rows(self.answers, index + self.first_answer)
