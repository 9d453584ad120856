"""The terms that whyfuse uses, each defined in a sentence (glossary.toml)."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    means: str
    lesson: str  # that introduces it
    forms: Sequence[str] = ()  # other spellings; a plural in -s needs no entry


@cache
def terms() -> list[Term]:
    text = Path(__file__).with_name("glossary.toml").read_text(encoding="utf-8")
    return [Term(name, **entry) for name, entry in tomllib.loads(text).items()]


def define(word: str) -> str | None:
    """The definition of a term, in any of its forms and any case."""
    term = _by_form().get(word.casefold())
    return term.means if term else None


def find_terms(text: str) -> Iterator[tuple[re.Match[str], Term]]:
    return ((match, _by_form()[match[0].casefold()]) for match in _pattern().finditer(text))


@cache
def _by_form() -> dict[str, Term]:
    return {
        form.casefold(): term
        for term in terms()
        for form in (term.name, f"{term.name}s", *term.forms)
    }


@cache
def _pattern() -> re.Pattern[str]:
    longest_first = sorted(_by_form(), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b", re.IGNORECASE)
