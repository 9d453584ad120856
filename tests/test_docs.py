"""The examples in the README and the manual run, and print what they are shown to."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from whyfuse_app.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_models", tmp_path / "sample_models")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save_named_files(page, folder):
    """A TOML block whose first line is `# name.toml` is a file that later examples use."""
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\S+\.toml)\n", block):
            (folder / named[1]).write_text(block, "utf-8")


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, clone):
    save_named_files(page, clone)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert "whyfuse" in names


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_print_what_is_shown(page, clone, capsys):
    save_named_files(page, clone)
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        program, *words = shlex.split(command, comments=True)
        assert (program, main(words)) == ("whyfuse", 0), command
        printed = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(shown or "...", printed, doctest.ELLIPSIS), (
            printed
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
