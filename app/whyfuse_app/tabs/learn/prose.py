"""A lesson's text as components: `names`, **new terms**, and each term's definition on hover."""

import re
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse_app.learn.glossary import find_terms
from whyfuse_app.ui.components import attributes, chip

_MARKUP = re.compile(r"(`.+?`|\*\*.+?\*\*)")


class Prose:
    """One screenful, on which each term carries its definition the first time that it appears."""

    def __init__(self) -> None:
        self._defined: set[str] = set()

    def paragraphs(self, text: str) -> list[Component]:
        return [html.P(self._words(each.strip())) for each in text.split("\n\n")]

    def _words(self, text: str) -> list[Any]:
        words: list[Any] = []
        for piece in filter(None, _MARKUP.split(text)):
            if piece.startswith("`"):
                words.append(chip(piece.strip("`")))
            elif piece.startswith("**"):
                words.append(html.B(self._with_terms(piece.strip("*"))))
            else:
                words += self._with_terms(piece)
        return words

    def _with_terms(self, text: str) -> list[Any]:
        words: list[Any] = []
        done = 0
        for match, term in find_terms(text):
            if term.name not in self._defined:
                self._defined.add(term.name)
                means = attributes(data_means=term.means)
                words += [text[done : match.start()], html.Dfn(match[0], tabIndex=0, **means)]
                done = match.end()
        return [*words, text[done:]]


def with_chips(text: str) -> list[Any]:
    """For a label or a button, where a definition would be in the way."""
    return [chip(piece) if index % 2 else piece for index, piece in enumerate(text.split("`"))]
