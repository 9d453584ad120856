"""A page's timing run. There is one for each set of options, so old times never meet new ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from whyfuse.errors import RunError
from whyfuse.view.colours import Times
from whyfuse_app import state
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime import Profile
    from whyfuse.runtime.worker import Job


class _Key(NamedTuple):
    client: str
    files: Hashable
    options: Hashable


def start_run(visit: Visit, **keywords: Any) -> None:
    """`keywords` are those of `whyfuse.runtime.jobs.profile_file`."""
    from whyfuse.runtime.jobs import profile_file

    library, model = visit.library, visit.result.model
    if library.has_changed(visit.params["model"]):  # the worker reads the file anew
        raise RunError(f"{model.name} has changed since it was opened; start whyfuse again.")
    settings = state.settings_of(visit.params, library.backend)
    # Its run for other options is out of sight, and this one would have to wait for it.
    library.runs.cancel_unfinished(lambda key: isinstance(key, _Key) and key.client == visit.client)
    library.runs.start(_key(visit), profile_file, model.path, settings, name=model.name, **keywords)


def cancel_run(visit: Visit) -> None:
    visit.library.runs.cancel(_key(visit))


def job_of(visit: Visit) -> Job | None:
    return visit.library.runs.get(_key(visit))


def profile_of(visit: Visit) -> Profile | None:
    """As the visit first saw it, so that all panels of one answer agree."""
    job = job_of(visit)
    profile: Profile | None = visit.once("profile", lambda: job.result if job else None)
    return profile


def profile_stamp(visit: Visit) -> object:
    """For a panel that shows times: it changes when they come, go or are measured again."""
    profile = profile_of(visit)
    return profile and profile.total


def times_of(visit: Visit) -> Times | None:
    profile = profile_of(visit)
    if profile is None:
        return None
    subgraphs: dict[int, float] = defaultdict(float)
    for step in profile.steps:
        if step.kind == "subgraph" and step.subgraph is not None:
            subgraphs[step.subgraph] += step.time.ms
    return Times(subgraphs, {id_: each.time.ms for each in profile.layers for id_ in each.layers})


def _key(visit: Visit) -> _Key:
    files = visit.library.fingerprint(visit.params["model"])
    return _Key(visit.client, files, state.among(visit.params, state.OPTION_KEYS))
