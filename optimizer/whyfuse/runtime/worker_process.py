"""The other end of a Worker: takes jobs from standard input, and answers on standard output."""

import os
import pickle
import queue
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

from whyfuse.errors import WhyfuseError

_PROGRESS_SECONDS = 0.1  # the least between two reports with one label


class _Answers:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._last = (0.0, "")

    def send(self, state: str, content: Any) -> None:
        pickle.dump((state, content), self._pipe)
        self._pipe.flush()

    def progress(self, fraction: float, label: str) -> None:
        now = time.monotonic()
        if now - self._last[0] >= _PROGRESS_SECONDS or label != self._last[1]:
            self._last = (now, label)
            self.send("running", (float(fraction), str(label)))


def _outcome(request: bytes, answers: _Answers) -> tuple[str, bytes]:
    try:
        function, args, keywords = pickle.loads(request)
        return "done", pickle.dumps(function(*args, **keywords, progress=answers.progress))
    except WhyfuseError as error:
        why = str(error)
    except MemoryError:
        why = "There is not enough memory for this run."
    except Exception as error:
        traceback.print_exc()
        why = f"The run failed unexpectedly, with {type(error).__name__}: {error}"
    return "failed", pickle.dumps(why)


def _listen(requests: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the parent ends, however it does; then so does this, even mid-job."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), os.fdopen(os.dup(0), "rb") as pipe:
        while True:
            requests.put(pickle.load(pipe))
    os._exit(0)


def main() -> None:
    answers = _Answers(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not mix in
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            answers.send(*_outcome(requests.get(), answers))
    os._exit(0)


if __name__ == "__main__":
    main()
