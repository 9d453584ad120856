"""Starts the real server, and uses its page as a person would."""

import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

COMMAND = [sys.executable, "-c", "import sys, whyfuse_app.cli as c; sys.exit(c.main())"]
IS_SETTLED = "location.search.includes('v=') && !document.body.classList.contains('busy')"


@contextmanager
def started(*arguments, **popen):
    command = [*COMMAND, *map(str, arguments), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            words = process.stdout.readline().split()
            yield process, next(word for word in words if word.startswith("http"))
        finally:
            process.terminate()


@contextmanager
def explored(page, *arguments):
    """The page on a server of its own. It leaves first, or its polling would log an error."""
    with started(*arguments) as (_, url):
        yield Explorer(page, url)
        page.goto("about:blank")


class Explorer:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, **keys):
        self.page.goto(f"{self.url}?{urlencode(keys)}")
        self.page.wait_for_selector(".tab-frame")
        return self.settle()

    def settle(self):
        self.page.wait_for_function(IS_SETTLED)
        return self

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()
        return self

    def text(self, selector):
        return self.page.inner_text(selector)

    @property
    def keys(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    @property
    def paints(self):
        return self.page.evaluate("performance.getEntriesByName('whyfuse:painted').length")

    def view(self, script, graph="explore-graph"):
        """The value of a JavaScript expression in which `view` is a graph's renderer."""
        return self.page.evaluate(f"(id) => ((view) => {script})(Whyfuse.graph(id))", graph)

    def pick(self, id, shift=False, graph="explore-graph", **target):
        """Click a node, or with kind="group" an outline, on the canvas."""
        locate = "([graph, target]) => Whyfuse.graph(graph).locate(target)"
        box = self.page.evaluate(locate, [graph, {"id": id, **target}])
        if shift:
            self.page.keyboard.down("Shift")
        self.page.mouse.click(box["x"] + 12, box["y"] + 8)
        if shift:
            self.page.keyboard.up("Shift")
        self.settle()

    def upload(self, *paths):
        self.page.click("#picker-title")
        with self.page.expect_file_chooser() as chooser:
            self.page.click("#open-file")
        chooser.value.set_files(paths)
