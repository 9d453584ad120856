"""What the Run strip and the Timings tab both say of a run: its progress, total and warnings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dash import html
from dash.development.base_component import Component

from whyfuse import WhyfuseError
from whyfuse.text import count
from whyfuse_app.measured.timing import Status, inputs_file
from whyfuse_app.measured.words import with_names
from whyfuse_app.ui.components import acts, attributes
from whyfuse_app.visit import Visit

if TYPE_CHECKING:
    from whyfuse.runtime import Profile

CANNOT_RUN = "Nothing can be timed while a layer has no backend."


def run_button(title: str, action: str = "run", primary: bool = False) -> Component:
    kind = "button primary" if primary else "button"
    return html.Button(title, id="run-button", className=kind, **acts(action))


def progress(visit: Visit, jobs: Mapping[str, Status]) -> list[Component]:
    """Cancel, the work in hand and a bar, for as long as one of these jobs is going."""
    started = [each for each in jobs.values() if each.state != "absent"]
    going = next((each for each in started if each.state == "going"), None)
    if going is None:
        return []
    visit.again()
    done = sum(each.fraction for each in started) / len(started)
    bar = html.Progress(value=f"{done:.3f}", **attributes(aria_label="Progress"))
    return [run_button("Cancel", "cancel"), html.P(f"{going.words}…"), bar]


def failure(sentence: Any) -> Component:
    return html.P(sentence, className="failed", role="alert")


def facts(visit: Visit, profile: Profile) -> list[str]:
    """How the total came about."""
    given = [] if profile.seeded else [f"on {inputs_name(visit)}"]
    assumed = [f"{name} = {size} assumed" for name, size in profile.assumed.items()]
    return [f"median of {count(profile.runs, 'run')}", *given, *assumed]


def inputs_name(visit: Visit) -> str:
    """Blank for seeded inputs. A link or a finished run may outlive its upload."""
    try:
        file = inputs_file(visit)
    except WhyfuseError:
        return "a file that is no longer here"
    return file.name if file else ""


def devices(profile: Profile) -> list[str]:
    return list(dict.fromkeys(step.device for step in profile.steps if step.kind == "subgraph"))


def stand_in_title(profile: Profile) -> str:
    backends = (step.backend for step in profile.steps if step.stand_in and step.kind == "subgraph")
    return f"* Measured on a stand-in for {' and '.join(dict.fromkeys(backends)) or 'the device'}"


def straying(profile: Profile) -> list[Component]:
    """The warning that the outputs are not those of the unoptimized fp32 model."""
    numbers = profile.numbers
    if numbers is None or not numbers.notice:
        return []
    return [failure(with_names(numbers.notice, dict.fromkeys(numbers.output_errors)))]
