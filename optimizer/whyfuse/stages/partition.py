"""Select and Substitute: the two halves of one loop, in which backends take turns.

Subgraphs that are selected for each backend on its own can form a cycle between backends. So each
selects with the earlier ones' subgraphs collapsed, and hands those that fail on to the others.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from whyfuse.backends import LAST_RESORT, Backend, Offer, Refusal, Views
from whyfuse.errors import BackendError, ModelError
from whyfuse.graph import UNASSIGNED, Draft, Graph, Layer, Subgraph
from whyfuse.graph.draft import Rewrite
from whyfuse.options import Options
from whyfuse.rewrite import Driver, Miss
from whyfuse.rewrite.rule import Phase
from whyfuse.rules import rules_of
from whyfuse.select import SELECTORS
from whyfuse.stages import views as answers
from whyfuse.stages.assign import Assigner
from whyfuse.stages.collapse import collapse
from whyfuse.text import Text, count
from whyfuse.trace import Stage

_MOST_OFFERS = 100  # of one subgraph, to a backend that keeps asking for it again


def partition(assigned: Stage, options: Options) -> tuple[Stage, Stage]:
    return _Partition(assigned, options).run()


class _Partition:
    def __init__(self, assigned: Stage, options: Options) -> None:
        self._options = options
        self._draft = draft = Draft(assigned.graph)
        self._assigner = Assigner(draft, options, {}, assigned.placements)
        names = (*(backend.name for backend in options.backends), LAST_RESORT)
        self._backends = {name: options.backend(name) for name in names}
        self._profiles = {
            name: replace(each.profile, layouts=(each.profile.layout_for(options.layout),))
            for name, each in self._backends.items()
        }
        self._fusing = {name: self._driver(name, "subgraph") for name in names}
        self._selected: dict[Subgraph, Sequence[Layer]] = {}  # as each was first offered
        self._substitutions: list[Rewrite] = []
        self._prepare_misses: dict[int, list[Miss]] = {}  # by host
        self._fuse_misses: list[Miss] = []
        self._warnings: list[Text] = []
        self._backend_ms: dict[str, float] = {}
        self._substitute_ms = 0.0
        self._offered = 0

    def run(self) -> tuple[Stage, Stage]:
        start, draft = time.perf_counter(), self._draft
        while waiting := {b for i, b in draft.backend_of.items() if i not in draft.subgraph_of}:
            self._take_turn(next(name for name in (*self._backends, UNASSIGNED) if name in waiting))
        numbered = self._in_run_order()
        draft.subgraph_of = {id_: numbered[each] for id_, each in draft.subgraph_of.items()}
        _place_terminals(draft)
        substituted = {id(rewrite) for rewrite in self._substitutions}
        select = Stage(
            "Select",
            self._before_substitutions(numbered),
            [rewrite for rewrite in draft.rewrites if id(rewrite) not in substituted],
            [miss for misses in self._prepare_misses.values() for miss in misses],
            self._assigner.placements,
            warnings=self._warnings,
            ms=1e3 * (time.perf_counter() - start) - self._substitute_ms,
        )
        substitute = Stage(
            "Substitute",
            draft.snapshot(),
            self._substitutions,
            self._fuse_misses,
            ms=self._substitute_ms,
            backend_ms=self._backend_ms,
        )
        return select, substitute

    def _driver(self, name: str, phase: Phase) -> Driver:
        own = [rule for rule in self._backends[name].own_rules if rule.phase == phase]
        return Driver(self._draft, own + rules_of(phase), self._options.disable, self._profiles)

    def _take_turn(self, name: str) -> None:
        draft, backend = self._draft, self._backends.get(name)

        def is_waiting(id_: int) -> bool:
            return draft.backend_of.get(id_) == name and id_ not in draft.subgraph_of

        if backend:
            for miss in self._driver(name, "prepare").settle(is_waiting):
                self._prepare_misses.setdefault(miss.site.host.id, []).append(miss)
        nodes, producers = collapse(draft)
        selected = [is_waiting(layers[0].id) for layers in nodes]
        groups = {}
        for group in SELECTORS[self._options.selector](producers, selected):
            self._offered += 1
            subgraph = Subgraph(self._offered, name, 0)
            groups[subgraph] = ids = [nodes[node][0].id for node in group]
            draft.subgraph_of |= dict.fromkeys(ids, subgraph)
        start = time.perf_counter()
        failures = []
        for subgraph, ids in groups.items():
            self._selected[subgraph] = layers = [draft.layers[id_] for id_ in ids]
            if backend and (failure := self._offer(backend, subgraph, layers)):
                failures.append(failure)
        self._substitute_ms += 1e3 * (time.perf_counter() - start)
        if backend and type(backend) is not Backend:
            self._refuse_cycle(name)
        self._reassign(failures)

    def _offer(
        self, backend: Backend, subgraph: Subgraph, layers: list[Layer]
    ) -> tuple[list[Layer], Refusal] | None:
        """Apply the backend's answers. If it fails the subgraph, returns its layers and why."""
        draft, name = self._draft, backend.name
        for _ in range(_MOST_OFFERS):
            start = time.perf_counter()
            offer = Offer(draft, layers, backend.profile.options, self._fusing[name])
            views = backend.optimize(offer)
            spent = 1e3 * (time.perf_counter() - start)
            self._backend_ms[name] = self._backend_ms.get(name, 0.0) + spent
            answers.validate(draft, name, layers, views)
            if views.failed:
                why = Text("{why}", why=views.why_failed)
                if name != LAST_RESORT:
                    del self._selected[subgraph]
                    return layers, Refusal(name, "subgraph-failed", why)
                self._warnings.append(
                    Text("{name} {why}, but is the last resort and keeps it.", name=name, why=why)
                )
                return None
            made = len(draft.rewrites)
            answers.apply(draft, views)
            self._substitutions += draft.rewrites[made:]
            if views.settled:
                self._fuse_misses += views.missed
                return None
            layers = self._after(layers, views)
        raise BackendError(f"{name} asked for one subgraph {_MOST_OFFERS} times and never settled.")

    def _after(self, layers: list[Layer], views: Views) -> list[Layer]:
        """A subgraph's layers once its views are applied, still in an order that can run."""
        new = (layer for rewrite in views.substituted for layer in rewrite.edit.new)
        live = self._draft.layers
        return self._draft.sorted_layers({x.id for x in (*layers, *new) if x.id in live})

    def _reassign(self, failures: list[tuple[list[Layer], Refusal]]) -> None:
        draft = self._draft
        failed = {layer.id: failure for layers, failure in failures for layer in layers}
        for id_ in failed:
            del draft.subgraph_of[id_]
            self._prepare_misses.pop(id_, None)  # it is asked again where it lands
        self._assigner.place([draft.layers[id_] for id_ in failed], failed)
        for layers, failure in failures:
            takers = dict.fromkeys(draft.backend_of[x.id] for x in layers if x.id in draft.layers)
            self._warnings.append(
                Text(
                    "{failure}. Its {layers}, from {first} on, went to {takers}.",
                    failure=failure.message,
                    layers=count(len(layers), "layer"),
                    first=layers[0],
                    takers=["no backend" if name == UNASSIGNED else name for name in takers],
                )
            )

    def _refuse_cycle(self, name: str) -> None:
        try:
            self._draft.sorted_layers()
        except ModelError as error:
            raise BackendError(f"The substitutions of {name} are invalid. {error}") from None

    def _in_run_order(self) -> dict[Subgraph, Subgraph]:
        numbered: dict[Subgraph, Subgraph] = {}
        splits: Counter[str] = Counter()
        for layers in collapse(self._draft).nodes:
            if old := self._draft.subgraph_of.get(layers[0].id):
                splits[old.backend] += 1
                numbered[old] = Subgraph(len(numbered), old.backend, splits[old.backend])
        return numbered

    def _before_substitutions(self, numbered: dict[Subgraph, Subgraph]) -> Graph:
        """The graph of the subgraphs as their backends were offered them."""
        final = self._draft
        if not self._substitutions:
            return final.snapshot()
        draft = Draft(Graph(final.opset, next_id=final.next_id))
        draft.tensors = final.tensors
        for layer in final.layers.values():
            if layer.id not in final.subgraph_of:
                draft.add(layer)
        for subgraph, layers in self._selected.items():
            for layer in layers:
                draft.add(layer)
                draft.backend_of[layer.id] = subgraph.backend
                if subgraph in numbered:
                    draft.subgraph_of[layer.id] = numbered[subgraph]
        _place_terminals(draft)
        return draft.snapshot()


def _place_terminals(draft: Draft) -> None:
    """An input goes with its first reader, and an output with its producer."""
    for layer in draft.of_kind("input") + draft.of_kind("output"):
        near = (
            sorted(draft.readers_of(layer)) if layer.kind == "input" else draft.producers_of(layer)
        )
        backends = (draft.backend_of[id_] for id_ in near if id_ in draft.backend_of)
        draft.backend_of[layer.id] = next(backends, LAST_RESORT)
