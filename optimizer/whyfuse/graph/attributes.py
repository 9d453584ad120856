"""A layer's attributes, as plain values and in the form in which they are saved."""

from collections.abc import Iterable
from typing import Any

from onnx import AttributeProto, helper


class Attributes(dict[str, Any]):
    """Numbers, strings and tuples of them; tensors and graphs stay protos. Never changed in place.

    The protos are kept because plain values lose their type: an empty list has none.
    """

    __slots__ = ("protos",)

    def __init__(self, protos: Iterable[AttributeProto] = ()) -> None:
        self.protos = tuple(protos)
        super().__init__((proto.name, _plain_value(proto)) for proto in self.protos)

    def updated(self, **changes: Any) -> "Attributes":
        """A copy with these attributes set, or removed where the value is None."""
        kept = [proto for proto in self.protos if proto.name not in changes]
        made = [_proto(name, value) for name, value in changes.items() if value is not None]
        return Attributes(kept + made)


NO_ATTRIBUTES = Attributes()


def _proto(name: str, value: Any) -> AttributeProto:
    if isinstance(value, tuple | list) and not value:
        return AttributeProto(name=name, type=AttributeProto.INTS)
    return helper.make_attribute(name, value)


def _plain_value(proto: AttributeProto) -> Any:
    match proto.type:
        case AttributeProto.INT:
            return proto.i
        case AttributeProto.INTS:
            return tuple(proto.ints)
        case AttributeProto.STRING:
            return proto.s.decode(errors="replace")
        case AttributeProto.STRINGS:
            return tuple(each.decode(errors="replace") for each in proto.strings)
    value = helper.get_attribute_value(proto)
    return tuple(value) if isinstance(value, list) else value
