"""Long patterns, written as equations, matched as far as they go.

A pattern is a list of choices, and a choice a list of alternatives, tried in order:

    ["e = Erf(t)"], ["t = Div(x, 1.414)", "t = Mul(x, 0.707)"], ["y = Add(e, BIAS)", "y = e"]

The first equation is the layer that matching starts from, and each later one shares a tensor with
those before it. A number is a constant that should have that value, and a name in capitals is any
stored tensor. Matching looks at structure only; guards look at the values.
"""

import ast
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from whyfuse.graph import Edit, Graph, Layer, dtypes, ops
from whyfuse.graph.attributes import NO_ATTRIBUTES
from whyfuse.graph.parameters import RUNTIME, parameter
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed, unless_constant
from whyfuse.rewrite.rule import Guard, Reason, Site, guard
from whyfuse.text import Name, Text, format_shape

_COMMUTATIVE = ops.named("Add Mul")
_MOST_READERS_TRIED = 64

Bound = Mapping[str, str]  # the tensor that each name of the pattern stands for


class Step(NamedTuple):
    result: str
    op: str  # "" where the result is just another name for the argument
    arguments: tuple[str | float, ...]
    parameters: Mapping[str, float]


def _parse(equations: str) -> list[Step]:
    steps = []
    statement: Any
    for statement in ast.parse(equations).body:
        result, value = statement.targets[0].id, statement.value
        if isinstance(value, ast.Name):
            steps.append(Step(result, "", (value.id,), {}))
        else:
            arguments = tuple(a.id if isinstance(a, ast.Name) else a.value for a in value.args)
            parameters = {keyword.arg: keyword.value.value for keyword in value.keywords}
            steps.append(Step(result, value.func.id, arguments, parameters))
    return steps


class _Found(NamedTuple):
    """A step, its layer, and that layer's inputs in the step's order."""

    step: Step
    layer: Layer
    inputs: tuple[str, ...]


@dataclass(slots=True, eq=False)
class Match(Site):
    pattern: "Pattern"
    found: Sequence[_Found]
    bound: Bound
    # Where a partial match ended: the steps that could have come next, and what came instead.
    expected: Sequence[Step] = ()
    instead: Layer | None = None

    @property
    def guards(self) -> Sequence[Guard[Any]]:
        return (complete,) if self.expected else self.rule.guards

    @property
    def host(self) -> Layer:
        return self.found[0].layer

    @property
    def headline(self) -> Text:
        return Text(
            "The layers from {site.first} to {site.last} did not become one {site.pattern.op}",
            site=self,
        )

    def layer(self, result: str) -> Layer:
        """The layer that makes one of the pattern's tensors."""
        return next(x for x in self.layers if x.outputs[0] == self.bound[result])

    def scalars(self) -> Iterator[tuple[Layer, str, float | None]]:
        """Each input that has to be one fixed number, and that number if the pattern gives it."""
        for step, layer, inputs in self.found:
            for argument, name in zip(step.arguments, inputs, strict=False):
                if not isinstance(argument, str):
                    yield layer, name, argument
                elif argument in self.pattern.scalars:
                    yield layer, name, None

    def composite(self, inputs: Sequence[str], **attrs: Any) -> Edit:
        """Make one layer of the match. Any other computed tensor that it reads follows `inputs`."""
        entering, _ = self.graph.boundary(self.layers)
        layer = Layer(
            self.first.id,
            _common_name(self.layers),
            self.pattern.op,
            (*inputs, *(name for name in entering if name not in inputs)),
            self.last.outputs,
            NO_ATTRIBUTES.updated(**attrs),
        )
        return Edit(self.layers, [layer.made_of("composite", self.layers)])


def _common_name(layers: Sequence[Layer]) -> str:
    """The scope that the layers share, such as "/encoder/LayerNorm"; else the first one's name."""
    prefix = os.path.commonprefix([layer.name for layer in layers])  # noqa: RUF071
    return prefix[: max(0, *map(prefix.rfind, "/."))] or layers[0].name


