"""The replayed log of one namespace, for all its readers, and the process's cache of such ledgers."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from evocant.analysis.entries import NO_TIME
from evocant.index.segment import Array
from evocant.model import checks
from evocant.recall.state.lessons import Lesson, Pruning, Rollback, meaning
from evocant.recall.state.options import HORIZON_DAYS
from evocant.recall.state.traces import Traces
from evocant.recall.state.tracing import Tracer
from evocant.store import Namespace, Store
from evocant.store.log import LogEntry

_BATCH = 4096
_KEPT_LEDGERS, _KEPT_BYTES = 4096, 256 << 20
Author = tuple[str, ...] | None


def wrote(reader: Author, author: Author) -> bool:
    """Whether an entry is a reader's own. All are the owner's."""
    return reader is None or (author is not None and set(author) <= set(reader))


class Undo(NamedTuple):
    """A rollback, and the outcomes that it switched off or on."""

    number: int
    at: int
    flipped: Array


class Snapshot(NamedTuple):
    """`active` covers the outcomes that had been read. Later ones may appear in `traces`, and do not count."""

    traces: Traces
    active: Array
    undos: tuple[Undo, ...]

    def active_before(self, undos: Sequence[Undo]) -> Array:
        """What would be active without some of the last rollbacks."""
        active = self.active.copy() if undos else self.active
        for undo in undos:
            active[undo.flipped] ^= True
        return active


class Ledger:
    """A `whole` ledger keeps outcomes past the horizon too, for views of the past. `snapshot` is None until it has any.

    `empty_at` is a change number at which it had none, and may be read without the lock.
    """

    def __init__(self, *, whole: bool = False) -> None:
        self._whole, self._lock = whole, threading.Lock()
        self._change = self._removed = self.empty_at = -1
        self._clear()

    def _clear(self) -> None:
        self.snapshot: Snapshot | None = None
        self._last, self.nbytes, self._tracer = 0, 0, Tracer()
        self._authors: dict[Author, list[int]] = {}

    def follow(self, data: Namespace, change: int) -> Snapshot | None:
        """Read what is new in the log, if the store has changed at all."""
        with self._lock:
            if change != self._change:
                state, known = data.log.state(), self._removed
                self._change = self._removed = self.empty_at = -1  # if this fails midway, the next call starts afresh
                if known < 0 or state.last < self._last or (state.removed != known and not self._drop_purged(data)):
                    self._clear()
                if state.last > self._last:
                    self._read(data)
                self._change, self._removed, self.empty_at = change, state.removed, -1 if self.snapshot else change
            return self.snapshot

    def _drop_purged(self, data: Namespace) -> bool:
        """Put the outcomes that `forget` took outside every window. False if it is better to start afresh."""
        if self.snapshot is None:
            return False
        traces, active, undos = self.snapshot
        left = np.array(data.log.numbers(), np.int64)
        gone = ~np.isin(traces.outcomes["number"][: len(active)], left)
        if 2 * gone.sum() >= len(gone) or not np.isin([undo.number for undo in undos], left).all():
            return False
        traces.outcomes["at"][: len(gone)][gone] = NO_TIME
        traces.posts["at"][gone[traces.posts["outcome"]]] = NO_TIME
        return True

    def _read(self, data: Namespace) -> None:
        oldest, held = datetime.now(UTC) - timedelta(HORIZON_DAYS), self.snapshot is not None
        for entry in data.log.stream(self._last):
            said = meaning(entry)
            if isinstance(said, Lesson) and (self._whole or entry.at >= oldest):
                self._authors.setdefault(entry.author, []).append(self._tracer.add(entry, said))
                if self._tracer.waiting == _BATCH:
                    self._publish()
            elif isinstance(said, Rollback) and (snapshot := self._publish()):
                self._roll_back(snapshot, entry, said.to)
            elif isinstance(said, Pruning) and held and not self._whole:
                break
            self._last = entry.number
        else:
            self._publish()
            return
        self._clear()  # a replay passes over what has faded since the last
        self._read(data)

    def _publish(self) -> Snapshot | None:
        if waiting := self._tracer.waiting:
            active, undos = self.snapshot[1:] if self.snapshot else (np.zeros(0, bool), ())
            self.snapshot = Snapshot(self._tracer.flush(), np.concatenate([active, np.ones(waiting, bool)]), undos)
            self.nbytes = sum(array.nbytes for array in self.snapshot.traces)
        return self.snapshot

    def _roll_back(self, snapshot: Snapshot, entry: LogEntry, to: int) -> None:
        """The owner's rollback covers every outcome; a reader's covers its own."""
        then = snapshot.active_before([undo for undo in snapshot.undos if undo.number > to])
        then = then & (snapshot.traces.outcomes["number"][: len(then)] <= to)
        covered = np.zeros(len(then), bool)
        for author, outcomes in self._authors.items():
            covered[outcomes] = wrote(entry.author, author)
        changed = covered & (then != snapshot.active)
        undo = Undo(entry.number, checks.microseconds(entry.at), np.flatnonzero(changed))
        self.snapshot = Snapshot(snapshot.traces, snapshot.active ^ changed, (*snapshot.undos, undo))


class _Shelf:
    """One store's ledgers. The least recently used go when there are too many, or they are too large."""

    def __init__(self) -> None:
        self.ledgers: OrderedDict[tuple[str, bool], Ledger] = OrderedDict()
        self.counted: dict[tuple[str, bool], int] = {}
        self.nbytes = 0

    def take(self, key: tuple[str, bool]) -> Ledger:
        ledger = self.ledgers.get(key) or self.ledgers.setdefault(key, Ledger(whole=key[1]))
        self.ledgers.move_to_end(key)
        self.nbytes += ledger.nbytes - self.counted.get(key, 0)
        self.counted[key] = ledger.nbytes
        while len(self.ledgers) > (1 if self.nbytes > _KEPT_BYTES else _KEPT_LEDGERS):
            self.nbytes -= self.counted.pop(self.ledgers.popitem(last=False)[0])
        return ledger


_shelves: WeakKeyDictionary[Store, _Shelf] = WeakKeyDictionary()
_shelving = threading.Lock()


def current(data: Namespace, change: int, *, whole: bool = False) -> Snapshot | None:
    """A namespace's replayed log as of a change number, from the process's cache."""
    shelf, key = _shelves.get(data.store), (data.name, whole)
    if shelf and (ledger := shelf.ledgers.get(key)) and ledger.empty_at == change:  # most namespaces have no log
        return None
    with _shelving:
        shelf = _shelves.setdefault(data.store, shelf or _Shelf())
        ledger = shelf.take(key)
    known = ledger.nbytes
    snapshot = ledger.follow(data, change)
    if ledger.nbytes != known:
        with _shelving:
            shelf.take(key)
    return snapshot
