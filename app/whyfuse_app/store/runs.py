"""Jobs in the one worker process, kept so that the page which asked for each can find it again."""

from __future__ import annotations

import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from whyfuse.errors import RunError

if TYPE_CHECKING:
    from whyfuse.runtime.worker import Job, Worker

_MOST_JOBS = 256


class Runs:
    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._jobs: OrderedDict[Hashable, Job] = OrderedDict()
        self._lock = threading.Lock()

    def start(
        self, key: Hashable, function: Callable[..., Any], /, *args: Any, **keywords: Any
    ) -> Job:
        """As `Worker.submit`. It takes the place of any job under `key`, and cancels that."""
        from whyfuse.runtime.worker import Worker

        self.cancel(key)
        with self._lock:
            self._worker = self._worker or Worker()
            try:
                job = self._jobs[key] = self._worker.submit(function, *args, **keywords)
            except (pickle.PicklingError, AttributeError, TypeError):
                raise RunError(
                    "The page runs only backends whose class is in a module that can be imported; "
                    "use `whyfuse run` for this one."
                ) from None
            if len(self._jobs) > _MOST_JOBS:
                self._jobs.popitem(last=False)[1].cancel()
        return job

    def get(self, key: Hashable) -> Job | None:
        return self._jobs.get(key)

    def cancel(self, key: Hashable) -> None:
        """End a job, and forget it."""
        with self._lock:
            job = self._jobs.pop(key, None)
        if job:
            job.cancel()

    def forget(self, job: Job) -> None:
        """For a job whose result is large, and has been handed over."""
        with self._lock:
            for key in [key for key, kept in self._jobs.items() if kept is job]:
                del self._jobs[key]

    def cancel_unfinished(self, which: Callable[[Hashable], bool]) -> None:
        with self._lock:
            keys = [key for key, job in self._jobs.items() if not job.ended and which(key)]
        for key in keys:
            self.cancel(key)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
