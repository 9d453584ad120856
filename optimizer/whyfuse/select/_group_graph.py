"""A graph of groups that stays acyclic while groups are united.

Two groups may unite unless a detour, a path through a third group, joins them. Three things keep
the search for one short. The groups stay in a topological order, and only those between the two
are visited. The search runs from both ends in step, and stops when either has nowhere to go. And
the nodes are covered by long paths beforehand, so the two sides have met as soon as they touch
one path in the right order, however far apart.
"""

from collections.abc import Iterable, Iterator, Sequence

from whyfuse.select._order import Entry, Order


class Group(Entry):
    __slots__ = ("consumers", "landmark", "nodes", "producers")

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[int] = []
        self.producers: Groups = {}
        self.consumers: Groups = {}
        # The (path, node) of the member that lies on the longest of the covering paths.
        self.landmark = (0, 0)

    def feeds_any(self, groups: "Groups") -> bool:
        return not self.consumers.keys().isdisjoint(groups.keys())

    def size(self) -> int:
        return len(self.nodes) + len(self.producers) + len(self.consumers)


# A set that keeps its order, so that results never depend on addresses.
Groups = dict[Group, None]


class GroupGraph:
    def __init__(self, producers: Sequence[Sequence[int]]) -> None:
        self.order = Order(Group())
        self._path_of = _cover_with_paths(producers)
        self.group_of: dict[int, Group] = {}

    def groups_of(self, nodes: Iterable[int]) -> Groups:
        return {self.group_of[node]: None for node in nodes}

    def start_group(self, node: int, producers: Groups) -> Group:
        group = Group()
        group.landmark = (self._path_of[node], node)
        self.join(node, group)
        self.order.append(group)
        for producer in producers:
            _link(producer, group)
        return group

    def join(self, node: int, group: Group) -> None:
        """Add a node that brings no new edge to the group."""
        self.group_of[node] = group
        group.nodes.append(node)
        group.landmark = min(group.landmark, (self._path_of[node], node))

    def try_unite(self, producer: Group, consumer: Group) -> Group | None:
        """The union of a group and one that it feeds, or None if that would close a cycle."""
        if not self._make_adjacent(producer, consumer):
            return None
        del producer.consumers[consumer], consumer.producers[producer]
        small, large = sorted((consumer, producer), key=Group.size)
        for node in small.nodes:
            self.join(node, large)
        for group in small.producers:
            del group.consumers[small]
            _link(group, large)
        for group in small.consumers:
            del group.producers[small]
            _link(large, group)
        self.order.remove(small)
        return large

    def _make_adjacent(self, producer: Group, consumer: Group) -> bool:
        """Clear the order between two groups, which can be done unless a detour joins them."""
        descendants: Groups = {}
        ancestors: Groups = {}
        downwards = _search(producer, consumer, descendants, downwards=True)
        upwards = _search(consumer, producer, ancestors, downwards=False)
        # For each covering path, the first node seen going down and the last seen going up.
        first: dict[int, int] = dict([producer.landmark])
        last: dict[int, int] = {}
        while True:
            below = next(downwards, None)
            if below is None:
                self.order.move(list(descendants), after=consumer)
                if producer.next is not consumer:
                    self.order.move([producer], after=consumer.previous)
                return True
            if below in descendants:
                path, node = below.landmark
                first[path] = min(node, first.get(path, node))
                if consumer in below.consumers or node <= last.get(path, -1):
                    return False

            above = next(upwards, None)
            if above is None:
                self.order.move(list(ancestors), after=producer.previous)
                self.order.move([consumer], after=producer)
                return True
            if above in ancestors:
                path, node = above.landmark
                last[path] = max(node, last.get(path, node))
                if producer in above.producers or node >= first.get(path, node + 1):
                    return False


def _link(producer: Group, consumer: Group) -> None:
    producer.consumers[consumer] = consumer.producers[producer] = None


def _search(start: Group, end: Group, found: Groups, downwards: bool) -> Iterator[Group]:
    """Fill `found` with the groups that `start` reaches before `end` in the order.

    Yields the far end of every edge looked at, found or not, so that each step costs the same.
    """
    low, high = (start.rank, end.rank) if downwards else (end.rank, start.rank)
    queue = [start]
    for group in queue:
        for neighbour in reversed(group.consumers if downwards else group.producers):
            if low < neighbour.rank < high and neighbour not in found:
                found[neighbour] = None
                queue.append(neighbour)
            yield neighbour


def _cover_with_paths(producers: Sequence[Sequence[int]]) -> list[int]:
    """For each node, the number of its path. Paths are peeled off from the deepest node back."""
    depth: list[int] = []
    for sources in producers:
        depth.append(1 + max(map(depth.__getitem__, sources), default=0))
    path_of = [-1] * len(producers)
    for path, node in enumerate(sorted(range(len(depth)), key=depth.__getitem__, reverse=True)):
        while path_of[node] < 0:
            path_of[node] = path
            free = [source for source in producers[node] if path_of[source] < 0]
            node = max(free, key=depth.__getitem__, default=node)
    return path_of
