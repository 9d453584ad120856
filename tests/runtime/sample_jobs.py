"""Functions that the tests run in a worker process."""

import os
import threading
from unittest import mock

import whyfuse
from whyfuse.errors import RunError
from whyfuse.runtime.execute import subject_of
from whyfuse.runtime.runner import OnDevice
from whyfuse.runtime.webgpu import find_gpu


def run_and_profile(model, feeds, settings, progress, **keywords):
    result = whyfuse.optimize(model, **settings)
    return result.run(feeds), result.profile(feeds, seconds=0, **keywords)


def homes_of_outputs(model, feeds, settings, progress):
    """For each step, its kind and whether what it gave is in the device's memory."""
    run = subject_of(whyfuse.optimize(model, **settings), feeds)[0].start()
    return [(step.kind, isinstance(run.values[step.outputs[0]], OnDevice)) for step in run]


def gpu_unless_allowed(progress):
    """What is found in this process if a software adapter is not asked for."""
    with mock.patch.dict(os.environ, ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER="0"):
        found = find_gpu.__wrapped__()
    return found if isinstance(found, str) else found.device


def process_id(progress):
    print("what a job prints does not disturb its answer")
    return os.getpid()


def hang(progress):
    progress(0.5, f"process {os.getpid()}")
    threading.Event().wait()


def crash(progress):
    os._exit(7)


def refuse(progress):
    raise RunError("That cannot be run.")


def slip(progress):
    return {}["key"]
