"""A first-in, first-out store of transitions for each member."""

import torch
from torch import Tensor, nn

from offrl.data.spaces import Discrete, Spec
from offrl.nn import Members
from offrl.training.source import Batch, Source, decode, rows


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
        self.register_buffer("sizes", members.full(1, 1, dtype=torch.int64))
        self.tables = [getattr(self, name).flatten(0, 1) for name in layout]
        self.first = capacity * torch.arange(len(members), device=members.device)[:, None]

    def add(self, steps: Batch, keep: Tensor | None = None) -> None:
        """Store one transition a member, or those [M, B] marked in `keep`. None is yet scaled."""
        counts = 1 if keep is None else keep.cumsum(1)
        index = (self.first + (self.written + counts - 1) % self.capacity).flatten()
        chosen = slice(None) if keep is None else keep.flatten()
        for table, values in zip(self.tables, steps, strict=False):
            table.index_copy_(0, index[chosen], values.flatten(0, 1)[chosen].to(table))
        self.written += 1 if keep is None else keep.sum(1, keepdim=True)
        torch.clamp(self.written, 1, self.capacity, out=self.sizes)

    def take(self, index: Tensor) -> Batch:
        index = index + self.first
        stored = Batch(*(rows(table, index) for table in self.tables))
        obs, next_obs = (decode(each, self.spec.encoding) for each in (stored.obs, stored.next_obs))
        return self._scaled(stored._replace(obs=obs, next_obs=next_obs))


def changing_state(module: nn.Module) -> list[Tensor]:
    """All that an update may change. It only reads the rows of a buffer, which can be gigabytes."""
    read_only = {
        id(getattr(each, name))
        for each in module.modules()
        if isinstance(each, Buffer)
        for name in Batch._fields[:5]
    }
    return [
        each for each in module.state_dict(keep_vars=True).values() if id(each) not in read_only
    ]
