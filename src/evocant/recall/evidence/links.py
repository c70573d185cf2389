"""Explicit links as an influence on the walk.

A link is a proposal of its own, with stated odds against stopping, beside whatever the fitted terms make of the same
step. So it needs no word in common with the cue, and means the same after the weights are fitted again.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from evocant.analysis import entries
from evocant.analysis.packing import INCOMING, OUTGOING, link_end
from evocant.index import lookups, scans
from evocant.index.segment import Array
from evocant.index.view import NOWHERE
from evocant.model import Link
from evocant.recall import state
from evocant.recall.activation import Arrival, Influence, Situation
from evocant.recall.evidence import copies, excerpts
from evocant.recall.evidence import neighbours as n
from evocant.recall.evidence.neighbours import Edge, Neighbours

# The odds of following a lone link of the default strength: forward, and backward.
_ODDS = {n.PART_OF: (0.6, 0.6), n.SAME_AS: (3.0, 3.0), n.SUPERSEDES: (0.15, 0.15), n.SUPERSEDED_BY: (0.15, 0.15)}
_USUAL_ODDS = (0.5, 0.25)
_SUCCESSOR_ODDS = 2.0
_STEERED_ODDS = 12.0  # for a link whose words are the whole cue
_ROOTWARD_ODDS = 20.0  # for a cause when the cue asks why; these are against every other step too
# A link with no evidence is only someone's word. Its far end ranks below what is well supported; but a path that has
# taken one such cause on trust pays nothing more for the next, so that a chain of them still comes back whole.
_UNEVIDENCED, _UNEVIDENCED_CAUSE = 0.5, 0.01
_BONUS = 1.5  # added to the fitted logit, so that among many links the cue still chooses
_FAN_POWER = 0.75
_WIDEST_FAN = 1024
_BOUND = 30.0
_NOMINATED = 16
_LINKED_COPIES = 4
_RARE = 256  # a word in more links than this cannot pick one out at a hub


class Proposal(NamedTuple):
    odds: float
    bonus: float
    rootward: bool
    evidenced: bool
    edge: Edge

    @property
    def worth(self) -> float:
        return self.odds * (_UNEVIDENCED_CAUSE if self.rootward and not self.evidenced else 1.0)


class Links(Influence):
    name = "links"

    def __init__(self, situation: Situation) -> None:
        self._situation, self._view = situation, situation.view
        self._copy, self._memory = self._view.entries["copy"], self._view.entries["memory"]
        self._neighbours = Neighbours(self._view)
        self._proposals: dict[int, dict[int, Proposal]] = {}  # by origin, then by the copy key of the far end
        self._hubs: dict[int, dict[int, set[int]]] = {}  # by origin and memory, the memories checked against it
        self._candidates, self._slots = NOWHERE, dict[int, int]()
        self._offers: dict[int, Array] = {}

    def nominate(self, origin: int | None) -> Array:
        if origin is None or not (proposals := self._from(origin)):
            return NOWHERE
        likeliest = sorted(proposals.values(), key=lambda each: (-each.odds, each.edge.other_key))[:_NOMINATED]
        return np.array([excerpts.best(self._situation.match, each.edge.other) for each in likeliest], np.int64)

    def offsets(self, path: Sequence[int], candidates: Array, logits: Array) -> Mapping[str, Array]:
        if not any(map(self._from, path)):
            return {}
        if candidates is not self._candidates:
            self._candidates, self._offers = candidates, {}
            self._slots = {copy: slot for slot, copy in enumerate(self._copy[candidates].tolist())}
        bonus, odds, rootward, _ = reduce(np.maximum, map(self._offered, path))
        alleged = self._offered(path[-1])[3]  # offered once, or its odds would add up along the path
        if self._situation.match.cue.manner.why and (causes := np.maximum(rootward, alleged) > -np.inf).any():
            rootward = np.maximum(rootward, alleged + (0 if self._trusting(path) else math.log(_UNEVIDENCED_CAUSE)))
            causes[[self._slots[copy] for copy in self._copy[list(path)].tolist() if copy in self._slots]] = True
            odds = np.maximum(odds, rootward + np.logaddexp.reduce(logits[~causes], initial=0.0))
        return {self.name: np.minimum(np.logaddexp(bonus, odds - np.maximum(logits, -_BOUND)), _BOUND)}

    def arrival(self, origin: int | None, position: int) -> Arrival | None:
        proposal = None if origin is None else self._from(origin).get(int(self._copy[position]))
        return proposal and Arrival(position, "link", link=proposal.edge.link, backward=proposal.edge.backward)

    def goes_on(self, path: Sequence[int]) -> bool:
        if not self._situation.match.cue.manner.why:
            return False
        taken = {int(self._copy[origin]) for origin in path}
        onward = ((origin, each) for origin in path for copy, each in self._from(origin).items() if copy not in taken)
        return any(each.rootward and (each.evidenced or origin == path[-1]) for origin, each in onward)

    def _trusting(self, path: Sequence[int]) -> bool:
        """Whether a path's last step was to a cause with no evidence."""
        steps = (self._from(origin).get(self._copy.item(path[-1])) for origin in path[:-1])
        return any(step and step.rootward and not step.evidenced for step in steps)

    def _offered(self, origin: int) -> Array:
        """Rows with a column for each candidate: the bonus, the log odds against stopping, and those against all else
        for a cause with evidence and for one without.
        """
        if origin not in self._offers:
            self._check_from_far_side(origin, self._candidates)
            offers = self._offers[origin] = np.full((4, len(self._candidates)), -np.inf, np.float32)
            offers[0] = 0
            for copy, each in self._from(origin).items():
                if (slot := self._slots.get(copy)) is not None:
                    row = 1 if not each.rootward else 2 if each.evidenced else 3
                    offers[0, slot], offers[row, slot] = each.bonus, math.log(each.odds)
        return self._offers[origin]

    def _from(self, origin: int) -> dict[int, Proposal]:
        if origin not in self._proposals:
            self._proposals[origin] = {}
            for memory in self._linked_copies(origin):
                edges = self._neighbours.edges(memory)
                if self._neighbours.is_hub(memory):
                    self._hubs.setdefault(origin, {})[memory] = set()
                    edges = list(dict.fromkeys(edges + self._telling(memory)))
                self._propose(origin, memory, edges)
        return self._proposals[origin]

    def _linked_copies(self, origin: int) -> list[int]:
        """One candidate stands for all the copies of a text, so it has the links of each."""
        memories = self._memory[copies.holders(self._view, origin)]
        if len(memories) > 1:
            memories = memories[self._neighbours.having(memories, (OUTGOING, 0), (INCOMING, 0)).any(axis=0)]
        return list(memories[:_LINKED_COPIES].tolist())

    def _telling(self, hub: int) -> list[Edge]:
        """The links of a hub that its strongest may hide: of a relation with a meaning, or with a word of the cue."""
        edges = [edge for relation in (*_ODDS, *sorted(n.CAUSAL)) for edge in self._neighbours.edges(hub, relation)]
        held = (lookups.holders(self._view.links, word, _RARE + 1)[:, 0] for word in self._words[0].tolist())
        links = self._view.link_entries[np.concatenate([NOWHERE, *(each for each in held if len(each) <= _RARE)])]
        others = np.concatenate([links["target"][links["source"] == hub], links["source"][links["target"] == hub]])
        return edges + self._neighbours.between(hub, np.unique(others))

    def _check_from_far_side(self, origin: int, candidates: Array) -> None:
        """A hub cannot nominate all its neighbours, but any that are candidates anyway still get their link."""
        for hub, checked in self._hubs.get(origin, {}).items():
            if len(checked) < len(candidates) and (new := set(self._memory[candidates].tolist()) - checked):
                checked |= new
                self._propose(origin, hub, self._neighbours.between(hub, np.array(sorted(new), np.int64)))

    def _propose(self, origin: int, memory: int, edges: list[Edge]) -> None:
        if not (edges := [edge for edge in edges if edge.other >= 0 and edge.weight > 0]):
            return
        records, proposals = np.array(edges, lookups.EDGE), self._proposals[origin]
        scales = self._scales(records).tolist()
        rows = zip(edges, scales, self._fans(memory, edges), *self._agreement(records), strict=True)
        for edge, scale, fan, agrees, rivals in rows:
            (odds, rootward), evidenced = self._odds(edge), self._neighbours.flagged(edge, entries.EVIDENCED)
            if not (evidenced or rootward or self._neighbours.retires(edge)):
                odds *= _UNEVIDENCED
            # A link that the cue picks out competes only with those that agree with the cue as well as it does.
            steered = _STEERED_ODDS * agrees / (rivals if rivals < _NOMINATED else max(rivals, fan)) ** _FAN_POWER
            bonus = _BONUS * min(scale, 1.0) / (1 + math.log(fan) / 4)
            proposal = Proposal(scale * (odds / fan**_FAN_POWER + steered), bonus, rootward, evidenced, edge)
            known = proposals.get(copy := int(self._copy[edge.other]))
            if proposal.worth > (known.worth if known else 0.0):
                proposals[copy] = proposal

    def _agreement(self, edges: Array) -> tuple[list[float], list[int]]:
        """The share of the cue that each link's words hold, and how many of the links hold as much."""
        words, shares = self._words
        if not len(words):
            return [0.0] * len(edges), [len(edges)] * len(edges)
        held = (lookups.values(self._view.links, edges["link"].copy(), words) > 0) @ shares
        return held.tolist(), (len(edges) - np.searchsorted(np.sort(held), held - 1e-6)).tolist()

    def _scales(self, edges: Array) -> Array:
        """How much each link weighs: 1 for the default strength at full confidence, before what was learned."""
        scales: Array = edges["weight"] / Link.strength * state.link_scale(self._situation, edges)
        return scales

    def _fans(self, memory: int, edges: list[Edge]) -> list[int]:
        """Links share their odds only with others of the same relation and direction."""
        ends = [link_end(memory, INCOMING if edge.backward else OUTGOING, edge.relation) for edge in edges]
        counts = dict(Counter(ends))
        if self._neighbours.is_hub(memory):
            counts = dict(zip(counts, self._neighbours.fans(list(counts), _WIDEST_FAN).tolist(), strict=True))
        return [max(counts[end], 1) for end in ends]

    def _odds(self, edge: Edge) -> tuple[float, bool]:
        backward = edge.backward and not self._neighbours.flagged(edge, entries.BIDIRECTIONAL)
        if edge.relation in n.CAUSAL and not backward and self._situation.match.cue.manner.why:
            return _ROOTWARD_ODDS, True
        if self._neighbours.retires(edge):
            return _SUCCESSOR_ODDS, False
        return _ODDS.get(edge.relation, _USUAL_ODDS)[backward], False

    @cached_property
    def _words(self) -> tuple[Array, Array]:
        """The cue's words that some link holds, and each one's share of the cue. One that no memory holds is rarest."""
        match = self._situation.match
        known = dict(zip(match.probe.words.tolist(), match.probe.idf.tolist(), strict=True))
        words = np.array(list(match.cue.words)[-64:], np.int64)
        weights = np.array([known.get(word, match.absent_idf) for word in words.tolist()])
        held = scans.frequencies(self._view.links, words, 1) > 0
        return words[held], weights[held] / max(weights.sum(), 1e-6)
