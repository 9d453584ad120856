"""Which runner a backend gets on this machine."""

from typing import NamedTuple

from whyfuse.backends import Backend
from whyfuse.errors import BackendError
from whyfuse.runtime.cpu import CpuRunner, cpu_name
from whyfuse.runtime.reference import ReferenceRunner
from whyfuse.runtime.runner import HasRunner, Runner
from whyfuse.runtime.webgpu import WebGpuRunner, find_gpu


class Device(NamedTuple):
    runner: str
    device: str  # blank if it is missing
    stand_in: bool
    note: str  # why it is missing or a stand-in, and what it lacks


def devices() -> list[Device]:
    """What each built-in runner runs on here."""
    gpu = find_gpu()
    return [
        Device(WebGpuRunner.name, "", False, gpu)
        if isinstance(gpu, str)
        else Device(
            gpu.name, gpu.device, bool(gpu.stand_in), f"{gpu.stand_in} {gpu.lacks}".strip()
        ),
        Device(CpuRunner.name, cpu_name(), False, ""),
        Device(ReferenceRunner.name, cpu_name(), False, ""),
    ]


def runner_for(backend: Backend) -> Runner:
    if isinstance(backend, HasRunner):
        runner = backend.runner()
        if not isinstance(runner, Runner):
            raise BackendError(f"The runner of {backend.name} is not a whyfuse.runtime.Runner.")
        return runner
    match backend.profile.runner:
        case "reference":
            return ReferenceRunner()
        case "onnxruntime-cpu":
            return CpuRunner()
        case "webgpu":
            gpu = find_gpu()
            return CpuRunner(f"{gpu} The CPU ran {backend.name}.") if isinstance(gpu, str) else gpu
    return CpuRunner(f"{backend.name} has no device of its own, so the CPU ran it.")
