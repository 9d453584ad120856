"""A model as the matcher sees it: steps that read other steps and constants."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.parts import PREVIOUS, Part, parts_of
from whyfuse.comparison.matching.weights import Fingerprints, Print, spelled
from whyfuse.graph import Layer, Tensor, dtypes, ops

_FEWEST_WEIGHTS = 2  # a lone number says nothing about which layer this is


class Feed(NamedTuple):
    step: "Step"
    output: int
    slot: int  # of the reader


class Step:
    """A layer that runs, or one part of a fused one; or an input, an output or a cut."""

    __slots__ = (
        "attributes",
        "carries_data",
        "constants",
        "family",
        "feeds",
        "flow",
        "flow_readers",
        "hands_on",
        "index",
        "inputs",
        "is_size",
        "layer",
        "link",
        "op",
        "readers",
        "side",
        "signature",
    )

    def __init__(self, side: "Side", layer: Layer, part: Part) -> None:
        self.side = side
        self.index = len(side.steps)  # after all that it reads
        self.layer = layer
        self.op, self.inputs, self.attributes = part
        self.family = families.family_of(self.op)
        self.feeds: list[Feed] = []
        self.readers: list[Step] = []  # once for each feed
        self.constants: dict[int, Print] = {}  # by slot
        self.signature = 0  # equal for steps that do the same to their inputs
        self.is_size = False  # it computes with sizes, and reads no data
        self.carries_data = True  # it is no size, and some output's values depend on it
        # A step that carries data is placed by the flow of data alone: optimizers rewrite the
        # arithmetic on sizes freely. The readers come with this step's place in their flow.
        self.flow: list[Feed] = []
        self.flow_readers: list[tuple[Step, int]] = []
        self.link: Link | None = None
        self.hands_on: Feed | None = None  # for an unlinked Identity or the like: whose value

    @property
    def is_node(self) -> bool:
        return self.op not in families.MARKERS

    @property
    def commutes(self) -> bool:
        return self.family in families.COMMUTATIVE

    @property
    def tensor(self) -> Tensor:
        """What is known of the layer's first output; for a model's output, of that."""
        return self.side.graph.tensors[(*self.layer.outputs, *self.layer.inputs, "")[0]]

    @property
    def has_weights(self) -> bool:
        return any(
            each.dtype not in dtypes.INDICES and math.prod(each.shape) >= _FEWEST_WEIGHTS
            for each in self.constants.values()
        )

    @property
    def has_channels_first(self) -> bool:
        """Whether the first axis of its weights is that of the output's channels."""
        return self.family == "Conv" or bool(self.attributes.get("transB"))

    def signs(self) -> bytes:
        """The pattern of its weights' signs, or nothing if they show none."""
        slot = self.weight_slot()
        if slot is None:
            return b""
        return self.side.prints.signs(self.inputs[slot], self.has_channels_first)

    def weight_slot(self) -> int | None:
        """Where a convolution or a product has its largest constant."""
        if self.family not in families.WEIGHTED or not self.constants:
            return None
        return max(self.constants, key=lambda slot: math.prod(self.constants[slot].shape))


class Link:
    """The same layer in both models. A model that computes one value twice has two steps in it."""

    __slots__ = ("rank", "steps", "value")

    def __init__(self, before: Sequence[Step], after: Sequence[Step], value: int = -1) -> None:
        self.steps = (list(before), list(after))
        self.rank = before[0].index  # an order that both models share
        self.value = self.rank if value < 0 else value  # equal for links that are duplicates
        for step in (*before, *after):
            step.link = self


class Side:
    """One model's steps, each after those that it reads."""

    def __init__(self, prints: Fingerprints, number: int, cuts: Sequence[str]) -> None:
        self.number = number  # 0 before, 1 after
        self.prints = prints
        self.graph = prints.graph
        self.steps: list[Step] = []
        self.inputs: list[Step] = []
        self.outputs: list[Step] = []
        self._made: dict[str, tuple[Step, int]] = {}
        cut_steps: dict[str, Step] = {}
        to_cut = set(cuts)
        for layer in self.graph.order:
            if layer.id in prints.recipes:
                continue
            if layer.kind == "input":
                self.inputs.append(step := self._add(layer, Part(families.INPUT, (), {})))
            elif layer.kind == "output":
                self.outputs.append(
                    step := self._add(layer, Part(families.OUTPUT, layer.inputs, {}))
                )
            else:
                for part in parts_of(layer, prints):
                    step = self._add(layer, part)
            for output, name in enumerate(layer.outputs):
                self._made[name] = step, output
                if name in to_cut:
                    cut_steps[name] = self._add(layer, Part(families.CUT, (name,), {}))
                    self._made[name] = cut_steps[name], 0
        self.cuts = [cut_steps[name] for name in cuts]
        self._trace_data()

    def _add(self, layer: Layer, part: Part) -> Step:
        step = Step(self, layer, part)
        read: list[Hashable] = []
        for slot, name in enumerate(part.inputs):
            if not name:
                read.append(0)
            elif made := (self.steps[-1], 0) if name == PREVIOUS else self._made.get(name):
                step.feeds.append(Feed(*made, slot))
                made[0].readers.append(step)
                read.append(1)
            else:
                step.constants[slot] = self.prints.of(name)
                read.append(step.constants[slot])
        while read and not read[-1]:
            read.pop()
        operands = sorted(map(hash, read)) if step.commutes else read
        step.signature = hash((step.op, spelled(step.attributes), *operands))
        step.carries_data = step.op not in families.SIZE_READERS and (
            not step.is_node
            or step.op in ops.RANDOM
            or any(feed.step.carries_data for feed in step.feeds)
        )
        step.is_size = not step.carries_data
        self.steps.append(step)
        return step

    def _trace_data(self) -> None:
        for step in reversed(self.steps):
            if step.carries_data and step.op not in (families.INPUT, families.OUTPUT):
                step.carries_data = any(reader.carries_data for reader in step.readers)
        for step in self.steps:
            step.flow = step.feeds
            if step.carries_data and step.op != families.OUTPUT:
                step.flow = [feed for feed in step.feeds if feed.step.carries_data]
            for place, feed in enumerate(step.flow):
                if step.carries_data or not feed.step.carries_data:
                    feed.step.flow_readers.append((step, 0 if step.commutes else place))
            if not step.carries_data:
                continue
            # Sizes also lead to the data that they shape.
            for feed in step.feeds if step.op != families.OUTPUT else ():
                if not feed.step.carries_data:
                    feed.step.flow_readers.append((step, len(step.flow) + feed.slot))


Sides = tuple[Side, Side]
