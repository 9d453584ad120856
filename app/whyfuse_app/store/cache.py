"""A bounded cache for threads, in which a value is computed once however many ask for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Cache:
    def __init__(self, most: float, weigh: Callable[[Any], float] = lambda _: 1) -> None:
        """It holds values up to the weight `most`, and always the one used last."""
        self._most = most
        self._weigh = weigh
        self._entries: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value under `key`. A failure reaches everyone who waits for it, and is not kept."""
        mine: Future[T] = Future()
        with self._lock:
            entry = self._entries.setdefault(key, mine)
            self._entries.move_to_end(key)
        if entry is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                mine.set_exception(error)
                with self._lock:
                    self._entries.pop(key, None)
                raise
            # Only now, so that bad input pushes nothing out.
            with self._lock:
                while len(self._entries) > 1 and self._weight() > self._most:
                    self._entries.popitem(last=False)
        return cast(T, entry.result())

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def _weight(self) -> float:
        done = (x for x in self._entries.values() if x.done() and not x.exception())
        return sum(self._weigh(entry.result()) for entry in done)

    def has(self, key: Hashable) -> bool:
        """Whether `get` would answer without waiting."""
        with self._lock:
            return key in self._entries and self._entries[key].done()
