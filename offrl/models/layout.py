"""One step's encoded features as columns to predict, and back."""

import torch
from torch import Tensor

from offrl.data.features import Feature
from offrl.data.spaces import Box, Spec
from offrl.models.predictor import Columns
from offrl.nn import one_hot
from offrl.training.encoder import Encoder


class Layout:
    """A category is a choice. A number is an amount, and so is the flag that says it is missing."""

    def __init__(self, spec: Spec, device: torch.device) -> None:
        self.encoder, self.size = Encoder(spec, device), 0
        self.groups: list[slice] = []
        amounts: list[int] = []
        flags: list[int] = []  # for each amount, the place of its flag, or its own
        fills: list[float] = []
        for column in spec.features.columns if spec.features else [Feature("")] * spec.obs_dim:
            places = range(self.size, self.size + column.width)
            if column.categories and places:
                self.groups.append(slice(places.start, places.stop))
            else:
                flags += [len(amounts) + len(places) - 1] * len(places)
                fills += [column.fill] * len(places)
                amounts += places
            self.size += column.width
        self.options = [group.stop - group.start for group in self.groups]
        order = [*amounts, *(at for each in self.groups for at in range(each.start, each.stop))]
        back = sorted(range(self.size), key=order.__getitem__)
        self.amounts, self.flags, self.back = (
            torch.tensor(each, dtype=torch.int64, device=device) for each in (amounts, flags, back)
        )
        self.fills = torch.tensor(fills, dtype=torch.float32, device=device)
        self.flagged = self.flags != torch.arange(len(flags), device=device)
        width = self.size + spec.num_actions + 1
        past = self.size + torch.arange(spec.history * width, device=device).view(-1, width)
        self.earlier_actions = past[:, self.size : -1].flatten()
        self.whole = None
        if isinstance(space := spec.actions, Box) and space.whole:
            low, high, self.whole = (
                torch.tensor(each, device=device) for each in (space.low, space.high, space.whole)
            )
            self.middle, self.half = (low + high) / 2, torch.where(high > low, (high - low) / 2, 1)

    def as_answered(self, action: Tensor) -> Tensor:
        """Whole quantities are rounded before they reach the world. A gradient passes through."""
        if self.whole is None:
            return action
        rounded = ((self.middle + self.half * action).round() - self.middle) / self.half
        return action + (rounded - action).detach() * self.whole

    def columns(self, obs: Tensor) -> Columns:
        choices = [obs[..., group].argmax(-1) for group in self.groups]
        return Columns(obs.index_select(-1, self.amounts), choices)

    def _missing(self, amounts: Tensor) -> Tensor:
        return self.flagged & (amounts.index_select(-1, self.flags) > 0.5)

    def known(self, obs: Tensor) -> Tensor:
        """[..., C + G] false where a number is missing."""
        missing = self._missing(obs.index_select(-1, self.amounts))
        return ~torch.nn.functional.pad(missing, (0, len(self.groups)))

    def features(self, columns: Columns) -> Tensor:
        amounts = torch.where(self._missing(columns.amounts), self.fills, columns.amounts)
        return self.joined([amounts, *map(one_hot, columns.choices, self.options)])

    def joined(self, parts: list[Tensor]) -> Tensor:
        """The amounts, and then each choice's options, in the order of the features."""
        return torch.cat(parts, -1).index_select(-1, self.back)
