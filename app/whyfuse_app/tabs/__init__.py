"""The page's tabs. Each module or package here that has a `TAB` is one; nothing else lists them.

    def page() -> Page:                       # first called when somebody opens the tab,
        from whyfuse_app.tabs.mine import x   # so import Plotly and the bulk of the tab in here
        return Page(layout, [Panel("mine-table", table, (*OPTION_KEYS, "sort")), *CONTROL_PANELS])

    TAB = Tab("mine", "Mine", order=20, page=page)

State. All state is the URL's query (state.py), and a tab may use any further keys. A control only
changes keys: see ui/components.py, whose `sets(...)` makes any element do so. In JavaScript,
`Whyfuse.state` is the query and `Whyfuse.set({key: value})` changes it (assets/shell.js).

Panels. `layout()` is the tab's fixed frame, with an empty element for each panel. A panel's
`render(visit)` fills its element, at first and whenever one of its `keys` changes; one
request does that for all panels, in one round trip. A `Visit` (visit.py) has `params`, the cached
`result`, `derived` to cache more, `later` for slow work that must not hold up a toggle, and `again`
to poll. If `render` raises a WhyfuseError, the page shows its sentence and stays as it was.

Graphs. Put `graph_host(id)` (ui/graph.py) in the frame, and add `Panel(id, scene, keys, "scene")`,
whose `render` returns a scene from whyfuse.view. `Panel(id, focus, keys, "focus")` sets its
selection, marks and colouring. `Whyfuse.graph(id)` is the renderer's view (assets/graph_view.js).

Actions. A button with `acts("name")` calls `Page.actions["name"](visit)` before the panels render.
It may return changes to the URL. A panel that shows more than the URL determines has a `stamp`.
`Page.corrections` are like actions, but run in turn on every request, to keep the URL's keys true.

The rest. `Tab.register(app, library)` adds Flask routes to `app.server`, which alone may use
`library`. In JavaScript, `Whyfuse.post` sends them the state.
Every .css and .js file in assets/ is served, after the shell's; name yours after the tab.
ui/controls.py has the left column's controls, measured/ the Run strip and the run behind it,
`library.runs` any other job, and assets/shell.css the colours and the three columns.
"""

import importlib
import pkgutil

from whyfuse_app.panels import Tab


def find_tabs() -> dict[str, Tab]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    tabs: list[Tab] = [module.TAB for module in modules if hasattr(module, "TAB")]
    return {tab.name: tab for tab in sorted(tabs, key=lambda tab: tab.order)}
