"""Explore: controls on the left, the graph in the middle, the answer on the right.

Its URL keys are `stage`, `view` (layers or both), `colour` and `sel`.
"""

from whyfuse_app.tabs import Page, Tab


def _page() -> Page:
    from whyfuse_app.tabs.explore.page import PAGE

    return PAGE


TAB = Tab("explore", "Explore", 10, _page, kept=("colour",))
