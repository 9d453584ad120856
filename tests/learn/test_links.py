import subprocess
import sys
from typing import get_args

import pytest

from whyfuse.explain.finding import Kind
from whyfuse.explain.notes import Topic
from whyfuse_app.learn.lesson import lessons
from whyfuse_app.learn.links import lesson_for
from whyfuse_app.learn.trial import trial


def lessons_linked(result):
    links = [lesson_for(finding) for finding in result.findings]
    for id_ in result.graph.layers:
        explanation = result.why(id_)
        links += [lesson_for(note, explanation.layer) for note in explanation.notes]
    return {link.changes["learn"] for link in links if link}


@pytest.mark.parametrize("lesson", lessons().values(), ids=lessons())
def test_the_explanations_of_a_lessons_own_graph_link_back_to_it(lesson):
    picks = {"selector": "Connected"} if lesson.name == "selectors" else {}
    assert lesson.name in lessons_linked(trial(lesson, picks).result)


def test_lessons_cover_explanations_that_exist_and_each_only_once():
    covered = [subject for lesson in lessons().values() for subject in lesson.covers]
    assert len(covered) == len(set(covered))
    known = {"note": get_args(Topic), "finding": get_args(Kind)}
    for family, name, *_ in (subject.split(":") for subject in covered):
        assert family == "reason" or name in known[family]


def test_links_and_definitions_import_nothing_heavy():
    code = (
        "import sys; from whyfuse_app.learn import glossary, links;"
        "assert glossary.define('subgraph') and links.stepper_link();"
        "assert not {'dash', 'onnx', 'networkx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
