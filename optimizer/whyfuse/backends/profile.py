"""A backend's profile, and the TOML file that it is read from."""

import difflib
import inspect
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeVar, get_args, get_origin

import onnx

from whyfuse.backends.constraints import CONSTRAINTS
from whyfuse.errors import BackendError, suggest
from whyfuse.graph import UNASSIGNED, Graph, Layer, dtypes, ops
from whyfuse.rewrite.rule import RuleSupport
from whyfuse.rules import RULES
from whyfuse.text import Text

FORMAT = 1
BUDGET = "weight_budget"  # the one option that every backend has
LAYOUTS = ("NCHW", "NHWC")
RUNNERS = ("stand-in", "reference", "onnxruntime-cpu", "webgpu")
# Names that profiles know beside ONNX's own.
OWN_OPS = ops.named("DepthwiseConv FullyConnected AddMulAdd")

T = TypeVar("T")


class Constraint(NamedTuple):
    name: str
    check: Callable[[Graph, Layer], Text | None]


class OpSupport(NamedTuple):
    types: frozenset[int]  # empty for any
    constraints: tuple[Constraint, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    name: str
    about: str
    runner: str
    layouts: tuple[str, ...]  # the first is used unless another is asked for
    memory: str  # the type of memory that it writes
    imports: frozenset[str]  # the types of memory that it reads without a copy
    all_ops: bool
    shape_arithmetic: bool
    precompile: bool
    ops: Mapping[str, Sequence[OpSupport]]  # any one case is enough
    rules: Mapping[str, Sequence[RuleSupport]]
    options: Mapping[str, Any]

    @property
    def has_fp16(self) -> bool:
        cases = (case for cases in self.ops.values() for case in cases)
        return self.all_ops or any(dtypes.FLOAT16 in case.types for case in cases)

    def layout_for(self, wanted: str) -> str:
        return wanted if wanted in self.layouts else self.layouts[0]


class _Table:
    """One table of a profile. Every complaint names the file and the key."""

    def __init__(self, values: dict[str, Any], file: str, where: str = "") -> None:
        self.values, self.file, self.where = values, file, where

    def refuse(self, key: str, complaint: str) -> NoReturn:
        raise BackendError(f"{self.file}: {self.where}{key} {complaint}")

    def allow(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                self.refuse(key, f"is not a known key{suggest(key, keys)}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.values.get(key, default)
        if value is None:
            self.refuse(key, "is missing.")
        if type(value) is not kind:
            words = {str: "text in quotes", int: "a whole number", bool: "true or false"}
            wanted = words.get(kind, "a list" if kind is list else "a table")
            self.refuse(key, f"must be {wanted}, not {value!r}.")
        return value

    def word(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        return self._checked(key, self.get(key, str, default), choices)

    def words(
        self, key: str, choices: Collection[str] | None, default: Sequence[str] | None = ()
    ) -> list[str]:
        values = self.get(key, list, None if default is None else list(default))
        if not values and key in self.values and choices is not None:
            self.refuse(key, "is empty; name at least one, or leave the key out.")
        return [self._checked(key, value, choices) for value in values]

    def types(self) -> frozenset[int]:
        return frozenset(dtypes.BY_NAME[name] for name in self.words("types", dtypes.BY_NAME))

    def tables(self, key: str) -> Iterator["_Table"]:
        for index, values in enumerate(self.get(key, list, []), 1):
            if not isinstance(values, dict):
                self.refuse(key, f"must hold tables, not {values!r}.")
            yield _Table(values, self.file, f"{self.where}{key}[{index}].")

    def _checked(self, key: str, value: object, choices: Collection[str] | None) -> str:
        if not isinstance(value, str):
            self.refuse(key, f"must hold text in quotes, not {value!r}.")
        # Ops of other domains, "com.example::Op", cannot be checked against any list.
        if choices is not None and value not in choices and not (key == "names" and "::" in value):
            self.refuse(key, f"has the unknown value {value!r}{suggest(value, choices)}")
        return value


class _OpNames(Collection[str]):
    """Listing ONNX's ops takes as long as reading a profile, so only a mistake lists them."""

    def __contains__(self, name: object) -> bool:
        return name in OWN_OPS or onnx.defs.has(str(name))

    def __iter__(self) -> Iterator[str]:
        return iter(ops.standard_ops() | OWN_OPS)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def parse_profile(data: bytes, file: str) -> Profile:
    """`file` is what messages call the profile."""
    try:
        top = _Table(tomllib.loads(data.decode("utf-8-sig")), file)
    except UnicodeDecodeError:
        raise BackendError(f"{file} is not UTF-8 text; save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BackendError(f"{file} is not valid TOML: {error}.") from None
    if top.get("format", int, FORMAT) != FORMAT:
        top.refuse("format", f"is {top.values['format']}, but this whyfuse reads format {FORMAT}.")
    top.allow("format", *Profile.__dataclass_fields__, "constraints")
    name = top.get("name", str).strip()
    if not name or name == UNASSIGNED or not name.isprintable() or set(name) & set(",="):
        top.refuse("name", f"cannot be {name!r}; use a word such as 'MyNpu'.")
    memory = top.get("memory", str, name)
    return Profile(
        name=name,
        about=top.get("about", str, ""),
        runner=top.word("runner", RUNNERS, RUNNERS[0]),
        layouts=tuple(top.words("layouts", LAYOUTS, LAYOUTS[:1])),
        memory=memory,
        imports=frozenset({memory, *top.words("imports", None)}),
        all_ops=top.get("all_ops", bool, False),
        shape_arithmetic=top.get("shape_arithmetic", bool, False),
        precompile=top.get("precompile", bool, False),
        ops=_read_ops(top),
        rules=_read_rules(top),
        options=_read_options(top),
    )


def _read_options(top: _Table) -> dict[str, Any]:
    """A Python backend may read any key, so only a near miss of the built-in one is a mistake."""
    table = _Table(top.get("options", dict, {}), top.file, "options.")
    table.get(BUDGET, int, 0)
    for key in table.values:
        if key != BUDGET and difflib.get_close_matches(key.casefold(), [BUDGET], cutoff=0.85):
            table.refuse(key, f"is not a known key{suggest(key, [BUDGET])}")
    return table.values


def _read_ops(top: _Table) -> dict[str, list[OpSupport]]:
    everywhere = _read_constraints(top)
    support: dict[str, list[OpSupport]] = {}
    for table in top.tables("ops"):
        table.allow("names", "types", "constraints")
        case = OpSupport(table.types(), everywhere + _read_constraints(table))
        for name in table.words("names", _OpNames(), None):
            support.setdefault(name, []).append(case)
    return support


def _read_constraints(parent: _Table) -> tuple[Constraint, ...]:
    constraints = []
    for table in parent.tables("constraints"):
        name = table.word("check", CONSTRAINTS)
        parameters = list(inspect.signature(CONSTRAINTS[name]).parameters.values())[2:]
        table.allow("check", *(parameter.name for parameter in parameters))
        values = {}
        for parameter in parameters:
            kind = parameter.annotation
            values[parameter.name] = value = table.get(parameter.name, get_origin(kind) or kind)
            if get_args(kind) == (int,) and any(type(x) is not int or x < 0 for x in value):
                table.refuse(parameter.name, f"must hold whole numbers from 0, not {value!r}.")
        constraints.append(Constraint(name, partial(CONSTRAINTS[name], **values)))
    return tuple(constraints)


def _read_rules(top: _Table) -> dict[str, list[RuleSupport]]:
    names = [name for name, rule in RULES.items() if rule.phase != "simplify"]
    support: dict[str, list[RuleSupport]] = {}
    for table in top.tables("rules"):
        table.allow("name", "ops", "activations", "types")
        case = RuleSupport(
            frozenset(table.words("ops", _OpNames())),
            frozenset(table.words("activations", ops.ACTIVATIONS)),
            table.types(),
        )
        support.setdefault(table.word("name", names), []).append(case)
    return support
