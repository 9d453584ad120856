"""A lesson's page: predict, see what the optimizer did, then solve a task."""

from collections import Counter
from functools import cached_property
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.explain import Note
from whyfuse.graph import Graph, Layer
from whyfuse.view import Drawing, Node, StageView, pack_pane
from whyfuse.view.colours import Colouring
from whyfuse.view.results import AFTER, BEFORE
from whyfuse_app import state
from whyfuse_app.learn.lesson import Lesson, Picks, lessons
from whyfuse_app.learn.links import SANDBOX, STEPPER, page_link
from whyfuse_app.learn.trial import Trial, trial
from whyfuse_app.tabs.learn.prose import Prose, with_chips
from whyfuse_app.tabs.learn.screen import (
    Screen,
    actions,
    button,
    explore_button,
    heading,
    picture,
    tally,
)
from whyfuse_app.ui.components import attributes, card, rich, segmented, sets, swatch
from whyfuse_app.visit import Visit

_PARTS = {"predict": "1 Predict", "reveal": "2 See", "task": "3 Try"}
_ADDED = {"copy": "copies", "permute": "permutes", "convert": "converts", "debug": "debug layers"}


def trial_of(lesson: Lesson, params: state.Params) -> Trial:
    """Only the task has controls, so the prediction is always about the same graph."""
    if params.get("try.part") != "task":
        return trial(lesson)
    chosen = {name: params.get(_key(name), "") for name in lesson.controls}
    picks = {name: x for name, x in chosen.items() if x in lesson.controls[name].choices}
    return trial(lesson, {**lesson.task_starts, **picks})


def _key(control: str) -> str:
    return f"try.set-{control}"


