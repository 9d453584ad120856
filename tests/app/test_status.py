import io
import threading

from whyfuse_app.commands import status


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        self.written.set()


def test_a_silent_command_shows_its_progress_and_wipes_it(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setattr(status, "_SILENCE_S", 0)
    line = status.Status()
    line.start()
    line.report(0.5, "Measuring")
    assert terminal.written.wait(30)
    line.stop()
    *_, last, _, wiped, _ = terminal.getvalue().split("\r")
    assert last.startswith(" 50% Measuring… ")
    assert wiped == " " * len(last)
