"""Starting a process of our own quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Libraries make millions of objects that last. Looking among them for garbage is slow."""
    before = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > 2 * before:  # so not in a program that has long been running
            gc.freeze()
        gc.enable()
