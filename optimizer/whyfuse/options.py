"""The options of one optimization, checked and in one spelling."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict, Unpack

from whyfuse.backends import BUILT_IN, DEFAULT_BACKENDS, Backend, BackendLike, find_backend
from whyfuse.backends.profile import LAYOUTS
from whyfuse.errors import OptionError, suggest
from whyfuse.rules import RULES
from whyfuse.select import SELECTORS


class Settings(TypedDict, total=False):
    """The keywords of `whyfuse.optimize`."""

    backends: Iterable[BackendLike]
    fp16: bool
    debug: bool
    selector: str
    layout: str
    pin: Mapping[str, str]
    disable: Iterable[str]
    dims: Mapping[str, int]
    freeze_weights: bool
    keep_fp32: Iterable[str]
    backend_options: Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Options:
    backends: tuple[Backend, ...]  # first choice first, each with its own options applied
    fp16: bool = False
    debug: bool = False
    selector: str = "split-id"
    layout: str = LAYOUTS[0]
    pin: Mapping[str, str] = field(default_factory=dict)  # layer name or op type to backend
    disable: frozenset[str] = frozenset()
    dims: Mapping[str, int] = field(default_factory=dict)
    freeze_weights: bool = False  # treat weights that a caller may override as constants
    keep_fp32: frozenset[str] = frozenset()  # layer names or op types that fp16 leaves alone

    @classmethod
    def of(cls, **settings: Unpack[Settings]) -> "Options":
        for key in settings:
            choose(key, Settings.__annotations__, "option")
        given: dict[str, Any] = {key: value for key, value in settings.items() if value is not None}
        for key in ("pin", "backend_options"):
            if not isinstance(given.get(key, {}), Mapping):
                raise OptionError(f"The option {key} takes a dict, not {given[key]!r}.")
        backends = _backends(
            _listed(given.get("backends", DEFAULT_BACKENDS)), given.get("backend_options", {})
        )
        names = [*(backend.name for backend in backends), *BUILT_IN]
        rules = [*RULES, *(rule.name for backend in backends for rule in backend.own_rules)]
        return cls(
            backends=backends,
            fp16=bool(given.get("fp16")),
            debug=bool(given.get("debug")),
            selector=choose(given.get("selector", cls.selector), SELECTORS, "selector"),
            layout=choose(given.get("layout", cls.layout), LAYOUTS, "layout"),
            pin={what: choose(to, names, "backend") for what, to in given.get("pin", {}).items()},
            disable=frozenset(choose(n, rules, "rule") for n in _listed(given.get("disable", ()))),
            dims=checked_dims(given.get("dims", {})),
            freeze_weights=bool(given.get("freeze_weights")),
            keep_fp32=frozenset(_listed(given.get("keep_fp32", ()))),
        )

    def backend(self, name: str) -> Backend:
        """A backend that a layer is on. CpuRef can be, without being among the choices."""
        return find_backend(next((each for each in self.backends if each.name == name), name))


def checked_dims(dims: Mapping[str, Any]) -> dict[str, int]:
    if not isinstance(dims, Mapping):
        raise OptionError(f"The option dims takes a dict, not {dims!r}.")
    for name, size in dims.items():
        if not isinstance(size, Integral) or isinstance(size, bool) or not 0 < int(size) < 2**31:
            raise OptionError(
                f"The size {name} must be a whole number from 1 to 2³¹ − 1, not {size!r}."
            )
    return {name: int(size) for name, size in dims.items()}


def _listed(values: Any) -> list[Any]:
    """One name where a list of them is expected means that name, not its letters."""
    return [values] if isinstance(values, str | Path | Backend | type) else list(values)


def choose(word: str, choices: Collection[str], what: str) -> str:
    for choice in choices:
        if choice.casefold() == str(word).strip().casefold():
            return choice
    raise OptionError(f"There is no {what} named {word!r}{suggest(str(word), choices)}")


def _backends(
    wanted: list[BackendLike], options: Mapping[str, Mapping[str, Any]]
) -> tuple[Backend, ...]:
    backends: dict[str, Backend] = {}
    for backend in map(find_backend, wanted):
        if backend.name in backends:
            raise OptionError(f"The backend {backend.name} is listed twice.")
        backends[backend.name] = backend
    if not backends:
        raise OptionError("No backend is chosen; at least one is needed, such as CpuRef.")
    for name, values in options.items():
        name = choose(name, [*backends, *BUILT_IN], "backend")
        if name in backends:
            backends[name] = backends[name].with_options(values)
    return tuple(backends.values())
