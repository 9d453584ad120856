"""A line on the terminal that shows, once a command has been silent a while, that it works."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SILENCE_S, _TICK_S = 1.0, 0.2
_WIDTH = 60


class Status:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._words, self._is_shown, self._quiet_since = "", False, 0.0

    def start(self) -> None:
        """Nothing is shown where standard error is a file or a pipe."""
        if sys.stderr.isatty():
            self._words, self._quiet_since = "Working", time.monotonic()
            self._stop = threading.Event()
            threading.Thread(target=self._tick, args=[self._stop], daemon=True).start()

    def stop(self) -> None:
        with self.cleared():
            self._stop.set()

    def report(self, fraction: float, label: str) -> None:
        self._words = f"{fraction:4.0%} {label}"

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """For printing something else."""
        with self._lock:
            if self._is_shown:
                self._write("")
            yield
            self._quiet_since = time.monotonic()

    def _tick(self, stop: threading.Event) -> None:
        start = time.monotonic()
        while not stop.wait(_TICK_S):
            with self._lock:
                if not stop.is_set() and (now := time.monotonic()) > self._quiet_since + _SILENCE_S:
                    self._write(f"{self._words[: _WIDTH - 10]}… {now - start:.0f} s")

    def _write(self, line: str) -> None:
        # Spaces wipe the line before, since not every terminal takes escape codes.
        print(f"\r{line:{_WIDTH}}\r", end="", file=sys.stderr, flush=True)
        self._is_shown = bool(line)


STATUS = Status()
