"""A step's neighbours in the flow of data, seen through the leftovers that only hand a value on."""

from whyfuse.comparison.matching import families
from whyfuse.comparison.matching.steps import Feed, Step


def passes(step: Step) -> bool:
    return step.op in families.PASSING and not step.link and len(step.flow) == 1


def passed(feed: Feed) -> Feed:
    while passes(feed.step):
        feed = feed.step.flow[0]
    return feed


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
