"""Write the tables of the manual from the code: `python docs/make_tables.py`.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from whyfuse import limits
from whyfuse.backends import BUILT_IN, find_backend
from whyfuse.backends.constraints import CONSTRAINTS
from whyfuse.graph import dtypes
from whyfuse.rules import RULES

PAGES = [Path(__file__).with_name(name) for name in ("rules.md", "backends.md", "limits.md")]
PROFILES = [find_backend(name).profile for name in BUILT_IN]
Rows = Iterator[Sequence[str]]


def _types(types: frozenset[int]) -> str:
    return " ".join(sorted(map(dtypes.name_of, types)))


def _rules(general: bool) -> Rows:
    yield "Rule", "What it does", "Guards"
    for rule in RULES.values():
        if (rule.phase == "simplify") == general:
            yield f"`{rule.name}`", rule.about, "<br>".join(each.general for each in rule.guards)


def _backends() -> Rows:
    yield "Backend", "What it is", "Runner", "Layouts", "Memory"
    for each in PROFILES:
        yield each.name, each.about, each.runner, ", ".join(each.layouts), each.memory


def _backend_rules() -> Rows:
    yield "Backend", "Rule", "For the ops", "Activations", "Types"
    for profile in PROFILES:
        for name, cases in profile.rules.items():
            for case in cases:
                given = " ".join(sorted(case.ops)), " ".join(sorted(case.activations))
                yield profile.name, f"`{name}`", *given, _types(case.types)


def _ops() -> Rows:
    listing = [profile for profile in PROFILES if not profile.all_ops]
    yield "Ops", *(profile.name for profile in listing)
    alike: dict[tuple[str, ...], list[str]] = {}
    for op in sorted({op for profile in listing for op in profile.ops}):
        cells = (
            "<br>".join(
                _types(case.types) + "".join(f" `{each.name}`" for each in case.constraints)
                for case in profile.ops.get(op, ())
            )
            for profile in listing
        )
        alike.setdefault(tuple(cells), []).append(op)
    for row, names in alike.items():
        yield ", ".join(names), *(cell or "no" for cell in row)


def _constraints() -> Rows:
    yield "`check`", "Holds when"
    for name, check in CONSTRAINTS.items():
        yield f"`{name}`", inspect.getdoc(check) or ""


def _limits() -> Rows:
    yield "What", "Limit", "Past it"
    yield "One model file", f"{limits.FILE_BYTES:,} bytes", "Refused unread; use external weights"
    yield "Nodes, with functions expanded", f"{limits.NODES:,}", "Refused before expanding"
    yield "Nesting of local functions", f"{limits.FUNCTION_DEPTH}", "Refused"
    yield "Nesting of If, Loop and Scan", f"{limits.BODY_DEPTH}", "Refused"
    yield "A sparse tensor", f"{limits.FOLDED_BYTES:,} elements", "Refused"
    grown = "A folded constant that is larger than its inputs"
    yield grown, f"{limits.FOLDED_BYTES:,} bytes", "Its layer stays, with the reason `too-large`"
    yield "Layers folded into one layer's weights", f"{limits.FOLDS_INTO_ONE}", "The next ones stay"


TABLES: dict[str, Callable[[], Rows]] = {
    "general rules": lambda: _rules(general=True),
    "backend rules": lambda: _rules(general=False),
    "backends": _backends,
    "rules by backend": _backend_rules,
    "ops": _ops,
    "constraints": _constraints,
    "limits": _limits,
}


def with_tables(page: str) -> str:
    def table(match: re.Match[str]) -> str:
        head, *rows = TABLES[match[1]]()
        lines = (f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))
        return f"<!-- table: {match[1]} -->\n{''.join(lines)}<!-- end -->"

    return re.sub(r"<!-- table: (.*?) -->.*?<!-- end -->", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_tables(path.read_text(encoding="utf-8")), "utf-8", newline="\n")
