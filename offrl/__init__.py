"""Offline reinforcement learning: measure a dataset, sweep algorithms, choose a policy."""

import lazy_loader

# The names of __init__.pyi, each imported on first use, so that commands start without torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
