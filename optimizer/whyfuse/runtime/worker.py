"""Runs jobs one at a time in another process, which can be cancelled and may crash.

    worker = Worker()  # one for the whole program, so that timings never disturb each other
    job = worker.submit(profile_file, "model.onnx", {"fp16": True}, layers=True)
    job.state                # "queued", "running", then "done", "failed" or "cancelled"
    job.fraction, job.label  # how far it has come, and what it is doing
    job.result               # once done
    job.error                # once failed: one sentence
    job.cancel()             # at once, by ending the process; the next job starts another
    job.wait()               # for a caller that has nothing else to do

The function must be importable and take the keyword `progress`, a Progress. Its arguments and
its result are pickled, so pass paths and settings, not models; only this module's own messages
are ever unpickled. `jobs` has the functions for a run. Any thread may call any of the above.

The process starts with the first job. It ends when it has been idle for a while, which frees its
memory, on `close()`, and with this process, however that ends.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

State = Literal["queued", "running", "done", "failed", "cancelled"]

_IDLE_SECONDS = 120
# Not multiprocessing, which would run the caller's main script again in the child.
_COMMAND = (sys.executable, "-P", "-m", "whyfuse.runtime.worker_process")


class Job:
    def __init__(self, request: bytes, worker: "Worker") -> None:
        self.state: State = "queued"
        self.fraction = 0.0
        self.label = "Waiting for another run"
        self.result: Any = None
        self.error = ""
        self._request = request
        self._worker = worker
        self._ended = threading.Event()

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the job ended in that time."""
        return self._ended.wait(seconds)

    def cancel(self) -> None:
        self._worker._cancel(self)

    def _end(self, state: State) -> None:
        if not self.ended:
            self.state, self._request = state, b""
            self._ended.set()


class Worker:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()  # over the states of jobs, and `_process`
        self._process: subprocess.Popen[bytes] | None = None
        self._running: Job | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="whyfuse-worker", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def submit(self, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Job:
        job = Job(pickle.dumps((function, args, keywords)), self)
        with self._lock:
            if self._closed:
                job._end("cancelled")
            self._queue.put(job)
        return job

    def close(self) -> None:
        """Cancel every job, and end the process."""
        atexit.unregister(self.close)
        with self._lock:
            self._closed = True
            self._queue.put(None)
        if running := self._running:
            running.cancel()
        self._thread.join()

    def _cancel(self, job: Job) -> None:
        with self._lock:
            if job.state == "running" and self._process:
                self._process.kill()
            job._end("cancelled")

    def _serve(self) -> None:
        while True:
            try:
                job = self._queue.get(timeout=_IDLE_SECONDS)
            except queue.Empty:
                self._stop_process()
                continue
            if job is None:
                self._stop_process()
                return
            self._run(job)

    def _run(self, job: Job) -> None:
        if self._process and self._process.poll() is not None:  # it died while idle
            self._stop_process()
        try:
            with self._lock:
                if self._closed or job.ended:
                    return job._end("cancelled")
                process = self._process = self._process or _start_process()
                job.state, job.label, self._running = "running", "Starting", job
                request = job._request
            state, outcome = _converse(process, request, job)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            state, outcome = "failed", _why_it_ended(self._stop_process(), error)
        with self._lock:
            if not job.ended:
                job.result, job.error = (outcome, "") if state == "done" else (None, outcome)
                job._end(state)
            self._running = None
        if job.state == "cancelled":  # it may have answered just before it was killed
            self._stop_process()
        return None

    def _stop_process(self) -> int | None:
        """Returns its exit status, if there was one."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        # It ends by itself when its input closes. Leaving `with` closes that, and waits.
        with suppress(OSError), process:
            pass
        return process.wait()


def _start_process() -> "subprocess.Popen[bytes]":
    path = os.pathsep.join(filter(None, sys.path))
    return subprocess.Popen(
        _COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": path},
        start_new_session=True,  # Ctrl+C is for this process, which then ends the other
    )


def _converse(process: "subprocess.Popen[bytes]", request: bytes, job: Job) -> tuple[State, Any]:
    assert process.stdin and process.stdout
    pickle.dump(request, process.stdin)
    process.stdin.flush()
    while True:
        state, content = pickle.load(process.stdout)
        if state == "running":
            job.fraction, job.label = content
            continue
        try:
            return state, pickle.loads(content)
        except Exception as error:  # a class of the result may not exist in this process
            return "failed", f"The result cannot be read: {error}."


def _why_it_ended(status: int | None, error: Exception) -> str:
    if status is None:
        return f"The worker process could not start: {error}."
    if status == -9:
        return "The worker process was killed, probably because memory ran out."
    return f"The worker process crashed, with {'signal' if status < 0 else 'status'} {abs(status)}."
