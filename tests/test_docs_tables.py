import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_tables.py"))


def test_the_tables_of_the_manual_are_current():
    manual = "".join(path.read_text(encoding="utf-8") for path in SCRIPT["PAGES"])
    assert all(f"<!-- table: {name} -->" in manual for name in SCRIPT["TABLES"])
    assert SCRIPT["with_tables"](manual) == manual, "run `python docs/make_tables.py`"
