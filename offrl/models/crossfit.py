"""Training a predictor so that each network leaves out its own part of the log.

That part stops the network's training in time, and later shows its errors on unseen steps.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from offrl.models.predictor import Columns, Prediction, Predictor
from offrl.models.priors import fit_priors
from offrl.nn import Adam, Members
from offrl.training import Batch, Count, Positive, Source, Widths
from offrl.training.validation import SHUFFLE, keep

_PRIOR_CELLS, _CHECKED_CELLS, _CHECKED_ROWS = 2**21, 2**17, 2048
# The prior's strength, and the steps from which a log no longer needs it.
_SPARSITY, _ENOUGH = 25, 4000


@dataclass(frozen=True)
class CrossfitConfig:
    steps: Count
    hidden: Widths
    batch_size: Count
    validate_every: Count
    lr: Positive


class Rows(NamedTuple):
    """A batch, as one predictor sees it."""

    inputs: Tensor  # [M, E or 1, B, I]
    target: Columns
    before: Columns | None
    known: Tensor  # [M, E or 1, B, C + G] false where a target says nothing


class Folds(nn.Module):
    """Deals the log out in short stretches, since neighbouring steps are alike."""

    salt: Tensor

    def __init__(self, members: Members, count: int) -> None:
        super().__init__()
        self.count = count
        self.register_buffer("salt", members.stream("folds").integers(2**30, 1))

    def forward(self, index: Tensor, sizes: Tensor) -> Tensor:
        """The fold of each of the steps [M, B]. Each run of `count` stretches holds every fold."""
        stretch = index // (sizes // 200).clamp(1, 50)
        turn = (stretch // self.count + self.salt) * SHUFFLE >> 16
        return (stretch + turn) % self.count


def spread_out(sizes: Tensor, count: int) -> Tensor:
    """[M, count] steps from all over each member's log. They repeat only if it is shorter."""
    return torch.arange(count, device=sizes.device) * SHUFFLE % sizes


class Crossfit(nn.Module):
    """It trains a copy of the networks. The predictor keeps the weights at which each did best."""

    error: Tensor  # [M, E]

    def __init__(
        self,
        predictor: Predictor,
        folds: Folds,
        rows: Callable[[Batch, Source], Rows],
        cfg: CrossfitConfig,
        members: Members,
        mean_weight: float = 0,
        sparse: bool = False,
    ) -> None:
        """`mean_weight` adds the squared error of the first amount's mean to the loss.

        A `sparse` network drops the inputs that a short log shows no need of.
        """
        super().__init__()
        self.mean_weight, self.sparse, self.onset = mean_weight, sparse, cfg.steps / 10
        self.shared, self.rows = (predictor, folds), rows  # their owner saves them
        self.network = copy.deepcopy(predictor.network).requires_grad_(True)
        self.optimizer = Adam(self.network.parameters(), cfg.lr, 1e-2, fading_over=cfg.steps)
        self.register_buffer("error", members.full(torch.inf, predictor.count))

    def _taught(self, index: Tensor, data: Source) -> Tensor:
        """[M, E, B] true where a network may learn from the step."""
        predictor, folds = self.shared
        networks = torch.arange(predictor.count, device=index.device)[:, None]
        return folds(index, data.sizes)[:, None] != networks

    def _predict(self, rows: Rows, live: bool = True) -> Prediction:
        return self.shared[0](rows.inputs, rows.before, self.network if live else None)

    @torch.no_grad()
    def begin(self, data: Source) -> None:
        most = max(1000, _PRIOR_CELLS // (data.spec.obs_dim + data.spec.num_actions))
        index = spread_out(data.sizes, min(most, int(data.sizes.max())))
        rows, taught = self.rows(data.take(index), data), self._taught(index, data)
        for member, size in enumerate(data.sizes[:, 0].tolist()):
            own = (member, 0, slice(size))
            target, before = (
                each and Columns(each.amounts[own], [code[own] for code in each.choices])
                for each in (rows.target, rows.before)
            )
            assert target
            given = (rows.inputs[own], target, before, rows.known[own], taught[member, :, :size])
            fit_priors(self.shared[0], member, *given)

    def update(self, index: Tensor, batch: Batch, data: Source) -> Tensor:
        rows = self.rows(batch, data)
        found = self._predict(rows)
        loss = -(found.log_probs(rows.target) * rows.known).mean(-1)
        if self.mean_weight:
            own = self.shared[0]  # whose unit is next to 0 where a linear map says all
            unit = own.unit.maximum((own.high - own.low) / 100)
            error = (found.amounts.mean - rows.target.amounts) / unit
            loss = loss + self.mean_weight * error[..., 0].square()
        counted = loss * self._taught(index, data)
        self.optimizer.minimize(counted + self._cost_of_inputs(data) if self.sparse else counted)
        return loss

    def _cost_of_inputs(self, data: Source) -> Tensor:
        """[M, E, 1]. Without it, a network learns noise by heart before it finds a threshold.

        It sets in gradually and spares the strongest input, since a use can take a while to show.
        """
        sizes = next(self.network.parameters()).norm(dim=-1)  # [M, E, I]
        cost = (sizes / sizes.amax(-1, keepdim=True) + 0.02).log().sum(-1, keepdim=True)
        begun = (self.optimizer.steps[:, None] / self.onset).clamp(max=1)
        return (_SPARSITY * begun * (1 / data.sizes - 1 / _ENOUGH).clamp(min=0))[..., None] * cost

    def _unseen(self, data: Source) -> Rows:
        """For each network, steps of the fold that it leaves out."""
        predictor = self.shared[0]
        count = max(128, min(_CHECKED_ROWS, _CHECKED_CELLS // predictor.prior.shape[-1] * 4))
        index = spread_out(data.sizes, predictor.count * count)
        taught, order = self._taught(index, data).sort(dim=-1, stable=True)
        rows = self.rows(data.take(index.gather(1, order[..., :count].flatten(1))), data)

        def dealt(values: Tensor) -> Tensor:
            return values[:, 0].unflatten(1, (predictor.count, count))

        target, before = (
            each and Columns(dealt(each.amounts), [*map(dealt, each.choices)])
            for each in (rows.target, rows.before)
        )
        assert target
        return Rows(
            dealt(rows.inputs), target, before, dealt(rows.known) & ~taught[..., :count, None]
        )

    def validate(self, data: Source) -> None:
        predictor, rows = self.shared[0], self._unseen(data)
        error = -(self._predict(rows).log_probs(rows.target) * rows.known).sum((-2, -1))
        improved = error <= self.error
        keep(predictor.network, self.network, improved)
        self.error.copy_(torch.where(improved, error, self.error))
        if (count := len(predictor.rounds)) > 1 and self.optimizer.has_faded:
            scores = self._predict(rows, live=False).amounts.normal_scores(rows.target.amounts)
            for member, own in enumerate((scores * rows.known[..., :count]).flatten(1, 2)):
                predictor.mixing[member] = _copula(own)


def _copula(scores: Tensor) -> Tensor:
    """[n, C] normal scores -> [C, C], which gives independent normal draws their correlation."""
    products = scores.double().nan_to_num().T @ scores.double().nan_to_num()
    products += torch.diag(1e-4 * products.diag() + 1e-6)
    sizes = products.diag().sqrt()
    return torch.linalg.cholesky(products / sizes / sizes[:, None], upper=True).float()
