"""From stored observations to what networks see, before scaling. Written once, for every use."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from offrl.data.dataset import Dataset
from offrl.data.features import Feature, Features
from offrl.data.spaces import Box, Discrete, Spec
from offrl.nn import one_hot
from offrl.training.source import decode, rows

_UNBOUNDED = 1e30


class Encoder:
    """Shapes: C stored columns, F features of one step, K earlier steps. It holds no state."""

    def __init__(self, spec: Spec, device: torch.device) -> None:
        self.spec, self.features = spec, spec.features or Features(())
        columns = self.features.columns
        self.origins = np.array([each.origin for each in columns])
        # Each output is a column's number, or whether it holds some code, or whether it is empty.
        outputs: list[tuple[int, str, float]] = []
        for index, column in enumerate(columns):
            if column.allows is None:
                outputs += [(index, "code", code) for code in range(len(column.categories))]
                outputs += [(index, "number", 0)] * (not column.categories)
                outputs += [(index, "gap", 0)] * column.gaps
        masks = {each.allows: index for index, each in enumerate(columns)}
        for action in range(spec.num_actions * spec.masked):
            outputs.append((masks[action], "code", 1) if action in masks else (0, "always", 0))

        def table(values: Sequence[object]) -> Tensor:
            return torch.tensor(values, device=device)

        sources = [columns[index] for index, _, _ in outputs]
        self.source, self.code = (table([each[part] for each in outputs]) for part in (0, 2))
        self.is_number, self.is_gap, self.always = (
            table([each[1] == kind for each in outputs]) for kind in ("number", "gap", "always")
        )
        self.fill = table([float(each.fill) for each in sources])
        self.low, self.high, self.softness = table([*map(_limits, sources)]).view(-1, 3).T

    def shifted(self, stored: np.ndarray) -> np.ndarray:
        """Ready for 32 bits."""
        return (stored - self.origins).astype(np.float32) if self.origins.any() else stored

    def __call__(self, codes: Tensor, memory: Tensor | None = None) -> Tensor:
        """`shifted` observations [..., C] -> [..., obs_dim]. Without `memory`, at a first step."""
        now = self.present(codes)
        return self.with_past(now, memory) if self.spec.history else now

    def present(self, codes: Tensor) -> Tensor:
        """The features of one step, followed by its mask."""
        if not self.spec.features:
            return decode(codes, self.spec.encoding)
        values = decode(codes, self.spec.encoding).index_select(-1, self.source)
        gap = values.isnan()
        number = torch.where(gap, self.fill, values)
        inside = torch.minimum(torch.maximum(number, self.low), self.high)
        excess = number - inside
        number = inside + excess.sign() * self.softness * (excess.abs() / self.softness).log1p()
        flag = (self.is_gap & gap) | (~self.is_gap & (values == self.code)) | self.always
        return torch.where(self.is_number, number, flag.float())

    def with_past(self, now: Tensor, memory: Tensor | None) -> Tensor:
        present, mask = now[..., : self.features.present], now[..., self.features.present :]
        # Before an episode's start stands the present, which is no stranger to the scaler.
        blank = torch.nn.functional.pad(present, (0, self.spec.num_actions + 1))[..., None, :]
        past = blank.expand(*blank.shape[:-2], self.spec.history, -1)
        if memory is not None:
            past = torch.where(memory[..., -1:] > 0.5, memory, past)
        return torch.cat([present, past.flatten(-2), mask], -1)

    def step(self, obs: Tensor, action: Tensor) -> Tensor:
        """How an encoded observation and its action are remembered: [..., F + A + 1]."""
        if isinstance(self.spec.actions, Discrete):
            action = one_hot(action, self.spec.num_actions)
        return torch.cat(
            [obs[..., : self.features.present], action, torch.ones_like(obs[..., :1])], -1
        )

    def memory(self, obs: Tensor, action: Tensor) -> Tensor:
        """For the observation that follows these: [..., K, F + A + 1], the latest first."""
        latest, size = self.step(obs, action), self.features.present
        older = obs[..., size : size + (self.spec.history - 1) * latest.shape[-1]]
        return torch.cat([latest, older], -1).unflatten(-1, (self.spec.history, -1))

    def numbers(self) -> np.ndarray:
        """[obs_dim] true for amounts. The rest lie within 0 and 1, and need no scaling."""
        present = self.is_number[: self.features.present].tolist()
        found = present + (present + [False] * (self.spec.num_actions + 1)) * self.spec.history
        return np.array(found + [False] * (self.spec.obs_dim - len(found)))


def recent(obs: Tensor, spec: Spec) -> Tensor:
    """Encoded observations with a longer history, cut to what `spec` sees."""
    masks = spec.num_actions * spec.masked
    if obs.shape[-1] == spec.obs_dim:
        return obs
    return torch.cat([obs[..., : spec.obs_dim - masks], obs[..., obs.shape[-1] - masks :]], -1)


def _limits(column: Feature) -> list[float]:
    low, high = column.usual or (-_UNBOUNDED, _UNBOUNDED)
    return [low, high, (high - low) / 4 or abs(low) or 1.0]


def beyond_limits(number: np.ndarray, column: Feature) -> np.ndarray:
    """Undoes the drawing in of far values."""
    low, high, softness = _limits(column)
    excess = number - (inside := number.clip(low, high))
    return inside + np.sign(excess) * softness * np.expm1(np.abs(excess) / softness)


class Observations:
    """Those of some datasets, end to end on a device. Earlier steps are looked up, not copied."""

    def __init__(self, datasets: Sequence[Dataset], device: torch.device) -> None:
        self.encoder = Encoder(spec := datasets[0].spec, device)
        self.codes = join([self.encoder.shifted(each.observations) for each in datasets], device)
        if spec.history:
            lengths = np.concatenate([each.episode_lengths for each in datasets]) + 1
            age = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
            self.age = torch.from_numpy(age.astype(np.int32)).to(device)
            taken = [np.insert(unit_actions(each), each.episode_ends, 0, 0) for each in datasets]
            self.actions, self.lags = join(taken, device), torch.arange(spec.history, device=device)

    def at(self, row: Tensor) -> Tensor:
        """[...] rows -> [..., obs_dim]"""
        memory = None
        if self.encoder.spec.history:
            begun = rows(self.age, row)[..., None] > self.lags
            earlier = (row[..., None] - self.lags - 1) * begun
            obs = self.encoder.present(rows(self.codes, earlier))
            action = rows(self.actions, earlier)
            memory = self.encoder.step(obs, action) * begun[..., None]
        return self.encoder(rows(self.codes, row), memory)

    def chunks(self, row: np.ndarray, size: int) -> Iterator[Tensor]:
        """[1, size, obs_dim] at a time."""
        for part in torch.from_numpy(row).split(size):
            yield self.at(part[None].to(self.codes.device))


def unit_actions(dataset: Dataset) -> np.ndarray:
    space = dataset.spec.actions
    return space.to_unit(dataset.actions) if isinstance(space, Box) else dataset.actions


def join(parts: list[np.ndarray], device: torch.device) -> Tensor:
    """Concatenate on the device, in a type that torch can index."""
    kind = np.result_type(*parts)
    if kind.kind == "f":
        kind = np.dtype(np.float32)
    elif kind.kind == "u" and kind.itemsize > 1:
        kind = np.dtype(np.int64)
    dtype = torch.from_numpy(np.empty(0, kind)).dtype
    if len(parts) == 1 and parts[0].dtype == kind and parts[0].flags.c_contiguous:
        return torch.from_numpy(parts[0]).to(device)  # on a CPU, without a copy
    whole = torch.empty(sum(map(len, parts)), *parts[0].shape[1:], dtype=dtype, device=device)
    for section, part in zip(whole.split([len(part) for part in parts]), parts, strict=True):
        section.copy_(torch.from_numpy(part))
    return whole
