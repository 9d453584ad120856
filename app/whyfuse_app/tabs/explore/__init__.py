"""Explore: controls on the left, the graph in the middle, the answer on the right.

docs/explore.md lists its URL keys. look.py reads them, and moves.py changes them.
"""

from whyfuse_app.panels import Page, Tab


def _page() -> Page:
    from whyfuse_app.tabs.explore.page import PAGE

    return PAGE


TAB = Tab("explore", "Explore", 10, _page, kept=("colour",))
