"""How high and how low the log's amounts go in each state.

A rule often stops dead at a limit that depends on the state, with good reason. A fitted density
has tails beyond such a limit. Two far expectiles both come to rest on it.
"""

import torch
from torch import Tensor, nn

from offrl.data.spaces import Spec
from offrl.nn import MLP, Adam, Members
from offrl.training import Batch

_HIDDEN, _EXPECTILES = (64, 64), (0.99, 0.9995)


class Envelope(nn.Module):
    def __init__(self, members: Members, spec: Spec, lr: Tensor, steps: int) -> None:
        super().__init__()
        self.network = MLP(members, spec.obs_dim, _HIDDEN, (2, 2 * spec.num_actions), "swish")
        self.optimizer = Adam(self.network.parameters(), lr, fading_over=steps)
        self.expectiles = torch.tensor(_EXPECTILES, device=members.device)[:, None]

    def _beyond(self, obs: Tensor, action: Tensor, frozen: bool) -> Tensor:
        """[M, B, 2, 2 A] the amounts and their negatives, less each expectile."""
        return torch.cat([action, -action], -1)[..., None, :] - self.network(obs, frozen) - 1

    def update(self, batch: Batch) -> None:
        beyond = self._beyond(batch.obs, batch.action, frozen=False)
        weight = torch.where(beyond > 0, self.expectiles / (1 - self.expectiles), 1)
        self.optimizer.minimize(weight * beyond.square())

    def forward(self, obs: Tensor, action: Tensor, slack: Tensor) -> Tensor:
        """[M, B, 2 A] how far past the outer one, in units of the gap between the two."""
        inner, outer = self._beyond(obs, action, frozen=True).unbind(-2)
        return outer / ((inner - outer).detach().relu() + slack.repeat(1, 1, 2) + 1e-6)
