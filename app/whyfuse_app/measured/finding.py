"""The first layer whose numbers went wrong in a run, and the fix that another run checked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dash import html
from dash.development.base_component import Component

from whyfuse_app.measured.timing import profile_of, profile_stamp
from whyfuse_app.measured.words import with_names
from whyfuse_app.panels import Panel
from whyfuse_app.state import ON, OPTION_KEYS
from whyfuse_app.ui.components import attributes, card, sets
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime.records import BadLayer, Fix, Numbers

_TITLES = {
    "overflow": "A layer overflows",
    "diverges": "A layer diverges from fp32",
    "nan": "The model itself gives NaN",
}


def _finding(visit: Visit) -> Component | None:
    profile = profile_of(visit)
    numbers = profile.numbers if profile else None
    if numbers and numbers.first_bad:
        return _bad(visit, numbers.first_bad)
    if profile and numbers and numbers.tensors and not numbers.notice:
        return _good(numbers, profile.seeded)
    return None


def _good(numbers: Numbers, is_seeded: bool) -> Component:
    from whyfuse.runtime.statistics import format_error

    compared = sum(tensor.error is not None for tensor in numbers.tensors)
    words = f"{compared:,} of {len(numbers.tensors):,} tensors could be compared with fp32's."
    if numbers.output_errors:
        words += f" The outputs are within {format_error(max(numbers.output_errors.values()))}."
    if not is_seeded:
        return card("No layer overflows or diverges", html.P(words), tone="good")
    words += " Real inputs can be larger than these, and may still overflow."
    choose = html.Button("Use your own .npz", className="link", **attributes(data_inputs=True))
    return card("No layer overflows or diverges on random inputs", html.P(words), choose)


def _bad(visit: Visit, bad: BadLayer) -> Component:
    return card(
        _TITLES[bad.kind],
        html.P(with_names(bad.message, dict.fromkeys((bad.tensor, bad.name), bad.layer))),
        *(_fix(visit, bad.fix) if bad.fix else []),
        tone="warning" if bad.kind == "nan" else "alert",
    )


def _fix(visit: Visit, fix: Fix) -> list[Component]:
    added = [name for name in fix.keep_fp32 if name not in visit.result.options.keep_fp32]
    words = html.P([html.B("Fix: "), *with_names(fix.message, dict.fromkeys(added))])
    if fix.works:
        many = f"{len(added):,} layers" if len(added) > 1 else ""
        title = f"Keep {many or 'it'} in fp32"
        changes = {f"fp32.{name}": ON for name in added}
        does = sets(changes, undo=f"Kept {many or added[0]} in fp32.")
    else:
        title, does = "Switch fp16 off", sets({"fp16": None}, undo="fp16 is off.")
    return [words, html.Button(html.B(title), id="fix-numbers", className="fix", **does)]


BAD_NUMBERS = Panel("bad-numbers", _finding, OPTION_KEYS, stamp=profile_stamp)
