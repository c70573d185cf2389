"""The one operator of propagation: memories send activation along their ties, and each keeps its strongest route."""

from typing import NamedTuple

import numpy as np

from evocant.index.compiling import inner, kernel
from evocant.index.segment import Array
from evocant.recall.activation import Arrival
from evocant.recall.strategies.graph import Graph, grown
from evocant.recall.strategies.seeding import Seeds
from evocant.recall.strategies.ties import KINDS, SEED

# A route is its last step and the route before that, so routes share their beginnings. A seed's has no tie.
ROUTE = np.dtype([("node", "i8"), ("tie", "i8"), ("before", "i8")])
_FIRST_ROOM = 8192


class Wave(NamedTuple):
    """Amounts of activation, each at a node that it reached by a route."""

    nodes: Array
    amounts: Array
    routes: Array

    def only(self, chosen: Array) -> "Wave":
        return Wave(self.nodes[chosen], self.amounts[chosen], self.routes[chosen])


class Flow:
    """Activation on a graph. Tables of it have a row for each of `ties.KINDS` and a column for each node.

    `strongest` holds the largest single amount that has reached each node, and `route` the way that it came.
    """

    def __init__(self, graph: Graph, seeds: Seeds) -> None:
        self.graph = graph
        nodes = graph.enter(seeds.positions)
        self.seeds = Wave(nodes, seeds.scores, nodes)  # seeds are the first nodes, and have the first routes
        self.strongest, self.route = np.zeros(len(graph.nodes)), np.empty(len(graph.nodes), np.int64)
        self.strongest[nodes], self.route[nodes] = seeds.scores, nodes
        self._routes, self._size = np.empty(len(nodes) + _FIRST_ROOM, ROUTE), len(nodes)
        self._routes["node"][nodes], self._routes["tie"][nodes], self._routes["before"][nodes] = nodes, -1, -1
        self.hops = self.edges = 0
        self.limits: list[str] = []  # those of the strategy's own that bound

    def seeded(self) -> Array:
        table = np.zeros((len(KINDS), len(self.graph)))
        table[SEED, self.seeds.nodes] = self.seeds.amounts
        return table

    def widened(self, table: Array) -> Array:
        """A table, with a column for each node that has been met since it was made."""
        wider = np.zeros((len(KINDS), len(self.graph)))
        wider[:, : table.shape[1]] = table
        return wider

    def wave(self, nodes: Array, amounts: Array) -> Wave:
        """What some nodes hold, each by its strongest route; less the nodes past the graph's budget."""
        return self.opened(Wave(nodes, amounts, self.route[nodes]))

    def opened(self, wave: Wave) -> Wave:
        return wave.only(self.graph.open(wave.nodes, wave.amounts))

    def send(
        self, wave: Wave, factors: Array | float, floor: float = 0.0, *, simple: bool = False
    ) -> tuple[Array, Wave]:
        """Send each amount, times its factor and each tie's weight, one step. A delivery under `floor` is dropped.

        Gives a table of what arrived, and the deliveries that made a new route. Those are the ones that are a node's
        strongest yet; or, if `simple`, all that do not return to a node on their route, and the rest are dropped.
        """
        nodes = self.graph.nodes
        most = int((nodes["end"][wave.nodes] - nodes["start"][wave.nodes]).sum())
        if self._size + most > len(self._routes):
            self._routes = grown(self._routes, 2 * (self._size + most))
        arrived, amounts, first = np.zeros((len(KINDS), len(self.graph))), np.empty(most), self._size
        self._size = _send(
            *(nodes, self.graph.known.ties, wave.nodes, wave.amounts * factors, wave.routes, floor, simple),
            *(self.strongest, self.route, self._routes, first, arrived, amounts),
        )
        self.hops, self.edges = self.hops + (most > 0), self.edges + most
        reached = self._routes["node"][first : self._size].copy()
        return arrived, Wave(reached, amounts[: len(reached)], np.arange(first, self._size))

    def totals(self, nodes: Array) -> Array:
        """The summed weight of each node's ties."""
        return _totals(self.graph.nodes, self.graph.known.ties, nodes)

    def last_kinds(self, nodes: Array) -> Array:
        """The kind of tie by which each node's strongest route ends."""
        last = self._routes["tie"][self.route[nodes]]
        return np.where(last < 0, SEED, self.graph.known.ties["kind"][last])

    def trace(self, node: int) -> tuple[int, list[Arrival]]:
        """A node's strongest route: the seed that it starts at, and the steps from there."""
        steps = []
        node, tie, before = self._routes[self.route[node]].item()
        while tie >= 0:
            position = int(self.graph.nodes["position"][node])
            steps.append(self.graph.arrival(self.graph.known.ties[tie])._replace(position=position))
            node, tie, before = self._routes[before].item()
        return node, steps[::-1]


@inner
def _passes(routes: Array, route: int, node: int) -> bool:
    while route >= 0 and routes[route].node != node:
        route = routes[route].before
    return route >= 0


@kernel
def _send(
    nodes: Array,
    ties: Array,
    senders: Array,
    sent: Array,
    came: Array,
    floor: float,
    simple: bool,
    strongest: Array,
    route: Array,
    routes: Array,
    first: int,
    arrived: Array,
    amounts: Array,
) -> int:
    size = first
    for sender in range(len(senders)):
        for index in range(nodes[senders[sender]].start, nodes[senders[sender]].end):
            tie = ties[index]
            target, amount = tie.target, sent[sender] * tie.weight
            if amount <= 0 or amount < floor:
                continue
            stronger = amount > strongest[target]
            new = (simple or stronger) and not _passes(routes, came[sender], target)
            if new or not simple:
                arrived[tie.kind, target] += amount
            if new:
                routes[size].node, routes[size].tie, routes[size].before = target, index, came[sender]
                if stronger:
                    strongest[target], route[target] = amount, size
                amounts[size - first] = amount
                size += 1
    return size


@kernel
def _totals(nodes: Array, ties: Array, chosen: Array) -> Array:
    totals = np.zeros(len(chosen))
    for at in range(len(chosen)):
        for index in range(nodes[chosen[at]].start, nodes[chosen[at]].end):
            totals[at] += ties[index].weight
    return totals
