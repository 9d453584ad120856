"""What a URL asks to have compared, and the job that answers it."""

from collections.abc import Callable, Hashable
from functools import partial
from urllib.parse import parse_qsl, urlencode
from weakref import WeakKeyDictionary

from whyfuse import compare
from whyfuse.comparison import Comparison
from whyfuse.comparison.onnxruntime import LEVELS
from whyfuse.errors import RunError
from whyfuse.runtime.worker import Job
from whyfuse_app import state
from whyfuse_app.tabs.compare import jobs
from whyfuse_app.visit import Visit

FORMS = {"file": "Another file", "onnxruntime": "ONNX Runtime", "baseline": "A baseline"}
KEYS = (*state.OPTION_KEYS, "with", "other", "swap", "level", "norun", "base")
_SETTING_KEYS = [key for key in state.OPTION_KEYS if key != "model"]
_KEYS_OF = {
    "file": ("model", "dim", "other", "swap", "norun"),
    "onnxruntime": (*state.OPTION_KEYS, "level", "norun"),
    "baseline": (*state.OPTION_KEYS, "base"),
}
_ASKED: WeakKeyDictionary[Job, Hashable] = WeakKeyDictionary()  # what each job is the answer to


def form_of(visit: Visit) -> str:
    """One of FORMS, or "" until the user has chosen."""
    return visit.choice("with", ["", *FORMS])


def level_of(visit: Visit) -> str:
    return visit.choice("level", LEVELS, "extended")


def runs_models(visit: Visit) -> bool:
    return visit.params.get("norun") != state.ON


def as_baseline(params: state.Params) -> str:
    """The value of `base` that keeps these options. It is never empty, or the URL would drop it."""
    return urlencode([("v", state.VERSION), *state.among(params, _SETTING_KEYS)])


def baseline_params(visit: Visit) -> dict[str, str]:
    return {**dict(parse_qsl(visit.params.get("base", ""))), "model": visit.params["model"]}


def job_of(visit: Visit) -> Job | None:
    """A comparison of files or with ONNX Runtime starts as soon as it is asked for."""

    def find() -> Job | None:
        form = form_of(visit)
        job = visit.library.runs.get(_key(visit, form))
        if job and _ASKED.get(job) != _asked(visit):
            job = None
        is_due = form == "onnxruntime" or (form == "file" and "other" in visit.params)
        return _start(visit) if is_due and job is None else job

    return visit.once("compare-job", find)


def comparison_of(visit: Visit) -> Comparison | None:
    def find() -> Comparison | None:
        job = job_of(visit)
        found: Comparison | None = job.result if job else None
        if found or form_of(visit) != "baseline":
            return found
        baseline = baseline_params(visit)
        return visit.derived(
            ("comparison", state.among(baseline, state.OPTION_KEYS)),
            lambda: compare(visit.library.optimized(baseline).result, visit.result),
        )

    return visit.once("comparison", find)


def stamp(visit: Visit) -> object:
    """It changes when another comparison has come."""
    comparison = comparison_of(visit)
    return comparison and (id(comparison), _asked(visit))


def start(visit: Visit) -> None:
    if form_of(visit):
        _start(visit)


def cancel(visit: Visit) -> None:
    if job := job_of(visit):
        job.cancel()


def _start(visit: Visit) -> Job:
    runs = visit.library.runs
    for form in FORMS:  # or this one would wait behind a job that the page no longer shows
        if (other := runs.get(_key(visit, form))) and not other.ended:
            runs.cancel(_key(visit, form))
    job = runs.start(_key(visit, form_of(visit)), _work(visit))
    _ASKED[job] = _asked(visit)
    return job


def _work(visit: Visit) -> Callable[..., Comparison]:
    params, form, backend = visit.params, form_of(visit), visit.library.backend
    settings, file = state.settings_of(params, backend), _file(visit, params["model"])
    if form == "onnxruntime":
        level = level_of(visit)
        return partial(jobs.against_onnxruntime, file, settings, level, runs_models(visit))
    if form == "baseline":
        baseline = state.settings_of(baseline_params(visit), backend)
        return partial(jobs.two_settings, file, baseline, settings)
    other = _file(visit, params.get("other", ""))
    before, after = (other, file) if params.get("swap") else (file, other)
    return partial(jobs.two_files, before, after, settings["dims"], runs_models(visit))


def _file(visit: Visit, ref: str) -> jobs.File:
    model = visit.library.model(ref)
    if model.path is None or visit.library.has_changed(ref):  # the worker reads the file anew
        raise RunError(f"{model.name} has changed since it was opened; start whyfuse again.")
    return jobs.File(model.path, model.name)


def _key(visit: Visit, form: str) -> Hashable:
    """A page keeps one job for each form."""
    return "compare", visit.client, form


def _asked(visit: Visit) -> Hashable:
    return state.among(visit.params, _KEYS_OF[form_of(visit)])
