"""From what a URL names to models, backends and results. A URL never names a path."""

import threading
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from whyfuse import Backend, Model, Result, WhyfuseError, load, optimize
from whyfuse.backends import BUILT_IN, find_backend
from whyfuse.backends.profile import parse_profile
from whyfuse.errors import OptionError, suggest
from whyfuse.options import Options, Settings
from whyfuse_app import state
from whyfuse_app.store.cache import Cache
from whyfuse_app.store.runs import Runs
from whyfuse_app.store.samples import Listed, architectures, samples
from whyfuse_app.store.uploads import UPLOAD, Uploads

_MOST_MODELS, _MOST_RESULTS, _MOST_DERIVED = 40, 12, 64
# A model counts once more for each of these, so that a few large ones fill the cache.
_USUAL_BYTES, _USUAL_NODES = 100e6, 5000
_PROFILE_BYTES = 1 << 20


class Optimized(NamedTuple):
    result: Result
    derived: Cache  # what is worked out from the result, and goes when it goes


class _Opened(NamedTuple):
    model: Model
    fingerprint: Hashable  # of its files when they were read
    results: Cache
    weight: float


class Library:
    def __init__(self, path: Path | None = None, settings: Settings | None = None) -> None:
        """`path` and `settings` are what the page opens with when its URL names no model."""
        options = Options.of(**(settings or {}))
        self.uploads = Uploads()
        self.runs = Runs()
        self.given = Listed(f"file:{path.name}", path, path.name) if path else None
        listed = [*filter(None, [self.given]), *samples(), *architectures()]
        self._listed = {each.ref: each for each in listed}
        self.backends = {name: find_backend(name) for name in BUILT_IN}
        self.backends |= {backend.name: backend for backend in options.backends}
        self.start = {"model": listed[0].ref, **state.params_of(options)}
        self._models = Cache(_MOST_MODELS, lambda opened: opened.weight)
        self._reloads = 0
        self._reloading = threading.Lock()
        self._profiles = Cache(4 * _MOST_MODELS)

    def title(self, ref: str) -> str:
        if ref.startswith(UPLOAD):
            return self._uploaded(ref)[0].name
        if ref not in self._listed:
            raise OptionError(f"This server has no model named {ref!r}.")
        return self._listed[ref].title

    def model(self, ref: str) -> Model:
        return self._opened(ref).model

    def fingerprint(self, ref: str) -> Hashable:
        return self._opened(ref).fingerprint

    def has_changed(self, ref: str) -> bool:
        """Whether a model's files are no longer those that it was loaded from."""
        return _fingerprint(self.model(ref)) != self.fingerprint(ref)

    def edition(self, ref: str) -> int:
        """Goes up when a model is reloaded, or gains a file."""
        if ref.startswith(UPLOAD):
            return len(self._uploaded(ref))
        return self._reloads if self.given and ref == self.given.ref else 0

    def news(self) -> str:
        """Names the files of the command line's model if they changed; a later change differs."""
        if not self.given or not self._models.has((self.given.ref, self._reloads)):
            return ""
        model, loaded, *_ = self._opened(self.given.ref)
        now = _fingerprint(model)
        return "" if now == loaded or not self.given.path.exists() else str(hash(now))

    def reload(self, ref: str) -> Model:
        """Read the command line's model again. If that fails, the one in use stays."""
        if self.given and ref == self.given.ref:
            with self._reloading:
                old = self._reloads
                self._models.get((ref, old + 1), partial(_open, self.given.path, self.given.title))
                self._reloads = old + 1
                self._models.forget((ref, old))
        return self.model(ref)

    def wanted(self, ref: str) -> list[str]:
        """The weight files that an uploaded model names, and that did not come with it."""
        files = self.model(ref).files if ref.startswith(UPLOAD) else []
        beside = (file for file in files if file.parent == files[0].parent)
        return [file.name for file in beside if not file.exists()]

    def backend(self, ref: str) -> Backend:
        if ref.startswith(UPLOAD):
            file = self._uploaded(ref)[0]
            return self._profiles.get(ref, lambda: _read_profile(file))
        if ref not in self.backends:
            raise OptionError(f"There is no backend named {ref!r}{suggest(ref, self.backends)}")
        return self.backends[ref]

    def one_of_each_name(self, params: state.Params) -> str:
        """The URL's backends, where a dropped profile stands in for later ones of its name."""
        switches: dict[str, bool] = {}
        taken = set()
        for ref, on in state.backend_switches(params, ()).items():
            name = self.backend(ref).name
            if name not in taken or not ref.startswith(UPLOAD):
                switches[ref] = on and name not in taken
            if on:
                taken.add(name)
        return state.spell_backends(switches)

    def optimized(self, params: state.Params) -> Optimized:
        model, _, results, _ = self._opened(params["model"])

        def compute() -> Optimized:
            settings = state.settings_of(params, self.backend)
            return Optimized(optimize(model, **settings), Cache(_MOST_DERIVED))

        return results.get(state.among(params, state.OPTION_KEYS), compute)

    def close(self) -> None:
        self.runs.close()
        self.uploads.close()

    def _opened(self, ref: str) -> _Opened:
        name = self.title(ref)
        path = self._uploaded(ref)[0] if ref.startswith(UPLOAD) else self._listed[ref].path
        return self._models.get((ref, self.edition(ref)), partial(_open, path, name))

    def _uploaded(self, ref: str) -> list[Path]:
        """A drop's files. The model or profile is the first."""
        files = self.uploads.files(ref.removeprefix(UPLOAD))
        if not files:
            raise WhyfuseError("That upload did not finish; open the file again.")
        return files


def _open(path: Path, name: str) -> _Opened:
    model = load(path, name=name)
    weight = (
        1 + path.stat().st_size // _USUAL_BYTES + len(model.source.graph.layers) // _USUAL_NODES
    )
    return _Opened(model, _fingerprint(model), Cache(_MOST_RESULTS), weight)


def _fingerprint(model: Model) -> Hashable:
    found = []
    for file in model.files:
        with suppress(OSError):  # weights may be missing
            stat = file.stat()
            found.append((file, stat.st_size, stat.st_mtime_ns))
    return tuple(found)


def _read_profile(file: Path) -> Backend:
    if file.stat().st_size > _PROFILE_BYTES:
        raise WhyfuseError(f"{file.name} is too large to be a backend profile.")
    return Backend(parse_profile(file.read_bytes(), file.name))
