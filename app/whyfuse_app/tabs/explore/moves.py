"""Changes of the URL that take the user somewhere, and those that keep it true after a change."""

from whyfuse.graph import Layer
from whyfuse.view.boxes import Box
from whyfuse.view.following import same_layer
from whyfuse.view.inside import insides
from whyfuse.view.results import AFTER, BEFORE
from whyfuse_app.state import Changes, listed
from whyfuse_app.store.samples import samples
from whyfuse_app.tabs.explore.detours import INSIDE, Door, spell_doors
from whyfuse_app.tabs.explore.look import Look, spell_boxes
from whyfuse_app.tabs.explore.search import go_to_match
from whyfuse_app.ui.graph import Target
from whyfuse_app.visit import Visit

LEAVE_DETOUR: Changes = {"inside": None, "step": None}


def flip_box(look: Look, box: Box) -> Changes:
    """Opens a box of the overview or closes it, and selects it."""
    return {"boxes": spell_boxes(look.opened ^ {box.id}), "sel": str(Target(box.id))}


def enter(look: Look, layer: Layer, which: int = 0) -> Changes:
    doors = look.detour.doors if look.detour else ()
    return {"inside": spell_doors([*doors, Door(layer, which)]), "sel": None}


def back_out(look: Look, depth: int) -> Changes:
    """To the graph that holds the door at this depth, with the door's layer selected."""
    doors = look.detour.doors if look.detour else ()
    target = Target(doors[depth].layer.id, pane=INSIDE if depth else AFTER)
    return {"inside": spell_doors(doors[:depth]), "sel": str(target)}


def open_selection(visit: Visit) -> Changes | None:
    """A double click, or Enter."""
    look = Look(visit)
    if look.box:
        return flip_box(look, look.box)
    found = look.detour.find(look.asked) if look.detour and look.detour.doors else None
    layers = [found[1]] if found else look.layers
    if layers and insides(layers[0]) and (found or layers[0].id in look.view.after.layers):
        return enter(look, layers[0])
    return None


def next_miss(look: Look) -> Target | None:
    view = look.view
    hosts = {id_ for miss in view.missed_fusions for id_ in view.standing_for(miss.site.host)[:1]}
    current = look.target.id if look.target else -1
    return Target(min(hosts, key=lambda id_: (id_ <= current, id_))) if hosts else None


def _welcome(visit: Visit) -> Changes | None:
    """A newcomer's first screen is a missed fusion, explained."""
    if visit.is_first and visit.params["model"] == samples()[0].ref and "sel" not in visit.params:
        target = next_miss(Look(visit))
        return {"sel": target and str(target)}
    return None


def _follow(visit: Visit) -> Changes | None:
    """After a toggle or a reload, the ids in the URL are still those of the result before."""
    previous = visit.previous
    if previous is None or previous.result is visit.result:
        return None
    old, new = Look(previous), Look(visit)
    is_same_file = old.result.model is new.result.model

    def moved(id_: int | None, pane: str = AFTER) -> int | None:
        if is_same_file and id_ in old.view.before.layers:
            return id_  # ids of imported layers hold in every result
        then, now = (x.view.before if pane == BEFORE else x.view.after for x in (old, new))
        layer = None if id_ is None else then.layers.get(id_)
        found = layer and same_layer(layer, then, now, is_same_file)
        return found.id if found else None

    changes: dict[str, str | None] = {"step": None}
    target = old.asked if is_same_file and not old.subgraph else old.target
    if subgraph := old.subgraph:
        found = (moved(layer.id) for layer in old.view.after.members[subgraph])
        homes = (new.view.after.subgraph_of.get(id_) for id_ in found if id_ is not None)
        home = next(filter(None, homes), None)
        changes["sel"] = home and str(Target(home.id, "group"))
    elif target and target.id >= 0 and not old.detour:
        first, second = moved(target.id, target.pane), moved(target.second, target.pane)
        changes["sel"] = None if first is None else str(target._replace(id=first, second=second))
    if old.focus:
        id_ = moved(old.focus.id)
        changes["focus"] = None if id_ is None else str(old.focus._replace(id=id_))
    if old.detour and old.detour.doors:
        layer, which = old.detour.doors[0]
        deeper = listed(visit.params, "inside")[1:]
        id_ = moved(layer.id)
        changes["inside"] = None if id_ is None else ",".join([f"{id_}.{which}", *deeper])
    # What the user changed in the same breath is meant as it stands.
    return {k: to for k, to in changes.items() if visit.params.get(k) == previous.params.get(k)}


def _leave_detour(visit: Visit) -> Changes | None:
    if LEAVE_DETOUR.keys().isdisjoint(visit.params):
        return None
    look = Look(visit)
    is_selected_outside = look.asked and look.asked.pane in (BEFORE, AFTER)
    return LEAVE_DETOUR if look.detour is None or is_selected_outside else None


def _leave_focus(visit: Visit) -> Changes | None:
    if "focus" not in visit.params:
        return None
    look = Look(visit)
    ids = [layer.id for layer in look.layers]
    if look.target and look.target.pane == BEFORE:
        ids = [each for id_ in ids for each in look.view.became.get(id_, (-1,))[:1]]
    return None if look.in_focus and look.in_focus.issuperset(ids) else {"focus": None}


def _uncover(visit: Visit) -> Changes | None:
    """Opens the boxes that hide the selection. The overview has no copies or debug layers."""
    look = Look(visit)
    if look.mode != "overview" or look.target is None:
        return None
    if any(layer.id not in look.overview.graph.layers for layer in look.layers):
        return {"view": "layers"}
    closed = {box.id for box in look.enclosing if not look.overview.boxes.is_open(box, ())}
    changes = {"boxes": spell_boxes(look.opened | closed)}
    return changes | {"sel": str(look.target)} if look.subgraph else changes


CORRECTIONS = (_welcome, _follow, go_to_match, _leave_detour, _leave_focus, _uncover)
