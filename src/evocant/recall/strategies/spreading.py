"""`spreading` and `conditioned`: every active memory keeps some of its activation and sends some on, in rounds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from evocant.index.segment import Array
from evocant.model import checks
from evocant.model.memory import Check
from evocant.recall.strategies.flow import Flow
from evocant.recall.strategies.graph import FANS, Conditioning
from evocant.recall.strategies.propagation import FAN_CHECKS, Propagation, hop_count


@dataclass(frozen=True)
class Spreading(Propagation):
    """In each of `hops` rounds a memory keeps `retention` of its activation, and sends `spread` times it along each
    tie, weakened by the tie's weight and its own `fan`. A delivery or a memory under `threshold` is dropped, as are
    all but the `nodes` most active. `inhibition` is the share taken from all but the `winners` largest arrivals.
    """

    focus: float = 3.0
    hops: int = 2
    retention: float = 0.5
    spread: float = 0.8
    threshold: float = 0.001
    fan: str = "degree"
    steepness: float = 0.05
    inhibition: float = 0.0
    winners: int = 7

    name = "spreading"
    NOUN = "The spreading strategy"
    CHECKS: ClassVar[Mapping[str, Check]] = {
        **Propagation.CHECKS,
        **FAN_CHECKS,
        "hops": hop_count,
        "retention": checks.number,
        "spread": checks.number,
        "threshold": checks.number,
        "inhibition": checks.number,
        "winners": partial(checks.whole, low=1, high=1_000_000),
    }

    def propagate(self, flow: Flow) -> Array:
        table, growing = flow.seeded(), False
        for _ in range(self.hops):
            before = table.sum(axis=0)
            active = np.flatnonzero(before)
            wave, edges = flow.wave(active, before[active]), flow.edges
            fan = FANS[self.fan](flow.graph.nodes["degree"][wave.nodes], self.steepness)
            arrived, _ = flow.send(wave, self.spread * fan, self.threshold)
            if not arrived.any():
                if flow.edges > edges:
                    flow.limits.append("threshold")
                return table
            if self.inhibition:
                arrived[:, _outside(arrived, self.winners)] *= 1 - self.inhibition
            table = self.retention * flow.widened(table) + arrived
            table[:, table.sum(axis=0) < self.threshold] = 0
            if np.count_nonzero(table.any(axis=0)) > self.nodes:
                table[:, _outside(table, self.nodes)] = 0
                flow.limits.append("nodes")
            growing = bool(np.count_nonzero(table) > np.count_nonzero(table[:, active]))
        if growing:
            flow.limits.append("hops")
        return table


@dataclass(frozen=True)
class Conditioned(Spreading):
    """Each tie is scaled from `floor` up to 1 by the share of the cue's words that it holds; `full_at` is the share
    that earns 1. `strength` fades the scaling in: at 0 this is `spreading`.
    """

    strength: float = 1.0
    floor: float = 0.1
    full_at: float = 0.5

    name = "conditioned"
    NOUN = "The conditioned strategy"
    CHECKS: ClassVar[Mapping[str, Check]] = {
        **Spreading.CHECKS,
        "strength": checks.number,
        "floor": partial(checks.number, low=0.001),  # so that no tie is ever severed
        "full_at": partial(checks.number, low=0.001),
    }

    def conditioning(self) -> Conditioning:
        return lambda agreement: 1 - self.strength * (1 - self.floor) * (1 - np.minimum(agreement / self.full_at, 1))


def _outside(table: Array, most: int) -> Array:
    """All but the `most` largest columns."""
    return np.argsort(-table.sum(axis=0), kind="stable")[most:]
