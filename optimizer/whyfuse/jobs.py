"""Functions to give a Worker. Each opens the model anew; layer ids come out the same.

`settings` are the keywords of `whyfuse.optimize`, `inputs` is the path of an .npz file or None
for seeded inputs, and `name` and `inputs_name` are what messages call the two files.
"""

import io
from pathlib import Path
from typing import Any

import numpy as np

from whyfuse.graph.dtypes import Array
from whyfuse.model import load
from whyfuse.options import Settings
from whyfuse.result import Result, optimize
from whyfuse.runtime.execute import tensor_value
from whyfuse.runtime.feeds import load_feeds, storable
from whyfuse.runtime.hardware import Device, devices
from whyfuse.runtime.profiles import Profile
from whyfuse.runtime.progress import Progress
from whyfuse.runtime.timing import profile


def profile_file(
    path: str | Path,
    settings: Settings,
    inputs: str | Path | None = None,
    *,
    name: str = "",
    inputs_name: str = "",
    progress: Progress,
    **keywords: Any,
) -> Profile:
    """`keywords` are those of `whyfuse.runtime.profile`."""
    result, feeds = _opened(path, settings, inputs, name, inputs_name, progress)
    return profile(result, feeds, progress=progress, **keywords)


def tensor_file(
    path: str | Path,
    settings: Settings,
    tensor: str,
    inputs: str | Path | None = None,
    *,
    name: str = "",
    inputs_name: str = "",
    progress: Progress,
) -> bytes:
    """One tensor of a run, as the bytes of an .npy file."""
    result, feeds = _opened(path, settings, inputs, name, inputs_name, progress)
    file = io.BytesIO()
    np.save(file, storable(tensor, tensor_value(result, tensor, feeds, progress)))
    return file.getvalue()


def find_devices(*, progress: Progress) -> list[Device]:
    """As a job, because starting a GPU's driver can crash."""
    progress(0.0, "Looking for devices")
    return devices()


def _opened(
    path: str | Path,
    settings: Settings,
    inputs: str | Path | None,
    name: str,
    inputs_name: str,
    progress: Progress,
) -> tuple[Result, dict[str, Array] | None]:
    progress(0.0, "Opening the model")
    feeds = None if inputs is None else load_feeds(inputs, inputs_name)
    return optimize(load(path, settings.get("dims"), name=name), **settings), feeds
