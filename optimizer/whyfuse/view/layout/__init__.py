"""A layered, top-to-bottom layout of a graph whose nodes may lie in groups.

Each group is laid out alone as a block, and then becomes one big node of the outer block, so an
outline can only cover its own nodes. Blocks are cached by topology. A block goes through:

    columns     runs of nodes, and one shared lane for each source's long edges (uses `ranks`)
    order       barycentre sweeps, which put each rank's columns in order
    across      x: straight trunks, with the rest packed towards them
    block       y, and the edges' paths

`compound` cuts the graph into blocks and joins the results.
"""

from whyfuse.view.layout.arrays import Ints
from whyfuse.view.layout.compound import Layout, lay_out

__all__ = ["Ints", "Layout", "lay_out"]