@dataclass(eq=False)
class Pattern:
    op: str  # what the layers become
    choices: Sequence[Sequence[str]]
    least: int  # a partial match of fewer layers is no near miss
    scalars: frozenset[str] = frozenset()  # the stored tensors that have to be single numbers
    # Tests of what a name may stand for, asked when it is bound.
    fits: Mapping[str, Callable[[Graph, Bound], bool]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.steps = [[_parse(each) for each in choice] for choice in self.choices]
        self.roots = frozenset(steps[0].op for steps in self.steps[0])
        every = [step for choice in self.steps for steps in choice for step in steps]
        self.operands = {a for step in every for a in step.arguments} - {s.result for s in every}

    def match(self, graph: Graph, root: Layer) -> Match | None:
        search = _Search(self, graph, root)
        whole = search.choose(0, (), {})
        found, bound = whole or search.furthest
        if not whole and (len(found) < self.least or not search.expected):
            return None
        layers = graph.sorted_layers({each.layer.id for each in found})
        if whole:
            return Match(graph, layers, self, found, bound)
        return Match(graph, layers, self, found, bound, search.expected, search.instead)


_Progress = tuple[tuple[_Found, ...], Bound]


class _Search:
    """Backtracks over a pattern, whose length bounds the recursion."""

    def __init__(self, pattern: Pattern, graph: Graph, root: Layer) -> None:
        self.pattern, self.graph, self.root = pattern, graph, root
        self.furthest: _Progress = ((), {})
        self.expected: list[Step] = []
        self.instead: Layer | None = None

    def choose(self, index: int, found: tuple[_Found, ...], bound: Bound) -> _Progress | None:
        if index == len(self.pattern.steps):
            # An operand that the match makes itself would be gone once it is one layer.
            made = {each.layer.outputs[0] for each in found}
            operands = (tensor for name, tensor in bound.items() if name in self.pattern.operands)
            return (found, bound) if made.isdisjoint(operands) else None
        for steps in self.pattern.steps[index]:
            if whole := self._follow(index, steps, found, bound):
                return whole
        return None

    def _follow(
        self, index: int, steps: Sequence[Step], found: tuple[_Found, ...], bound: Bound
    ) -> _Progress | None:
        if not steps:
            return self.choose(index + 1, found, bound)
        step = steps[0]
        if not step.op:
            names = (step.result, str(step.arguments[0]))
            tensor = bound.get(names[0]) or bound[names[1]]
            return self._follow(index, steps[1:], found, {**bound, **dict.fromkeys(names, tensor)})
        taken = [each.layer.id for each in found]
        candidates = [x for x in self._candidates(step, bound) if x.id not in taken]
        for layer in candidates:
            if layer.op != step.op or layer.body is not None:
                continue
            for inputs in (layer.inputs, layer.inputs[::-1])[: 1 + (step.op in _COMMUTATIVE)]:
                if more := self._bind(step, inputs, layer.outputs[0], bound):
                    next_found = (*found, _Found(step, layer, inputs))
                    if whole := self._follow(index, steps[1:], next_found, more):
                        return whole
        if len(found) > len(self.furthest[0]):
            self.furthest, self.expected = (found, bound), []
            self.instead = next((x for x in candidates if x.kind == "compute"), None)
        if len(found) == len(self.furthest[0]):
            self.expected.append(step)
        return None

    def _candidates(self, step: Step, bound: Bound) -> list[Layer]:
        graph = self.graph
        if not bound:
            return [self.root]
        if step.result in bound:
            producer = graph.producer(bound[step.result])
            return [producer] if producer else []
        # The tensor bound last is the one that the pattern has got to.
        latest = next(bound[name] for name in reversed(list(bound)) if name in step.arguments)
        return [
            graph.layers[i] for i in islice(graph.reader_ids.get(latest, ()), _MOST_READERS_TRIED)
        ]

    def _bind(self, step: Step, inputs: tuple[str, ...], output: str, bound: Bound) -> Bound | None:
        graph, more = self.graph, dict(bound)
        if len(inputs) < len(step.arguments):
            return None
        for argument, name in (*zip(step.arguments, inputs, strict=False), (step.result, output)):
            is_name = isinstance(argument, str)
            if (not is_name or str(argument).isupper()) and not graph.tensors[name].is_stored:
                return None
            if is_name and more.setdefault(str(argument), name) != name:
                return None
        fits = self.pattern.fits
        return (
            more
            if all(fits[n](graph, more) for n in fits if n in more and n not in bound)
            else None
        )


@guard("Every layer of the pattern is there")
def complete(site: Match) -> Reason | None:
    if not site.expected:
        return None
    step, instead = site.expected[0], site.instead
    expected = list(dict.fromkeys(each.op for each in site.expected))
    if instead is None:
        difference = Text("but there is none")
    elif instead.op in expected:
        difference = Text("but the {layer.op} {layer} has other operands", layer=instead)
    else:
        difference = Text("but finds the {layer.op} {layer}", layer=instead)
    return Reason(
        "pattern-differs",
        Text(
            "{matched:all} match {site.pattern.op} so far. {where} them it expects {expected:or}, "
            "{difference}.",
            matched=[layer.op for layer in site.layers],
            site=site,
            where="Before" if step.result in site.bound else "After",
            expected=expected,
            difference=difference,
        ),
        brief=Text("{count} match", count=len(site.layers)),
        fix=Text(
            "If these layers are meant as {site.pattern.op}, write that op, or its usual form, in "
            "the model. If they compute something else, that would change the results.",
            site=site,
        ),
        culprits=[instead or site.last],
        cause=Text(
            "{found} stands where {expected:or} should",
            found=instead.op if instead else "nothing",
            expected=expected,
        ),
    )


@guard("Its parameters are single, fixed numbers")
def fixed_scalars(site: Match) -> Reason | None:
    graph = site.graph
    rank = graph.tensors[site.host.inputs[0]].rank or 0
    for layer, name, _ in site.scalars():
        shape = graph.tensors[name].shape or ()
        if set(shape) - {1} or len(shape) > rank:
            return Reason(
                "not-scalar",
                Text(
                    "{layer} uses {name} with the shape {shape}, where {site.pattern.op} has "
                    "one number.",
                    layer=layer,
                    name=Name(name),
                    shape=format_shape(shape),
                    site=site,
                ),
                fix=Text("Store it as a scalar. If its elements differ, that changes the results."),
                culprits=[layer],
                tensor=name,
                cause=Text("a parameter is not a single number"),
            )
    return unless_constant(
        graph, [(x, "operand", name) for x, name, _ in site.scalars()], small=True
    )


@guard("Its constants have the right values", after=[fixed_scalars])
def right_values(site: Match) -> Reason | None:
    graph = site.graph
    values: list[tuple[Layer, Any, float]] = [
        (layer, value, wanted)
        for layer, name, wanted in site.scalars()
        if wanted is not None and (value := graph.scalar(name)) is not None
    ]
    for step, layer, _ in site.found:
        schema = ops.schema_of(layer.op, graph.opset)
        for key, wanted in step.parameters.items():
            default = (
                schema.attributes[key].default_value.f
                if schema and key in schema.attributes
                else None
            )
            values.append((layer, parameter(graph, layer, key, default), wanted))
    tolerance = 1e-3 if graph.data_type(site.host) == dtypes.FLOAT16 else 1e-5
    for layer, value, wanted in values:
        fixed = value is not None and value is not RUNTIME
        if not fixed or not math.isclose(value, wanted, rel_tol=tolerance):
            has = f"{value:.7g}" if fixed else "no fixed value"
            return Reason(
                "pattern-constant",
                Text(
                    "{layer} has {has} where {site.pattern.op} has {wanted:.7g}.",
                    layer=layer,
                    has=has,
                    site=site,
                    wanted=wanted,
                ),
                brief=Text("{has}, not {wanted:.7g}", has=has, wanted=wanted),
                fix=Text(
                    "If {site.pattern.op} is meant, use {wanted:.7g} in {layer}. That changes what "
                    "the model computes.",
                    site=site,
                    wanted=wanted,
                    layer=layer,
                ),
                culprits=[layer],
                cause=Text("a constant is {has}, not {wanted:.7g}", has=has, wanted=wanted),
            )
    return None


GUARDS: tuple[Guard[Match], ...] = (complete, *EXCLUSIVE, fixed_scalars, right_values, float_typed)
