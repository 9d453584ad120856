"""Sentences about layers and tensors, put into words only when somebody reads them."""

from collections.abc import Iterator, Sequence
from string import Formatter
from typing import Any, NamedTuple

from whyfuse.graph import Layer, Shape
from whyfuse.graph.tensor import UNNAMED, is_named

_MOST_LISTED = 3


class Name(NamedTuple):
    """Text from the model or the options, which is set apart and never interpreted."""

    text: str
    layer: int | None = None  # the id of the layer that it names


class Text:
    """A template and its facts: layers, Names, other Texts, plain values, or lists of these."""

    __slots__ = ("facts", "template")

    def __init__(self, template: str, /, **facts: Any) -> None:
        self.template = template
        self.facts = facts

    def pieces(self) -> Iterator[str | Name]:
        formatter = Formatter()
        for literal, field, spec, _ in formatter.parse(self.template):
            if literal:
                yield literal
            if field:
                yield from _pieces(formatter.get_field(field, (), self.facts)[0], spec or "")

    def __str__(self) -> str:
        return "".join(f"`{p.text}`" if isinstance(p, Name) else p for p in self.pieces())

    def __repr__(self) -> str:
        return f"Text({str(self)!r})"


def _pieces(fact: Any, spec: str) -> Iterator[str | Name]:
    if isinstance(fact, Layer):
        yield Name(fact.name, fact.id)
    elif isinstance(fact, Name):
        yield fact
    elif isinstance(fact, Text):
        yield from fact.pieces()
    elif isinstance(fact, list):
        yield from _listed(fact, spec)
    else:
        yield format(fact, spec)


def _listed(facts: Sequence[Any], spec: str) -> Iterator[str | Name]:
    """The spec "all" lists every item; otherwise a long list ends in a count."""
    if len(facts) > _MOST_LISTED + 1 and spec not in ("all", "or"):
        facts = [*facts[:_MOST_LISTED], f"{len(facts) - _MOST_LISTED:,} more"]
    for index, fact in enumerate(facts):
        if index:
            yield ", " if index < len(facts) - 1 else " or " if spec == "or" else " and "
        yield from _pieces(fact, "")


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def format_bytes(nbytes: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if nbytes >= size:
            return f"{nbytes / size:,.{1 if nbytes < 100 * size else 0}f} {unit}"
    return f"{nbytes:.0f} B"


def format_shape(shape: Shape | None) -> str:
    if shape is None:
        return "unknown shape"
    sizes = (str(dim) if isinstance(dim, int) or is_named(dim) else UNNAMED for dim in shape)
    return "×".join(sizes) or "scalar"


def printable(text: str) -> str:
    """Text that is safe in a terminal: control characters are spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
