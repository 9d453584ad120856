import re
from itertools import product

import numpy as np
import onnx
import pytest

from whyfuse.trace import STAGES
from whyfuse_app.learn.facts import holds
from whyfuse_app.learn.glossary import define, find_terms, terms
from whyfuse_app.learn.lesson import lessons
from whyfuse_app.learn.trial import trial

each_lesson = pytest.mark.parametrize("lesson", lessons().values(), ids=lessons())
CLAIMS = [(lesson, claim) for lesson in lessons().values() for claim in lesson.claims]


def prose(lesson):
    """In the order in which it is read."""
    answers, goals = ([each.says for each in part] for part in (lesson.answers, lesson.goals))
    parts = [lesson.intro, lesson.question, *answers, lesson.reveal, lesson.task, *goals]
    return "\n".join([*parts, lesson.solved])


def every_pick(lesson):
    titles = (control.choices for control in lesson.controls.values())
    return [dict(zip(lesson.controls, each, strict=True)) for each in product(*titles)]


@pytest.mark.parametrize(
    ("lesson", "claim"), CLAIMS, ids=[f"{lesson.name}: {claim.says}" for lesson, claim in CLAIMS]
)
def test_claim_is_made_and_true(lesson, claim):
    assert claim.says in prose(lesson)
    assert claim.facts
    tried = trial(lesson, claim.given)
    assert tried.bears_out(claim), {name: tried.facts[name] for name in claim.facts}


@each_lesson
def test_exactly_one_answer_is_right(lesson):
    assert sum(map(trial(lesson).bears_out, lesson.answers)) == 1


@each_lesson
def test_task_can_be_solved_and_is_not_at_the_start(lesson):
    assert not trial(lesson, lesson.task_starts).is_solved
    assert any(trial(lesson, picks).is_solved for picks in every_pick(lesson))


@each_lesson
def test_every_choice_gives_a_valid_model_with_the_layers_that_the_prose_names(lesson):
    for sketch in {trial(lesson, picks).sketch for picks in every_pick(lesson)}:
        onnx.checker.check_model(sketch.to_onnx())
    assert set(re.findall("`(.*?)`", prose(lesson))) | {lesson.why} <= {"", *lesson.layers}
    assert set(lesson.stages) <= set(STAGES)
    assert lesson.compare in ("", *lesson.controls)


def test_the_pooling_that_lesson_five_offers_computes_the_same():
    lesson = lessons()["substitution"]
    feeds = {"x": np.random.default_rng(0).random((1, 8, 32, 32), np.float32)}
    mean, pool = (
        trial(lesson, {"op": op}).result.rerun(backends=["CpuRef"]).run(feeds)["y"]
        for op in lesson.controls["op"].choices
    )
    np.testing.assert_allclose(mean, pool, rtol=1e-4, atol=1e-7)


def test_each_term_is_set_in_bold_where_it_first_appears():
    firsts = {}
    for lesson in lessons().values():
        text = prose(lesson)
        for match, term in find_terms(text):
            firsts.setdefault(term.name, (lesson.name, text[: match.start()].endswith("**")))
    assert firsts == {term.name: (term.lesson, True) for term in terms()}


def test_a_term_is_defined_in_any_form():
    assert define("Copies") == define("copy")
    assert "counted from 1" in define("split ids")
    assert define("zebra") is None


def test_a_statement_can_be_false_and_cannot_name_an_unknown_fact():
    facts = trial(lessons()["chain"]).facts
    assert holds({"copies": [1, 2], "backend": {"scan": "CpuRef"}}, facts)
    assert not holds({"copies": 2, "backend": {"scan": "GpuAcc"}}, facts)
    with pytest.raises(KeyError):
        holds({"copys": 2}, facts)
