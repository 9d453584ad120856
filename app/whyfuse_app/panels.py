"""What a tab is made of. tabs/__init__.py says how to write one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # the page is first served before the optimizer has been imported
    from dash import Dash
    from dash.development.base_component import Component

    from whyfuse_app.state import Changes
    from whyfuse_app.store.library import Library
    from whyfuse_app.visit import Visit


class Panel(NamedTuple):
    id: str  # of its element
    render: Callable[[Visit], Any]
    keys: Collection[str]  # the URL keys, or families of them, that it depends on
    show: str = "children"  # or the name of a function in `Whyfuse.shows`, given the rendered data
    stamp: Callable[[Visit], object] | None = None  # it also renders when this value's repr changes


class Page(NamedTuple):
    layout: Callable[[], Component]
    panels: Sequence[Panel] = ()
    actions: Mapping[str, Callable[[Visit], Changes | None]] = {}
    corrections: Sequence[Callable[[Visit], Changes | None]] = ()


class Tab(NamedTuple):
    name: str  # in the URL
    title: str
    order: int
    page: Callable[[], Page]
    kept: Collection[str] = ()  # its URL keys that stay when another model is opened
    register: Callable[[Dash, Library], None] | None = None
