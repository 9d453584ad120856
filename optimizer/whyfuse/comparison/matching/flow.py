"""A step's neighbours in the flow of data, seen through the leftovers that only hand a value on."""

from collections.abc import Iterable

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.steps import Feed, Step


def note_passing(leftovers: Iterable[Step]) -> None:
    """Call it once the links are final, with the steps in their order."""
    for step in leftovers:
        if step.op in families.PASSING and len(step.flow) == 1:
            step.hands_on = passed(step.flow[0])


def passes(step: Step) -> bool:
    return step.hands_on is not None


def passed(feed: Feed) -> Feed:
    return feed.step.hands_on or feed


def sources_of(step: Step) -> list[Step]:
    return [passed(feed).step for feed in step.flow]


def readers_of(step: Step) -> list[Step]:
    found: dict[Step, None] = {}
    stack = [step]
    while stack:
        for reader, _ in stack.pop().flow_readers:
            if passes(reader):
                stack.append(reader)
            else:
                found[reader] = None
    return list(found)


def only_reader(step: Step) -> Step | None:
    while len(step.flow_readers) == 1:
        step = step.flow_readers[0][0]
        if not passes(step):
            return step
    return None
