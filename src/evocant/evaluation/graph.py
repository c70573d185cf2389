"""The graph that recall walks: what a walk reaches, its hubs, and a shuffle of it that keeps every degree.

This is the one part of an experiment that reaches behind the public API, which shows only what was selected.
"""

import copy
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from evocant.analysis import entries, keys
from evocant.engine import Evocant
from evocant.index.cache import IndexCache
from evocant.index.segment import ADDRESSES, Array, Vectors, addresses, build
from evocant.index.table import PASSAGES
from evocant.index.view import View
from evocant.recall.bonds import RARE
from evocant.recall.cue import Cue
from evocant.recall.options import Options
from evocant.store import Namespace

_HUB_SHARE = 0.01
_ROUNDS = 12


def reached(memory: Evocant, cue: str, options: Mapping[str, Any]) -> dict[str, float]:
    """Every memory that a recall activates, before selection. Asking for more hits would widen the walk itself."""
    situation = memory.recaller.situation(cue, Options.of(options))
    numbers = situation.view.entries["number"]
    ranked = situation.options.strategy.activate(situation).ranked
    active = {int(numbers[each.position]): each.activation for each in ranked if each.activation > 0}
    return {found.id: active[number] for number, found in situation.data.memories(active).items()}


def hubs(memory: Evocant) -> frozenset[str]:
    """The hundredth of the memories with the most ties: explicit links, and other holders of their names."""
    view = _view(memory)
    owners, records = _records(view)
    named = records["key"] & keys.KIND == keys.NAME
    degrees = np.bincount(owners[named], _fans(records["key"][named]) - 1, len(view.entries))
    ids = [each.id for each in memory.list()]
    ties = Counter(dict(zip(ids, degrees[view.find(ids)].tolist(), strict=True)))
    for link in memory.store.namespace(memory.namespace).scan_links():
        ties.update([link.source or "", link.target])
    return frozenset(id for id, degree in ties.most_common(max(int(len(ids) * _HUB_SHARE), 1)) if degree)


class NameShuffle:
    """Deals names, subjects and rare words out to random passages. Each keeps its number of holders.

    Words also seed the walk. So a cue's own terms stay where they were: seeding is unchanged, and only ties are lost.
    """

    def __init__(self, memory: Evocant) -> None:
        self._memory, self._view = memory, _view(memory)
        self._owners, self._records = _records(self._view)
        self._dealt = self._owners.copy()
        kinds, rare = self._records["key"] & keys.KIND, _fans(self._records["key"]) <= RARE
        for chosen in (kinds == keys.NAME, kinds == keys.SUBJECT, (kinds == keys.WORD) & rare):
            self._dealt[chosen] = swapped(self._owners[chosen], self._records["key"][chosen])
        self._vectors = Vectors.joined([Vectors(part.codes, part.scales) for part in self._view._segments[0]])

    def view(self, cue: str) -> View:
        read = Cue.read(cue, datetime.now(UTC))
        terms = np.array([*read.words, *read.phrases, *read.spans], np.int64)
        kept = np.isin(self._records["key"] & ~keys.KIND, terms)
        owners = np.where(kept, self._owners, self._dealt)
        records = self._records[np.lexsort((self._records["key"], owners))]
        counts = np.bincount(owners, minlength=len(self._view.entries))
        segment = build(counts, records, PASSAGES.order(self._view.entries), self._vectors)
        view = copy.copy(self._view)
        view._segments, view._narrowed = [[segment], *view._segments[1:]], {}
        view.passages = view.passages._replace(segments=np.array([addresses(segment, 0)], ADDRESSES))
        return view

    def handle(self, cue: str) -> Evocant:
        """A handle whose recall of this cue walks the shuffled graph."""
        handle = self._memory.scoped()
        handle._indexes = _Fixed(self.view(cue))
        return handle


class _Fixed(IndexCache):
    def __init__(self, view: View) -> None:
        super().__init__(0)
        self._view = view

    def view(self, data: Namespace, as_of: int | None = None) -> View:
        return self._view


def swapped(sources: Array, targets: Array) -> Array:
    """New sources for a bipartite graph's edges, by rounds of random swaps. A swap that repeats an edge is refused."""
    random, sources = np.random.default_rng(0), sources.astype(np.int64)
    targets = np.unique(targets, return_inverse=True)[1].astype(np.int64) << 32
    for _ in range(_ROUNDS):
        pairs = random.permutation(len(sources))[: len(sources) // 2 * 2].reshape(2, -1)
        proposed = (sources[pairs[::-1]] | targets[pairs]).ravel()
        fresh = _fans(np.concatenate([proposed, sources | targets]))[: len(proposed)] == 1
        accepted = pairs[:, fresh.reshape(2, -1).all(axis=0)]
        sources[accepted] = sources[accepted[::-1]]
    return sources


def _view(memory: Evocant) -> View:
    return memory.recaller.view(Options())


def _records(view: View) -> tuple[Array, Array]:
    """The position and the KEY record of everything that a visible passage holds."""
    segments = view._segments[0]
    counts = np.concatenate([np.diff(segment.entry_starts) for segment in segments])
    owners = np.repeat(np.arange(len(counts)), counts)
    records = np.concatenate([segment.records() for segment in segments], dtype=entries.KEY)
    visible = view.passages.visible[owners]
    return owners[visible], records[visible]


def _fans(values: Array) -> Array:
    """How often each value occurs."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse]
