"""What the graph renderer draws: plain data in, JSON-ready data out.

    drawing = Drawing(nodes, edges, groups)                 # drawing.py
    pane = pack_pane(drawing, "after", title="After")       # laid out and packed
    scene = pack_scene([pane], subject="model.onnx")        # for view.show(scene) in the browser

    scene = StageView(result).scene("model.onnx", with_before=True)     # results.py

overview.py draws subgraphs and scopes as boxes, excerpts.py the surroundings of a layer, inside.py
what a layer holds, and replay.py a stage's rewrites one by one. search.py finds layers.

`layers.draw_graph` draws any graph of layers. `palette` gives the colour indexes.
The browser's side is described in assets/graph_view.js.
"""

import importlib
from typing import TYPE_CHECKING, Any

from whyfuse.view.drawing import COLOURINGS, Badge, Cluster, Drawing, Edge, Group, Node, Shape

if TYPE_CHECKING:
    from whyfuse.view.results import StageView
    from whyfuse.view.scene import lay_out_drawing, pack_pane, pack_scene

__all__ = [
    "COLOURINGS",
    "Badge",
    "Cluster",
    "Drawing",
    "Edge",
    "Group",
    "Node",
    "Shape",
    "StageView",
    "lay_out_drawing",
    "pack_pane",
    "pack_scene",
]


def __getattr__(name: str) -> Any:
    # These need NumPy and ONNX, and the server hands out `assets` before it has imported them.
    if name not in __all__:
        raise AttributeError(name)
    home = "results" if name == "StageView" else "scene"
    return getattr(importlib.import_module(f"{__name__}.{home}"), name)
