"""The page's state, which is its URL's query: a flat mapping of text to text.

    v=1                 the version of this format; later ones must go on reading it
    tab=explore
    model=sample:NAME   or onnx:NAME, file:NAME (from the command line), upload:ID
    backends=-NpuAcc,GpuAcc,upload:ID     first choice first; "-" is switched off
    fp16=1  debug=1  freeze=1  selector=connected  layout=NHWC  disable=RULE,RULE
    dim.NAME=4  pin.LAYER=CpuRef  fp32.LAYER=1
    inputs=upload:ID    an .npz file for runs, in place of seeded inputs
    open=NAME,NAME      the disclosures that are open

A key that is left out has its default. Keys that hold a name are a family, called by the part
before the dot. Tabs add keys of their own.
"""

from collections.abc import Callable, Collection, Iterable, Mapping

from whyfuse import Backend
from whyfuse.backends import BUILT_IN, DEFAULT_BACKENDS
from whyfuse.errors import OptionError
from whyfuse.options import Options, Settings

Params = Mapping[str, str]
Changes = Mapping[str, str | None]  # None removes a key, or a whole family

VERSION = "1"
ON = "1"
GENERAL_KEYS = ("backends", "fp16", "debug", "selector", "layout", "disable")  # fit any model
OPTION_KEYS = ("model", *GENERAL_KEYS, "freeze", "dim", "pin", "fp32")  # all that a result reads


def among(params: Params, keys: Collection[str]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(item for item in params.items() if item[0].partition(".")[0] in keys))


def listed(params: Params, key: str) -> list[str]:
    return [item for item in params.get(key, "").split(",") if item]


def family(params: Params, key: str) -> dict[str, str]:
    prefix = f"{key}."
    return {k.removeprefix(prefix): value for k, value in params.items() if k.startswith(prefix)}


def backend_switches(params: Params, known: Iterable[str] = BUILT_IN) -> dict[str, bool]:
    """Whether each backend is on, first choice first. Known ones that the URL lacks are off."""
    if "backends" in params:
        named = {ref.removeprefix("-"): ref[0] != "-" for ref in listed(params, "backends")}
    else:
        named = dict.fromkeys(DEFAULT_BACKENDS, True)
    return {ref: False for ref in known if ref not in named} | named


def spell_backends(switches: Mapping[str, bool]) -> str:
    return ",".join(ref if on else f"-{ref}" for ref, on in switches.items())


def without_defaults(params: Params) -> dict[str, str]:
    """One spelling for equal options, so that they share their result and their times."""
    defaults = {
        "backends": spell_backends(backend_switches({})),
        "selector": Options.selector,
        "layout": Options.layout,
    }
    return {key: value for key, value in params.items() if value != defaults.get(key)}


def settings_of(params: Params, backend: Callable[[str], Backend]) -> Settings:
    return Settings(
        backends=[backend(ref) for ref, on in backend_switches(params).items() if on],
        fp16=params.get("fp16") == ON,
        debug=params.get("debug") == ON,
        selector=params.get("selector", Options.selector),
        layout=params.get("layout", Options.layout),
        disable=listed(params, "disable"),
        freeze_weights=params.get("freeze") == ON,
        dims={name: _size(name, size) for name, size in family(params, "dim").items()},
        pin=family(params, "pin"),
        keep_fp32=list(family(params, "fp32")),
    )


def params_of(options: Options, refs: Mapping[str, str] = {}) -> dict[str, str]:
    """The keys that differ from their defaults. `refs` has what URLs call uploaded backends."""
    backends = tuple(refs.get(each.name, each.name) for each in options.backends)
    params = {
        "backends": ",".join(backends) if backends != DEFAULT_BACKENDS else "",
        "fp16": ON * options.fp16,
        "debug": ON * options.debug,
        "selector": options.selector,
        "layout": options.layout,
        "disable": ",".join(sorted(options.disable)),
        "freeze": ON * options.freeze_weights,
        **{f"dim.{name}": str(size) for name, size in options.dims.items()},
        **{f"pin.{name}": backend for name, backend in options.pin.items()},
        **{f"fp32.{name}": ON for name in options.keep_fp32},
    }
    return without_defaults({key: value for key, value in params.items() if value})


def _size(name: str, text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise OptionError(f"The size {name} must be a whole number, not {text!r}.") from None
