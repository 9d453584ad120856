"""A rule is a pattern, named guards and a builder. The guards that decide also explain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from whyfuse.graph import Draft, Edit, Graph, Layer
from whyfuse.text import Text

# When a rule runs: before assignment, before a backend's subgraphs are selected, or on each.
Phase = Literal["simplify", "prepare", "subgraph"]


class Reason(NamedTuple):
    """Why a guard failed."""

    code: str
    message: Text
    brief: Text | None = None  # a few words to put after the guard's claim: "it has 2"
    fix: Text | None = None  # what to change, and whether that changes what the model computes
    culprits: Sequence[Layer] = ()
    tensor: str = ""  # the tensor at fault
    # What sites must share, beyond rule and code, to have one cause. It also titles that cause.
    cause: Text | None = None


class RuleSupport(NamedTuple):
    """One case in which a backend has a rule. An empty set puts no limit."""

    ops: frozenset[str] = frozenset()
    activations: frozenset[str] = frozenset()
    types: frozenset[int] = frozenset()


class HasRules(Protocol):
    """What guards need to know of a backend."""

    @property
    def name(self) -> str: ...
    @property
    def layouts(self) -> Sequence[str]: ...  # the first is the one in use
    @property
    def rules(self) -> Mapping[str, Sequence[RuleSupport]]: ...


@dataclass(slots=True, eq=False)
class Site:
    """A place where a rule's pattern matches, or nearly does."""

    graph: Graph
    layers: Sequence[Layer]  # in the order in which data flows through them
    # The driver fills in the rest before it asks the guards.
    rule: "Rule[Any]" = field(init=False)
    backends: Mapping[str, HasRules] = field(init=False)
    backend: str = field(init=False)  # the host's at that moment; "" before assignment
    disabled: bool = field(init=False)

    @property
    def first(self) -> Layer:
        return self.layers[0]

    @property
    def last(self) -> Layer:
        return self.layers[-1]

    @property
    def host(self) -> Layer:
        """The layer that would stay and take in the others."""
        return self.layers[0]

    @property
    def inner(self) -> Sequence[Layer]:
        """The layers whose first output would no longer exist."""
        return self.layers[:-1]

    @property
    def guards(self) -> Sequence["Guard[Any]"]:
        """The guards that can be asked here."""
        return self.rule.guards

    @property
    def headline(self) -> Text:
        """What did not happen, if a guard fails."""
        return Text("{rule.title} did not apply to {layer}", rule=self.rule, layer=self.host)


S = TypeVar("S", bound=Site)
S_contra = TypeVar("S_contra", bound=Site, contravariant=True)


@dataclass(frozen=True, slots=True)
class Guard(Generic[S_contra]):
    claim: str  # what holds when it passes; it may name {site.…}, and `general` then stands in docs
    check: Callable[[S_contra], Reason | None]
    general: str
    after: Sequence["Guard[Any]"] = ()  # guards without which this one has nothing to check


def guard(
    claim: str, general: str = "", after: Sequence[Guard[Any]] = ()
) -> Callable[[Callable[[S], Reason | None]], Guard[S]]:
    return lambda check: Guard(claim, check, general or claim, tuple(after))


@guard("The rule is switched on")
def switched_on(site: Site) -> Reason | None:
    if not site.disabled:
        return None
    return Reason(
        "rule-disabled",
        Text("The rule {rule.name} is switched off.", rule=site.rule),
        fix=Text("Switch {rule.name} on again.", rule=site.rule),
        cause=Text("the rule is switched off"),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Generic[S]):
    name: str
    title: str
    about: str
    phase: Phase = "simplify"
    # Within a phase, the rules of one tier settle before those of the next are tried.
    tier: int = 0
    roots: frozenset[str] | None  # the ops at which `match` starts; None for every layer
    fused_roots: bool = False  # whether a root may have a body
    match: Callable[[Graph, Layer], S | None]
    guards: Sequence[Guard[S]] = ()
    build: Callable[[Draft, S], Edit]
    # For a fusion, the ops that come first and those that follow. Only a fusion's misses count as
    # missed fusions; other rules tidy up.
    joins: tuple[frozenset[str], frozenset[str]] | None = None


class Check(NamedTuple):
    claim: Text
    reason: Reason | None


class Miss(NamedTuple):
    """A site where a rule did not apply, with each guard's answer."""

    site: Site
    answers: Sequence[Reason | None]  # one for each of the site's guards, then `switched_on`'s

    @property
    def rule(self) -> Rule[Any]:
        return self.site.rule

    @property
    def reasons(self) -> list[Reason]:
        return [reason for reason in self.answers if reason]

    @property
    def sources(self) -> list[int]:
        return sorted({source for layer in self.site.layers for source in layer.sources})

    def checklist(self) -> list[Check]:
        answers = dict(zip((*self.site.guards, switched_on), self.answers, strict=True))
        return [
            Check(Text(each.claim, site=self.site), reason)
            for each, reason in answers.items()
            if reason or not (each is switched_on or any(map(answers.get, each.after)))
        ]
