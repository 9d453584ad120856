"""What running both models adds: cuts through doubtful regions, and whether and where they part."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from whyfuse.comparison.facts import Agreement
from whyfuse.comparison.matching import Fingerprints, Match, match
from whyfuse.comparison.probes import Sketch, outputs_of, sketches_of
from whyfuse.comparison.region import Region
from whyfuse.errors import RunError
from whyfuse.graph import dtypes, ops
from whyfuse.onnx_io.bodies import nodes_within
from whyfuse.runtime.numerics import TOLERANCE as HALF_TOLERANCE
from whyfuse.runtime.progress import Progress
from whyfuse.runtime.seeded import inputs_for
from whyfuse.runtime.statistics import WHOLLY_WRONG, error_of, format_error, is_numeric

_TOLERANCE = 1e-3  # of the largest value; fp32 sums in another order stay well below it
_LEAST_SHOWN = 1e-6
_SAME_VALUE = 1e-4
_FEWEST_DISTINCT = 4  # values in a tensor that can identify it
_MOST_IN_A_FOLD = 6  # nodes
_MOST_ALIKE = 32  # tensors with nearly one mean; more than that cannot be told apart

Feeds = Mapping[str, Any]


def with_values(
    prints: Sequence[Fingerprints], found: Match, feeds: Feeds | None, progress: Progress
) -> tuple[Match, Agreement]:
    try:
        runs = _Runs(prints, found, feeds)
        progress(0.0, "Running both models")
        with runs.inputs.in_use():
            errors = runs.output_errors()
        if wide := list(filter(_is_wide, found.regions)):
            progress(0.3, "Matching tensors by their values")
            if equal := runs.equal_tensors(wide):
                found = match(prints[0], prints[1], equal)
        worst = max(errors, key=errors.__getitem__)
        on = runs.inputs_in_words
        if errors[worst] <= runs.tolerance:
            within = (
                f"within {format_error(max(errors[worst], _LEAST_SHOWN))}"
                if errors[worst]
                else "exactly"
            )
            return found, Agreement(True, f"The outputs agree {within} on {on}.", errors)
        progress(0.6, "Looking for where they part")
        by = "in shape or in kind" if errors[worst] == WHOLLY_WRONG else None
        message = f"The outputs differ on {on}, {by or f'by up to {format_error(errors[worst])}'}."
        return found, Agreement(False, message, errors, runs.first_to_part(found.regions))
    except RunError as error:
        return found, Agreement(None, f"The outputs were not compared. {error}")


class _Runs:
    def __init__(self, prints: Sequence[Fingerprints], found: Match, feeds: Feeds | None) -> None:
        self._prints = prints
        self._outputs = found.outputs
        # The model that fixes more of its sizes chooses them for both.
        lead = int(feeds is None and _open_sizes(prints[1]) < _open_sizes(prints[0]))
        self.inputs = given, is_seeded, assumed = inputs_for(prints[lead].graph, feeds)
        sizes = ", ".join(f"{name}={size}" for name, size in assumed.items())
        self.inputs_in_words = "seeded inputs" if is_seeded else "the given inputs"
        self.inputs_in_words += f" ({sizes})" * bool(sizes)
        other = prints[1 - lead].graph
        names = {pair[1 - lead]: pair[lead] for pair in found.inputs}
        if not found.outputs or len(names) < len(other.of_kind("input")):
            raise RunError("The models do not have the same inputs and outputs.")
        passed_on = {
            name: _as_type(given[source], other.tensors[name].dtype)
            for name, source in names.items()
            if source in given
        }
        self._feeds = (passed_on, given) if lead else (given, passed_on)
        tensors = (tensor for each in prints for tensor in each.graph.tensors.values())
        is_coarse = any(x.dtype == dtypes.FLOAT16 or x.quantization for x in tensors)
        self.tolerance = HALF_TOLERANCE if is_coarse else _TOLERANCE

    def output_errors(self) -> dict[str, float]:
        first, second = (each.model for each in self._prints)
        nodes = first.source.proto.graph.node
        inner = (inner for node in nodes for inner in (node, *nodes_within(node.attribute)))
        is_random = any(node.op_type in ops.RANDOM for node in inner)
        before, *again = outputs_of(first, self._feeds[0], times=1 + is_random)
        if again and any(_error(again[0][name], before[name]) for name in before):
            raise RunError(f"{first.name} draws random numbers, so no two runs agree.")
        after = outputs_of(second, self._feeds[1])[0]
        return {old: _error(after[new], before[old]) for old, new in self._outputs}

    def _sketches(self, side: int, positions: Iterable[int]) -> dict[str, Sketch]:
        prints = self._prints[side]
        names = [name for position in positions for name in self._made_by(side, position)]
        return sketches_of(prints.model, prints.graph, self._feeds[side], names)

    def _made_by(self, side: int, position: int) -> list[str]:
        prints = self._prints[side]
        made = prints.model.source.proto.graph.node[position].output
        return [n for n in made if prints.graph.reader_count(n) and not prints.is_constant(n)]

    def equal_tensors(self, regions: Sequence[Region]) -> list[tuple[str, str]]:
        """Tensors in these regions whose values each model has exactly once there."""
        before = _telling(self._sketches(0, (at for each in regions for at in each.before)))
        after = _telling(self._sketches(1, (at for each in regions for at in each.after)))
        means = [mean for mean, _, _ in after]
        pairs = []
        for mean, name, sketch in before:
            slack = _SAME_VALUE * float(np.abs(sketch.samples).max())
            near = after[bisect_left(means, mean - slack) : bisect_right(means, mean + slack)]
            if len(near) <= _MOST_ALIKE:
                pairs += [(name, new) for _, new, each in near if sketch.error(each) <= _SAME_VALUE]
        uses = [Counter(names) for names in zip(*pairs, strict=True)]
        return [(old, new) for old, new in pairs if uses[0][old] == uses[1][new] == 1]

    def first_to_part(self, regions: Sequence[Region]) -> int | None:
        live = {at: each for at, each in enumerate(regions) if each.note in ("", "duplicates")}
        exits = [self._exits(side, live) for side in (0, 1)]
        paired = [at for at in live if exits[0].get(at) and exits[1].get(at)]
        sketches = [
            sketches_of(
                prints.model, prints.graph, feeds, [name for at in paired for name in names[at]]
            )
            for prints, feeds, names in zip(self._prints, self._feeds, exits, strict=True)
        ]
        rearranged = set()
        for at in paired:
            old, new = (
                [s[n] for n in x[at] if n in s] for s, x in zip(sketches, exits, strict=True)
            )
            if old and not all(min(a.error(b) for a in old) <= self.tolerance for b in new):
                rearranged.add(at)
                limit = self.tolerance / 10
                if not all(min(a.error_in_any_layout(b) for a in old) <= limit for b in new):
                    return self._cause(at, live, rearranged)
        return self._cause(min(rearranged), live, rearranged) if rearranged else None

    def _exits(self, side: int, regions: Mapping[int, Region]) -> dict[int, list[str]]:
        """The tensors that each region makes for others."""
        graph, exits = self._prints[side].graph, {}
        for at, region in regions.items():
            inside = set(region.sides[side])
            exits[at] = [
                name
                for position in sorted(inside)
                for name in self._made_by(side, position)
                if any(inside.isdisjoint(reader.sources) for reader in graph.readers(name))
            ]
        return exits

    def _cause(self, at: int, regions: Mapping[int, Region], rearranged: set[int]) -> int:
        """A region that is the same in both only passes on a difference from before it."""
        makers = [
            {name: index for index, names in self._exits(side, regions).items() for name in names}
            for side in (0, 1)
        ]
        while regions[at].kind == "same":
            earlier = [
                index
                for prints, maker, positions in zip(
                    self._prints, makers, regions[at].sides, strict=True
                )
                for name in prints.model.source.proto.graph.node[positions[0]].input
                if (index := maker.get(name, at)) != at
                and (index in rearranged or regions[index].kind in ("added", "removed"))
            ]
            if not earlier:
                break
            at = min(earlier)
        return at


def _is_wide(region: Region) -> bool:
    """Whether it may be several rewrites in a row."""
    fewer, more = sorted(map(len, region.sides))
    return bool(region.doubt) or (fewer > 1 and more > _MOST_IN_A_FOLD and not region.note)


def _open_sizes(prints: Fingerprints) -> int:
    return len(set(prints.model.open_dims) - prints.model.dims.keys())


def _as_type(value: Any, dtype: int) -> Any:
    return (
        value.astype(dtypes.NUMPY[dtype]) if is_numeric(value) and dtype in dtypes.NUMPY else value
    )


def _error(actual: Any, expected: Any) -> float:
    if is_numeric(actual) and is_numeric(expected):
        # A NaN or an infinity agrees only with itself.
        odd = ~np.isfinite(expected)
        same_odd = actual.shape == expected.shape and np.array_equal(
            actual[odd], expected[odd], equal_nan=True
        )
        return error_of(actual, expected) if same_odd else WHOLLY_WRONG
    if isinstance(actual, dict) and isinstance(expected, dict) and actual.keys() == expected.keys():
        return _error(*(np.array([each[key] for key in expected]) for each in (actual, expected)))
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return max(map(_error, actual, expected), default=0.0)
    is_equal = type(actual) is type(expected) and not isinstance(actual, list | dict)
    return 0.0 if is_equal and np.array_equal(actual, expected) else WHOLLY_WRONG


def _telling(sketches: Mapping[str, Sketch]) -> list[tuple[float, str, Sketch]]:
    """The tensors that vary enough to be recognised, by their mean."""
    found = [
        (float(sketch.samples.mean(dtype=float)), name, sketch)
        for name, sketch in sketches.items()
        if sketch.samples.dtype.kind == "f"
        and np.isfinite(sketch.samples).all()
        and len(np.unique(sketch.samples)) >= _FEWEST_DISTINCT
    ]
    return sorted(found, key=lambda each: each[:2])
