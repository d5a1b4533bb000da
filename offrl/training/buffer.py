"""A first-in, first-out store of transitions for each member."""

import torch
from torch import Tensor

from offrl.data.spaces import Discrete, Spec
from offrl.nn import Members
from offrl.training.source import Batch, Source, rows


class Buffer(Source):
    written: Tensor  # [M, 1] transitions ever added

    def __init__(
        self, spec: Spec, members: Members, capacity: int, obs_type: torch.dtype = torch.float32
    ) -> None:
        super().__init__(spec, members, "buffer")
        self.capacity = capacity
        discrete = isinstance(spec.actions, Discrete)
        layout = {
            "obs": ((spec.obs_dim,), obs_type),
            "action": ((), torch.int64) if discrete else ((spec.num_actions,), torch.float32),
            "reward": ((), torch.float32),
            "next_obs": ((spec.obs_dim,), obs_type),
            "terminated": ((), torch.bool),
        }
        for name, (shape, dtype) in layout.items():
            self.register_buffer(name, members.full(0, capacity, *shape, dtype=dtype))
        self.register_buffer("written", members.full(0, 1, dtype=torch.int64))
        self.register_buffer("sizes", members.full(0, 1, dtype=torch.int64))
        self.tables = [getattr(self, name).flatten(0, 1) for name in layout]
        self.first = capacity * torch.arange(len(members), device=members.device)[:, None]

    def add(self, step: Batch) -> None:
        """Store one transition a member, with its observations neither decoded nor scaled."""
        index = (self.first + self.written % self.capacity).flatten()
        for table, values in zip(self.tables, step, strict=False):
            table.index_copy_(0, index, values.flatten(0, 1).to(table))
        self.written += 1
        torch.clamp(self.written, max=self.capacity, out=self.sizes)

    def take(self, index: Tensor) -> Batch:
        index = index + self.first
        obs, action, reward, next_obs, terminated = (rows(table, index) for table in self.tables)
        return Batch(self._observe(obs), action, reward, self._observe(next_obs), terminated)
