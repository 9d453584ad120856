"""The frame round every tab, and the answer to each change of the page's state.

assets/shell.js sends a request and applies the update. Both are described by the types below.
"""

import hashlib
import logging
from collections.abc import Mapping
from functools import cache
from typing import Any, TypedDict

from dash import html
from dash.development.base_component import Component

from whyfuse import WhyfuseError
from whyfuse.gc_pause import gc_paused
from whyfuse_app import state
from whyfuse_app.export.menu import export_menu
from whyfuse_app.panels import Page, Panel, Tab
from whyfuse_app.store.library import Library
from whyfuse_app.store.uploads import UPLOAD
from whyfuse_app.ui.components import attributes, sets
from whyfuse_app.ui.picker import picker
from whyfuse_app.ui.shortcuts import shortcut_list, tools
from whyfuse_app.visit import Visit

_BODY = "tab-body"


class Request(TypedDict, total=False):
    serial: int
    params: dict[str, str]
    stamps: dict[str, str]  # of what the page shows, by panel
    previous: dict[str, str]  # the params of what it shows
    client: str
    action: str
    patient: bool


class Update(TypedDict, total=False):
    serial: int
    error: str
    fault: bool  # the error is whyfuse's own
    params: dict[str, str]
    title: str
    edition: int
    stamps: dict[str, str]
    shows: list[tuple[str, str, Any]]  # how, the element's id, and what
    again: bool


class Shell:
    def __init__(self, library: Library, tabs: Mapping[str, Tab]) -> None:
        self.library = library
        self._tabs = tabs
        self._page = cache(lambda name: tabs[name].page())
        self._panels = [
            Panel("picker-title", lambda visit: library.title(visit.params["model"]), ["model"]),
            Panel("tab-links", self._links, ["tab"]),
            Panel(
                "weights", lambda visit: library.wanted(visit.params["model"]), ["model"], "wanted"
            ),
        ]

    def answer(self, request: Request) -> Update:
        serial = request.get("serial", 0)
        try:
            with gc_paused():
                return {"serial": serial, **self._update(request)}
        except WhyfuseError as error:
            return {"serial": serial, "error": str(error)}
        except Exception as error:
            logging.getLogger(__name__).exception("The page's request failed: %r", request)
            sentence = f"A fault in whyfuse ({type(error).__name__}); the terminal has the details."
            return {"serial": serial, "error": sentence, "fault": True}

    def _update(self, request: Request) -> Update:
        params = dict(request.get("params", {}))
        if params.get("v", state.VERSION) != state.VERSION:
            raise WhyfuseError("This link was made by a newer whyfuse; upgrade to open it.")
        start = {} if "model" in params else self.library.start
        params = state.without_defaults({"v": state.VERSION, **start, **params})
        if UPLOAD in params.get("backends", ""):
            params["backends"] = self.library.one_of_each_name(params)

        visit = Visit(
            self.library, params, request.get("client", ""), request.get("patient", False)
        )
        visit.is_first = bool(start)
        if (shown := request.get("previous", {})).get("model") == params["model"]:
            visit.previous = Visit(self.library, shown, visit.client)
        if request.get("action") == "reload":
            visit = self._reloaded(visit)
        tab = visit.choice("tab", self._tabs)
        page = self._page(tab)
        action = page.actions.get(request.get("action", ""))
        for change in filter(None, (action, *page.corrections)):
            visit = visit.changed(change(visit))
        return {
            "params": dict(visit.params),
            "title": self.library.title(visit.params["model"]),
            "edition": self.library.edition(visit.params["model"]),
            **self._render(visit, tab, page, request.get("stamps", {})),
        }

    def _reloaded(self, visit: Visit) -> Visit:
        """The settings stay, except sizes that the model no longer has."""
        ref, previous = visit.params["model"], visit.previous
        if previous:
            previous.result  # noqa: B018 (of the old file, while that is still loaded)
        sizes = self.library.reload(ref).open_dims
        gone = state.family(visit.params, "dim").keys() - sizes
        return visit.changed({f"dim.{name}": None for name in gone})

    def _render(self, visit: Visit, tab: str, page: Page, shown: Mapping[str, str]) -> Update:
        """The panels that differ from what the page shows, in their frame if that is new."""
        frame = page.layout() if shown.get(_BODY) != tab else None
        shows: list[tuple[str, str, Any]] = []
        stamps = {_BODY: tab}
        for panel in (*self._panels, *page.panels):
            name, stamp = f"{panel.show}:{panel.id}", _stamp(panel, visit)
            visit.unfinished = False
            if frame is not None or shown.get(name) != stamp:
                content = panel.render(visit)
                if frame is not None and panel.show == "children" and panel not in self._panels:
                    frame[panel.id].children = content
                else:
                    shows.append((panel.show, panel.id, content))
            stamps[name] = "" if visit.unfinished else stamp
        if frame is not None:
            shows.insert(
                0, ("frame", _BODY, html.Div(frame, id=f"tab-{tab}", className="tab-frame"))
            )
        return {"stamps": stamps, "shows": shows, "again": not all(stamps.values())}

    def _links(self, visit: Visit) -> list[Component]:
        current = visit.choice("tab", self._tabs)
        return [
            html.Button(
                tab.title,
                id=f"tab-link-{name}",
                **sets({"tab": name}),
                **attributes(aria_current="page" if name == current else None),
            )
            for name, tab in self._tabs.items()
        ]

    def layout(self) -> Component:
        kept = ["tab", *state.GENERAL_KEYS, *(k for tab in self._tabs.values() for k in tab.kept)]
        header = [
            html.H1("whyfuse"),
            picker(self.library),
            html.Nav(id="tab-links", **attributes(aria_label="Tabs")),
            html.Div(id="search", role="search"),
            *tools(),
            export_menu(),
        ]
        return html.Div(
            [
                html.Header(header, className="top"),
                html.Div(_opening(), id=_BODY),
                shortcut_list(),
            ],
            id="shell",
            **attributes(data_kept=",".join(kept)),
        )


def _opening() -> Component:
    """As in server/index.html, which shows until the shell does."""
    return html.Div(html.P("Opening the model…", role="status"), className="opening")


def _stamp(panel: Panel, visit: Visit) -> str:
    edition = visit.library.edition(visit.params["model"]) if "model" in panel.keys else 0
    facts = state.among(visit.params, panel.keys), edition, panel.stamp and panel.stamp(visit)
    return hashlib.blake2b(repr(facts).encode(), digest_size=8).hexdigest()
