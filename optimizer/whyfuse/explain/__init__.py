"""Answers drawn from the trace of the run that decided. Nothing here decides anything again.

- `result.why(layer)` and `result.why(a, b)` give an Explanation: a list of Notes.
- `result.findings` groups misses, refusals and fallbacks by cause, worst first. It is cheap.
- `result.fixes(note_or_finding)` reruns the optimizer with each setting that might help, and
  returns those that did. `result.blockers()` reruns it as if the first backend took each op that
  it refused. Both take as long as a few toggles, so call them when somebody looks.

Layer ids in notes and findings are those of `result.graph`; `result.lineage` maps any stage's.
"""

from whyfuse.explain.blockers import Blocker, rank_blockers
from whyfuse.explain.finding import Finding
from whyfuse.explain.findings import find
from whyfuse.explain.fixes import Fix, try_fixes
from whyfuse.explain.lineage import Lineage
from whyfuse.explain.notes import Explanation, Note
from whyfuse.explain.outcome import Counts
from whyfuse.explain.why import explain

__all__ = [
    "Blocker",
    "Counts",
    "Explanation",
    "Finding",
    "Fix",
    "Lineage",
    "Note",
    "explain",
    "find",
    "rank_blockers",
    "try_fixes",
]
