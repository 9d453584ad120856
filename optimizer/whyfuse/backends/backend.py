"""A backend's side of the optimizer: which layers it takes, and how it answers a subgraph."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from whyfuse.backends import support
from whyfuse.backends.profile import BUDGET, Profile, parse_profile
from whyfuse.errors import BackendError, OptionError, suggest
from whyfuse.graph import Draft, Graph, Layer, dtypes
from whyfuse.graph.draft import Rewrite
from whyfuse.rewrite import Driver, Miss, Rule
from whyfuse.rewrite.edits import fuse
from whyfuse.rules.views import REMOVE_RESHAPE
from whyfuse.text import Text, format_bytes


@dataclass(frozen=True)
class Offer:
    """One subgraph, as it is put to its backend."""

    graph: Draft  # to read, and to get new ids and tensors from; the views make the changes
    layers: Sequence[Layer]  # in an order in which they can run
    options: Mapping[str, Any]
    rules: Driver  # the rules that a profile can name, and the backend's own


@dataclass
class Views:
    """A backend's answer. Each offered layer is in exactly one of the first four."""

    substituted: Sequence[Rewrite] = ()
    deleted: Sequence[Layer] = ()  # their readers move to their producer
    failed: Sequence[Layer] = ()  # any one sends the whole subgraph to the next backend
    untouched: Sequence[Layer] = ()
    why_failed: Text | str = "could not compile the subgraph"  # continues the backend's name
    missed: Sequence[Miss] = field(default=(), repr=False)
    settled: bool = True  # if not, the subgraph is offered again once these views are applied


class Backend:
    """Behaves as its profile says. Subclass it for rules or a runner of your own."""

    # Tried on this backend's layers beside the profile's, in the phase "prepare" or "subgraph".
    own_rules: Sequence[Rule[Any]] = ()

    def __init__(self, profile: Profile | str | Path) -> None:
        """`profile` may be the path of a TOML file."""
        if not isinstance(profile, Profile):
            profile = parse_profile(read_profile_file(Path(profile)), str(profile))
        self.profile = profile
        self._key: Hashable = profile

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @property
    def name(self) -> str:
        return self.profile.name

    def cache_key(self) -> Hashable:
        """Equal for backends that decide alike. A subclass may hold state, so it never is."""
        return self._key if type(self) is Backend else object()

    def with_options(self, options: Mapping[str, Any]) -> Self:
        known = {BUDGET: 0, **self.profile.options}
        for key, value in options.items():
            if key not in known:
                raise OptionError(f"{self.name} has no option {key!r}{suggest(key, known)}")
            kind = type(known[key])
            if not isinstance(value, (int, float) if kind is float else kind):
                raise OptionError(
                    f"The option {key} of {self.name} takes a value like {known[key]!r}, "
                    f"not {value!r}."
                )
        changed = copy.copy(self)
        changed.profile = replace(self.profile, options={**self.profile.options, **options})
        changed._key = (self._key, repr(sorted(options.items())))
        return changed

    def refusal(self, graph: Graph, layer: Layer) -> support.Refusal | None:
        """Why this backend does not take a layer, or None if it does."""
        return support.refusal(self.profile, graph, layer)

    def optimize(self, offer: Offer) -> Views:
        """Fail a subgraph that is over budget; else apply the profile's rules, then compile it."""
        graph, layers = offer.graph, offer.layers
        budget = offer.options.get(BUDGET)
        if budget is not None and (weight := _weight_bytes(graph, layers)) > budget:
            why = Text(
                "holds up to {budget} of weights in a subgraph, and this one has {weight}",
                budget=format_bytes(budget),
                weight=format_bytes(weight),
            )
            return Views(failed=layers, why_failed=why)
        rewrites, missed = offer.rules.propose(reversed(layers))
        if rewrites and rewrites[0].rule != REMOVE_RESHAPE.name:
            taken = {layer.id for rewrite in rewrites for layer in rewrite.edit.old}
            return Views(rewrites, untouched=_without(layers, taken), settled=False)
        if self.profile.precompile:
            name = f"{self.name}:{layers[0].name}"
            edit = fuse(graph, layers, "PreCompiled", name, "precompiled")
            return Views([Rewrite("precompile", edit)], missed=missed)
        deleted = [rewrite.edit.old[-1] for rewrite in rewrites]
        untouched = _without(layers, {layer.id for layer in deleted})
        return Views(deleted=deleted, untouched=untouched, missed=missed)


def read_profile_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BackendError(f"The profile {path} cannot be read: {error.strerror}.") from None


def _without(layers: Sequence[Layer], ids: set[int]) -> list[Layer]:
    return [layer for layer in layers if layer.id not in ids]


def _weight_bytes(graph: Graph, layers: Sequence[Layer]) -> int:
    sizes = {}
    for layer in layers:
        for name in layer.inputs:
            tensor = graph.tensors[name]
            if name not in graph.producer_ids:
                halved = layer.half and tensor.dtype == dtypes.FLOAT
                sizes[name] = (tensor.nbytes or 0) // (2 if halved else 1)
    return sum(sizes.values())
