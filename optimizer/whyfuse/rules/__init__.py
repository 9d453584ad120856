"""The rules, one family a file. A file's rules are found by being there."""

import importlib
import pkgutil
from typing import Any

from whyfuse.rewrite import Rule
from whyfuse.rewrite.rule import Phase

_found = [
    value
    for module in pkgutil.iter_modules(__path__)
    for value in vars(importlib.import_module(f"{__name__}.{module.name}")).values()
    if isinstance(value, Rule)
]
_PHASES: tuple[Phase, ...] = ("simplify", "prepare", "subgraph")

RULES: dict[str, Rule[Any]] = {
    rule.name: rule for rule in sorted(_found, key=lambda r: (_PHASES.index(r.phase), r.tier))
}


def rules_of(phase: Phase) -> list[Rule[Any]]:
    return [rule for rule in RULES.values() if rule.phase == phase]
