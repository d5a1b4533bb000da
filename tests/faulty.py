"""An algorithm for `target:`, of which one seed ruins its process's GPU."""

import torch

from offrl.algos.discrete.dqn import DQN
from tests.pretend_gpu import Card

RUINOUS_SEED = 2


class Ruinous(DQN):
    def refresh(self, data):
        if RUINOUS_SEED in self.members.seeds:
            for mode in torch.overrides._get_current_function_mode_stack():
                if isinstance(mode, Card):
                    mode.lasting_error = "CUDA error: device-side assert triggered"
            data.sizes[data.sizes + 10**6].sum().item()