class LessonScreen(Screen):
    def __init__(self, visit: Visit, lesson: Lesson) -> None:
        super().__init__(visit)
        self.lesson = lesson
        self.part = visit.choice("try.part", _PARTS)
        self.trial = trial_of(lesson, visit.params)
        self.is_revealed = self.part != "predict"
        self.view = StageView(self.trial.result, lesson.stages[self.is_revealed])

    @cached_property
    def _asked(self) -> Layer | None:
        """The layer that was clicked, by its name, which outlasts a change of the controls."""
        name = self.visit.params.get("try.why", self.lesson.why)
        layers = self.view.after.order if self.is_revealed else []
        return next((layer for layer in layers if layer.name == name), None)

    @cached_property
    def _note(self) -> Note | None:
        if self._asked is None:
            return None
        notes = self.trial.result.why(self._asked.id).notes
        return min(notes, key=lambda note: note.topic != self.lesson.topic, default=None)

    @property
    def _is_in_words(self) -> bool:
        return bool(self._note) and (self.lesson.why_in_words or "try.why" in self.visit.params)

    def picture(self) -> dict[str, Any]:
        view, note = self.view, self._note
        if not self.is_revealed:
            return picture([pack_pane(_plain(view.drawing(), view.after), AFTER)], "lesson")
        has_before = self.lesson.beside and not note
        panes = [pack_pane(_plain(view.drawing(), view.after), AFTER, "After" * has_before)]
        if has_before:
            panes.insert(0, pack_pane(_plain(view.drawing_before(), view.before), BEFORE, "Before"))
        edges = note.edges if note else ()
        # Two subgraphs are kept apart by a path, which would be a cycle if they were one.
        is_cycle = note is not None and note.topic == "subgraph"
        return picture(
            panes,
            "lesson explained" if self._is_in_words else "lesson",
            clicks={layer.id: {"try.why": layer.name} for layer in view.after.order},
            cleared={"try.why": None},
            current=self._asked.id if self._asked and self._is_in_words else None,
            nodes=note.culprits if note else (),
            edges=() if is_cycle else edges,
            cycle=edges if is_cycle else (),
        )

    def head(self) -> Any:
        graph = self.view.after
        kinds = Counter[str](layer.kind for layer in graph.order)
        counts = [tally(kinds["compute"], "layer")]
        if graph.members:
            counts.append(tally(len(graph.members), "subgraph"))
        for kind, plural in _ADDED.items():
            if kinds[kind] or (kind == "copy" and self.view.stage == "Copies"):
                counts.append(
                    tally(kinds[kind], "debug layer" if kind == "debug" else kind, plural)
                )
        colours = Colouring(graph).legend("backend")
        key = [html.Span([swatch(colour), name]) for name, colour in colours.items()]
        return html.Div(
            [html.Div(counts, className="counts"), html.Div(key, className="learn-key")],
            className="learn-row",
        )

    def aside(self) -> Any:
        if not (note := self._note) or not self._asked or not self._is_in_words:
            return None
        checks = [(rich(claim), reason is None) for claim, reason in note.checks]
        return [
            html.P(["The optimizer on ", *with_chips(f"`{self._asked.name}`")], className="note"),
            card(
                rich(note.title),
                *(html.P(rich(line)) for line in note.lines),
                *([_checklist(checks)] if checks else []),
                tone="alert" if note.topic == "missed" else "plain",
            ),
        ]

    def right(self) -> Any:
        lesson = self.lesson
        body = {"predict": self._predict, "reveal": self._reveal, "task": self._task}[self.part]
        return [
            heading(f"Lesson {lesson.number} of {len(lessons())}", lesson.title),
            segmented("try.part", "Part of the lesson", _PARTS, self.part),
            html.Div(body(Prose()), className="learn-prose"),
        ]

    def _predict(self, prose: Prose) -> list[Any]:
        answers = [
            html.Button(
                with_chips(answer.says),
                id=f"learn-answer-{index}",
                className="learn-answer",
                **sets({"try.guess": str(index), "try.part": "reveal"}),
            )
            for index, answer in enumerate(self.lesson.answers)
        ]
        question = card(with_chips(self.lesson.question), *answers)
        return [*prose.paragraphs(self.lesson.intro), question]

    def _reveal(self, prose: Prose) -> list[Any]:
        lesson = self.lesson
        right = next(filter(self.trial.bears_out, lesson.answers))
        by_index = {str(index): answer for index, answer in enumerate(lesson.answers)}
        guess = by_index.get(self.visit.params.get("try.guess", ""))
        is_wrong = guess not in (None, right)
        lines = [(with_chips(guess.says), False)] if guess and is_wrong else []
        verdict = "Not quite. " if is_wrong else "Right. " if guess else ""
        return [
            card(
                [verdict, html.Span(with_chips(lesson.question))],
                _checklist([*lines, (with_chips(right.says), True)]),
                tone="warning" if is_wrong else "good",
            ),
            *prose.paragraphs(lesson.reveal),
            *([self._comparison()] if lesson.compare else []),
            actions(button("Try it yourself", "learn-onward", {"try.part": "task"}, primary=True)),
        ]

    def _comparison(self) -> Component:
        def row(title: str, picks: Picks) -> Component:
            facts = trial(self.lesson, picks).facts
            figures = (facts["subgraphs"], facts["disconnected"], facts["copies"])
            return html.Tr([html.Th(title), *map(html.Td, figures)])

        name = self.lesson.compare
        head = html.Tr(list(map(html.Th, ("", "Subgraphs in all", "In pieces", "Copies"))))
        rows = [row(title, {name: title}) for title in self.lesson.controls[name].choices]
        return html.Table([html.Thead(head), html.Tbody(rows)], className="learn-table")

    def _task(self, prose: Prose) -> list[Any]:
        lesson, tried = self.lesson, self.trial
        body: list[Any] = prose.paragraphs(lesson.task)
        for name, (label, choices) in lesson.controls.items():
            titles = {title: title for title in choices}
            control = segmented(_key(name), label.replace("`", ""), titles, tried.picks[name])
            body.append(html.Div([html.P(with_chips(label)), control], className="learn-control"))
        goals = _checklist([(with_chips(x.says), tried.bears_out(x)) for x in lesson.goals])
        buttons = [
            button("Step through", "learn-step", {"learn": STEPPER, "try.on": _on(lesson)}),
            explore_button(tried.result),
        ]
        if not tried.is_solved:
            return [*body, card("Goal", goals), actions(*buttons)]
        names = list(lessons())
        is_last = lesson.number == len(names)
        done = ",".join(dict.fromkeys([*state.listed(self.visit.params, "done"), lesson.name]))
        onward = {**page_link(SANDBOX if is_last else names[lesson.number]), "done": done}
        return [
            *body,
            card("Solved", goals, *prose.paragraphs(lesson.solved), tone="good"),
            actions(
                button("Sandbox" if is_last else "Next lesson", "learn-onward", onward, True),
                *buttons,
            ),
        ]


def _plain(drawing: Drawing, graph: Graph) -> Drawing:
    """Without sizes that teach nothing, and with a layer's backend where no outline names it."""

    def plain(node: Node) -> Node:
        layer = graph.layers[node.id]
        if layer.kind == "permute":
            layout = "NHWC" if layer.outputs[0] in graph.channels_last else "NCHW"
            return node._replace(title=f"permute to {layout}")
        if layer.kind != "compute" or layer.op == "PreCompiled":
            return node
        backend = None if graph.members else graph.backend_of.get(layer.id)
        return node._replace(subtitle=" · ".join(filter(None, (layer.name, backend))))

    shapes_differ = len({edge.label for edge in drawing.edges} - {""}) > 1
    return drawing._replace(
        nodes=list(map(plain, drawing.nodes)),
        edges=[edge._replace(label=edge.label * shapes_differ) for edge in drawing.edges],
        clusters=[cluster._replace(label="") for cluster in drawing.clusters],
    )


def _on(lesson: Lesson) -> str:
    return f"lesson-{lesson.name}"


def lesson_stepped(on: str) -> Lesson | None:
    """The lesson that a value of the stepper's `try.on` names."""
    return next((lesson for lesson in lessons().values() if _on(lesson) == on), None)


def _checklist(items: list[tuple[list[Any], bool]]) -> Component:
    rows = [html.Li(words, **attributes(data_passed=passed)) for words, passed in items]
    return html.Ul(rows, className="checks")
