"""Building a graph makes many small records and no garbage, yet each collection rescans them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    # With threads, the first to finish turns it back on, so a busy server still collects.
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
