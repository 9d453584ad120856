import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from whyfuse.jobs import find_devices
from whyfuse.runtime import comparisons, hardware
from whyfuse.runtime.worker import Worker


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    """So that these tests see the same on every machine. `on_gpu` has a process of its own."""
    for module in (hardware, comparisons):
        monkeypatch.setattr(module, "find_gpu", lambda: "No GPU was found.")


def software_adapter():
    """The variables for the Vulkan driver that comes with Chromium, unless another is named."""
    variables = {"ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    beside_program = Path(shutil.which("chromium") or "chromium").resolve().parent
    for folder in (Path("/usr/lib/chromium"), beside_program):
        driver = folder / "vk_swiftshader_icd.json"
        if driver.exists():
            libraries = filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(folder)])
            return variables | {
                "VK_DRIVER_FILES": os.environ.get("VK_DRIVER_FILES", str(driver)),
                "LD_LIBRARY_PATH": os.pathsep.join(libraries),
            }
    return variables


@pytest.fixture(scope="session")
def on_gpu():
    """Calls a job function in a process that has a WebGPU adapter."""
    worker = Worker()

    def call(function, *args, **keywords):
        with mock.patch.dict(os.environ, software_adapter()):
            job = worker.submit(function, *args, **keywords)
            job.wait()
        assert job.state == "done", job.error
        return job.result

    gpu = call(find_devices)[0]
    if not gpu.device:
        worker.close()
        message = f"The GPU tests need a GPU, or the Vulkan driver of Chromium. {gpu.note}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    yield call
    worker.close()
