"""A page's runs. There are some for each set of options, so old times never meet new ones.

The whole run is one job. Each of the further PARTS is another, so that they arrive one by one and
Cancel keeps those that are done.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from whyfuse.errors import RunError
from whyfuse_app import state
from whyfuse_app.store.uploads import UPLOAD
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime import Profile
    from whyfuse.runtime.worker import Job

RUN_KEYS = (*state.OPTION_KEYS, "inputs")
WHOLE, LAYERS = "whole", "layers"
COMPARISONS = ("devices", "substitutions", "fp16")
PARTS = (LAYERS, *COMPARISONS)


class Status(NamedTuple):
    """A job at one moment."""

    state: str = "absent"  # or "going", "done", "failed"
    result: Any = None  # for a comparison with nothing to compare, the sentence that says why
    words: str = ""  # what it is doing, or why it failed
    fraction: float = 0.0


class _Key(NamedTuple):
    client: str
    files: Hashable
    settings: Hashable
    job: Hashable


def start_run(visit: Visit) -> None:
    from whyfuse.jobs import profile_file

    for part in PARTS:
        visit.library.runs.cancel(_key(visit, part))
    # Its runs for other options are out of sight, and this one would have to wait for them.
    cancel_runs(visit)
    _start(visit, WHOLE, profile_file)


def start_parts(visit: Visit) -> None:
    """Those that are missing or have failed."""
    from whyfuse_app.measured.jobs import compare, time_layers

    for part in PARTS:
        if _status(visit, part).state in ("going", "done"):
            continue
        if part == LAYERS:
            _start(visit, part, time_layers)
        else:
            _start(visit, part, compare, part)


def cancel_runs(visit: Visit) -> None:
    client = visit.client
    visit.library.runs.cancel_unfinished(lambda key: isinstance(key, _Key) and key.client == client)


def tensor_bytes(visit: Visit, tensor: str) -> bytes | None:
    """Runs the model for one tensor's .npy file, and waits. None if that is cancelled."""
    from whyfuse.jobs import tensor_file

    job = _start(visit, ("tensor", tensor), tensor_file, tensor)
    job.wait()
    visit.library.runs.forget(job)
    if job.state == "failed":
        raise RunError(job.error)
    content: bytes | None = job.result
    return content


def inputs_file(visit: Visit) -> Path | None:
    ref = visit.params.get("inputs", "")
    files = visit.library.uploads.files(ref.removeprefix(UPLOAD)) if ref else None
    if files == []:
        raise RunError("The upload of the inputs did not finish; choose the file again.")
    return files[0] if files else None


def statuses(visit: Visit) -> dict[str, Status]:
    """As the visit first saw them, so that all panels of one answer agree."""
    return visit.once("runs", lambda: {job: _status(visit, job) for job in (WHOLE, *PARTS)})


def profile_of(visit: Visit) -> Profile | None:
    """The whole run, with the parts that are done."""
    jobs = statuses(visit)
    whole: Profile | None = jobs[WHOLE].result
    if whole is None:
        return None
    results = (jobs[kind].result for kind in COMPARISONS)
    comparisons = [each for result in results if isinstance(result, list) for each in result]
    return replace(whole, layers=jobs[LAYERS].result or [], comparisons=comparisons)


def profile_stamp(visit: Visit) -> object:
    """For a panel that shows times: it changes when they come, go or are measured again."""
    profile = profile_of(visit)
    return profile and (profile.total, bool(profile.layers))


def runs_stamp(visit: Visit) -> object:
    """It also changes whenever a job starts or ends."""
    return profile_stamp(visit), [each.state for each in statuses(visit).values()]


def _start(visit: Visit, job: Hashable, function: Callable[..., Any], *arguments: str) -> Job:
    library, model, inputs = visit.library, visit.result.model, inputs_file(visit)
    if library.has_changed(visit.params["model"]):  # the worker reads the file anew
        raise RunError(f"{model.name} has changed on disk; reload it before a run.")
    settings = state.settings_of(visit.params, library.backend)
    names = {"name": model.name, "inputs_name": inputs.name if inputs else ""}
    return library.runs.start(
        _key(visit, job), function, model.path, settings, *arguments, inputs, **names
    )


def _status(visit: Visit, name: str) -> Status:
    job = visit.library.runs.get(_key(visit, name))
    if job and not job.ended:
        return Status("going", None, job.label, job.fraction)
    if job and job.state != "cancelled":
        return Status(job.state, job.result, job.error, 1.0)
    return Status()


def _key(visit: Visit, job: Hashable) -> _Key:
    files = visit.library.fingerprint(visit.params["model"])
    return _Key(visit.client, files, state.among(visit.params, RUN_KEYS), job)
