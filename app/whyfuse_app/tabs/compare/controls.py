"""The left column: what to compare the model with."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.comparison.onnxruntime import LEVELS
from whyfuse.comparison.picture import colourings_of
from whyfuse_app import state
from whyfuse_app.panels import Panel
from whyfuse_app.tabs.compare import request
from whyfuse_app.tabs.compare.request import FORMS, form_of
from whyfuse_app.ui import controls
from whyfuse_app.ui.components import (
    Attributes,
    attributes,
    chip,
    flips,
    note,
    section,
    segmented,
    sets,
    switch,
)
from whyfuse_app.visit import Visit

ABOUT = {
    "file": "What any optimizer, converter or edit did to this model.",
    "onnxruntime": "What the installed ONNX Runtime fuses, and where its time goes.",
    "baseline": "Keep these options, change them, and see what moves.",
}
_LEVEL_HINTS = {
    "basic": "Constant folding and other rewrites in standard ONNX",
    "extended": "Also fusions into ONNX Runtime's own ops",
    "all": "Also layouts for this machine's processor",
}
_FORGET = {"at": None, "among": None}


def chooses(visit: Visit, form: str) -> Attributes:
    """A file is asked for at once, and a baseline starts as the current options."""
    if form == "file" and "other" not in visit.params:
        return attributes(data_pick_other=True)
    base = visit.params.get("base") or request.as_baseline(visit.params)
    return sets({"with": form, **({"base": base} if form == "baseline" else {}), **_FORGET})


def _forms(visit: Visit) -> Component:
    buttons = [
        html.Button(
            title,
            id=f"with-{form}",
            title=ABOUT[form],
            **chooses(visit, form),
            **attributes(aria_pressed=form == form_of(visit)),
        )
        for form, title in FORMS.items()
    ]
    return section("Compare with", html.Div(buttons, className="segmented compare-forms"))


def _form_controls(visit: Visit) -> Any:
    form = form_of(visit)
    if form == "file":
        return _other_file(visit)
    if form == "onnxruntime":
        titles = {level: level.capitalize() for level in LEVELS}
        levels = segmented("level", "Level", titles, request.level_of(visit), _LEVEL_HINTS)
        return section("Optimization level", levels, _run_switch(visit, "Profile it"))
    return _baseline(visit) if form else None


def _run_switch(visit: Visit, label: str) -> Component:
    hint = "Runs both on this machine, on seeded inputs"
    return switch(label, request.runs_models(visit), flips("norun"), "compare-runs", hint)


def _other_file(visit: Visit) -> Component:
    other = visit.params.get("other")
    pick = html.Button(
        "Choose another…" if other else "Choose a file…",
        id="compare-pick",
        className="button",
        **attributes(data_pick_other=True),
    )
    if not other:
        return section("The other file", pick)
    is_swapped = bool(visit.params.get("swap"))
    return section(
        "The other file",
        html.Div([chip(visit.library.title(other)), pick], className="compare-stack"),
        switch(
            "It is the original",
            is_swapped,
            sets({"swap": None if is_swapped else state.ON, **_FORGET}),
            "compare-swap",
        ),
        _run_switch(visit, "Run both"),
    )


def _baseline(visit: Visit) -> Component:
    comparison = request.comparison_of(visit)
    changed = comparison.settings.changed if comparison and comparison.settings else {}
    if not changed:
        return section("Baseline", note("These options are the baseline. Change any of them."))
    rows = [
        html.P([html.B(name.replace("_", " ").replace("disable", "rules off")), f" was {old}"])
        for name, (old, _) in changed.items()
    ]
    keep = html.Button(
        "Make these the baseline",
        id="compare-keep",
        className="button",
        **sets({"base": request.as_baseline(visit.params), **_FORGET}),
    )
    return section("Baseline", html.Div([*rows, keep], className="compare-stack"))


def tints(visit: Visit) -> dict[str, str]:
    comparison = request.comparison_of(visit)
    return colourings_of(comparison) if comparison else {"change": "Change"}


def _tint(visit: Visit) -> Component | None:
    choices = tints(visit)
    chosen = segmented("tint", "Colour by", choices, visit.choice("tint", choices))
    return section("Colour by", chosen) if len(choices) > 1 else None


def _only_for_baseline(panel: Panel) -> Panel:
    return panel._replace(
        render=lambda visit: panel.render(visit) if form_of(visit) == "baseline" else None,
        keys=(*panel.keys, "with"),
    )


LEFT = (
    Panel("compare-forms", _forms, request.KEYS),
    Panel("compare-controls", _form_controls, request.KEYS),
    Panel("compare-tint", _tint, ("tint",), stamp=request.stamp),
    *(
        panel if panel is controls.SIZES else _only_for_baseline(panel)
        for panel in controls.CONTROL_PANELS
    ),
)
