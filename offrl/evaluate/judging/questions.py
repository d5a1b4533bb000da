"""The logged steps on which the models are examined."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.data.split import Parts
from offrl.models.crossfit import Folds, spread_out
from offrl.models.world import NETWORKS
from offrl.nn import Members
from offrl.training import Batch
from offrl.training.logged import LoggedData, usable_steps

_MOST_FRESH, _MOST_SEEN, _CELLS = 16_000, 6000, 2**23


@dataclass(frozen=True)
class Questions:
    batch: Batch  # [1, n, ...], not scaled
    examined: Tensor  # [E, n] each network's share in a step's marks: 0 if it learned from it
    fresh: Tensor  # [n] true where the policies have not learned from the step
    logged_probs: Tensor | None  # [n] of the actions


def questions(parts: Parts, folds: Folds, members: Members, untrained: bool) -> Questions:
    """`untrained` policies have learned from no step of the log, so that all are fresh."""
    room = max(500, _CELLS // (parts.train.spec.obs_dim + parts.train.spec.num_actions))
    networks = torch.arange(NETWORKS, device=members.device)[:, None]

    def drawn(dataset: Dataset, held_out: bool) -> tuple[Tensor | None, ...]:
        data, fresh = LoggedData([dataset], members, needs="closing"), held_out or untrained
        count = min(int(data.sizes), room, _MOST_FRESH if fresh else _MOST_SEEN)
        index = spread_out(data.sizes, count).sort().values
        left_out = (folds(index, data.sizes) == networks).float()
        examined = torch.full_like(left_out, 1 / NETWORKS) if held_out else left_out
        probs = None
        if dataset.action_probs is not None:
            own = dataset.action_probs[usable_steps(dataset, "closing")].astype(np.float32)
            probs = torch.from_numpy(own).to(members.device)[index]
        return *data.take(index), examined, torch.full_like(index, fresh, dtype=torch.bool), probs

    found = [drawn(each, each is parts.test) for each in (parts.test, parts.train) if each]
    *columns, examined, fresh, probs = zip(*found, strict=True)
    return Questions(
        Batch(*(torch.cat(each, 1) if each[0].ndim > 1 else each[0] for each in columns)),
        torch.cat(examined, 1),
        torch.cat(fresh, 1)[0],
        None if any(each is None for each in probs) else torch.cat(probs, 1)[0],
    )
