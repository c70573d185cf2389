"""The `Evocant` facade: a handle on one namespace of one store, as one reader."""

from __future__ import annotations

import builtins
import copy
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evocant.analysis import Encoder, embedders
from evocant.index import snapshots
from evocant.index.cache import IndexCache
from evocant.loading import Progress, Writer
from evocant.model import AccessError, Hit, InputError, Link, Memory, Recall, Where, checks
from evocant.store import Store

if TYPE_CHECKING:
    from evocant.health import Health
    from evocant.learning import Learning, Marked
    from evocant.llm import Answer, LanguageModel
    from evocant.readers import AddReport
    from evocant.recall.associations import Expert
    from evocant.recall.options import Options
    from evocant.recall.recaller import Recaller

Principals = str | Iterable[str] | None
_ANY_NUMBER = sys.maxsize - 1
_PLAIN = frozenset({int, float, bool, type(None)})


class Evocant:
    """Remember and recall. One handle is safe to share between threads.

    `location` is a SQLite file, a postgresql:// URL, or None for the user's data folder. `reader` is the principal
    or principals to act as; None is the store's owner, who sees everything. `cache_bytes` bounds the memory held
    by the indexes of idle namespaces.
    """

    def __init__(
        self,
        location: str | PathLike[str] | None = None,
        *,
        namespace: str = "default",
        reader: Principals = None,
        embedder: embedders.Embedder | str | None = embedders.DEFAULT,
        cache_bytes: int = 1 << 30,
    ) -> None:
        chosen = embedders.named(embedder) if isinstance(embedder, str) else embedder
        self._encoder = None if chosen is None else Encoder(chosen)
        self._indexes = IndexCache(checks.whole("cache_bytes", cache_bytes, 0, 1 << 50))
        scope = checks.namespace(namespace), _principals(reader)
        self.store = Store(location)
        self._owns_store = True
        self._forgot_in: set[str] = set()  # namespaces that lost snapshots; scoped handles share the set
        self._enter(*scope)
        snapshots.discard_if_ahead(self._data)

    def _enter(self, namespace: str, reader: tuple[str, ...] | None) -> None:
        self.namespace, self.reader = namespace, reader
        self._data = self.store.namespace(namespace, reader)
        self._writer = Writer(self._data, self._encoder)
        vars(self).pop("recaller", None)  # a scoped handle starts as a copy

    @cached_property
    def recaller(self) -> Recaller:
        from evocant.recall.recaller import Recaller  # numba is imported only by a process that recalls

        return Recaller(self._data, self._indexes, self._encoder)

    def scoped(self, *, namespace: str | None = None, reader: Principals = None) -> Self:
        """A cheap handle on another namespace, or as a reader, that shares this one's connections and caches.

        What is not given is kept. A reader's handle cannot be widened to other principals.
        """
        wanted = _principals(reader) or self.reader
        if self.reader and wanted and not set(wanted) <= set(self.reader):
            raise AccessError("A reader's handle cannot take on other principals. Open a new Evocant instead.")
        other = copy.copy(self)
        other._owns_store = False
        other._enter(self.namespace if namespace is None else checks.namespace(namespace), wanted)
        return other

    def close(self) -> None:
        if not self._owns_store:
            return
        try:
            while self._forgot_in:
                snapshots.refresh(self.store.namespace(self._forgot_in.pop(), None), force=True)
        finally:
            self.store.close()
            self._indexes.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._data.count()

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        reader = f", reader={builtins.list(self.reader)!r}" if self.reader else ""
        return f"Evocant({self.store.location!r}, namespace={self.namespace!r}{reader})"

    # Writing

    def remember(self, text: str, *, defer_vectors: bool = False, **fields: Any) -> str:
        """Store one memory and return its id. Remembering an id again with other content adds a version."""
        return self.remember_many([{"text": text, **fields}], defer_vectors=defer_vectors)[0]

    def remember_many(
        self,
        records: Iterable[Memory | Mapping[str, Any]],
        *,
        defer_vectors: bool = False,
        progress: Progress | None = None,
    ) -> builtins.list[str]:
        """Store a stream of memories. The text is committed, and recallable, before the vectors are made."""
        ids = self._writer.remember_many(records, defer_vectors=defer_vectors, progress=progress)
        snapshots.refresh(self._data)
        return ids

    def add(self, path: str | PathLike[str], **options: Any) -> AddReport:
        """Read a file or a folder; a second run syncs. The options are the fields of `readers.AddOptions`."""
        from evocant.readers import AddOptions, add

        report = add(
            self._writer,
            _path(path, "To store text or messages, use remember or remember_many."),
            AddOptions.of(options),
        )
        snapshots.refresh(self._data)
        return report

    def link(self, source: str, relation: str, target: str, **fields: Any) -> Link:
        """Link a memory to another, which may arrive later. The same three again replace the link's fields."""
        return self._data.link([Link.of({"source": source, "relation": relation, "target": target, **fields})])[0]

    def link_many(self, links: Iterable[Link | Mapping[str, Any]]) -> builtins.list[Link]:
        """The same for many links, each with its `source`, in one transaction."""
        return self._data.link([Link.of(link) for link in checks.items("links", links, _ANY_NUMBER)])

    def unlink(self, source: str, relation: str | None = None, target: str | None = None) -> int:
        """Remove the links from a memory that match, and return how many there were."""
        return self._data.unlink(source, relation, target)

    def forget(self, *ids: str | Iterable[str], where: Mapping[str, Any] | None = None) -> int:
        """Purge memories by id or by filter, with all that was derived from them, and return the count."""
        named = [id for given in ids for id in checks.items("ids", given, _ANY_NUMBER)]
        count = self._data.forget(named, None if where is None else Where.of(where))
        if count and self._data.snapshot_folder:  # the snapshots that held them are gone, and can be rebuilt later
            self._forgot_in.add(self.namespace)
        return count

    # Reading

    def get(self, id: str, *, as_of: checks.When | None = None) -> Memory | None:
        """A memory, or None if it is absent or hidden."""
        return self._data.get(checks.label("id", id), None if as_of is None else checks.moment("as_of", as_of))

    def list(
        self, where: Mapping[str, Any] | None = None, *, limit: int | None = None, after: str | None = None
    ) -> builtins.list[Memory]:
        """Memories in order of id. To page, pass the last id of one page as `after`."""
        return self._data.list(Where.of(where), limit=limit, after=after)

    def history(self, id: str) -> builtins.list[Memory]:
        """Every version of a memory, oldest first."""
        return self._data.history(checks.label("id", id))

    def links(self, id: str) -> builtins.list[Link]:
        """The links from a memory and to it."""
        return self._data.links(checks.label("id", id))

    def status(self) -> dict[str, Any]:
        """Where the store is, what this handle sees in it, and the state of its vectors."""
        return self._writer.status()

    def export(self, path: str | PathLike[str], *, format: str | None = None) -> int:
        """Write what this handle sees as JSON Lines, which `add` restores, or as GraphML. Returns the count."""
        from evocant.readers import export

        return export(self._data, _path(path, "Name the file to write."), format)

    # Recalling

    def recall(self, cue: str, **options: Any) -> Recall:
        """The evidence graph that a cue evokes. The options are the fields of `recall.Options`."""
        return self.recaller.recall(cue, _options(options))

    def story(self, cue: str, **options: Any) -> Recall:
        """What a cue cascades to, in time order."""
        from evocant.recall.associations import story

        return story(self.recaller, cue, _options(options))

    def bridge(self, a: str, b: str, **options: Any) -> Recall:
        """The memories that two cues both reach."""
        from evocant.recall.associations import bridge

        return bridge(self.recaller, a, b, _options(options))

    def experts(self, cue: str, **options: Any) -> builtins.list[Expert]:
        """The authors most strongly tied to a cue, each with their evidence."""
        from evocant.recall.associations import experts

        return experts(self.recaller, cue, _options(options))

    def explore(self, id: str, cue: str | None = None, **options: Any) -> builtins.list[Hit]:
        """One step of the walk by hand: what a memory evokes, steered by a cue if there is one."""
        from evocant.recall.associations import explore

        return explore(self.recaller, checks.label("id", id), cue, _options(options))

    def ask(self, cue: str, *, model: LanguageModel | None = None, **options: Any) -> Answer:
        """Answer from the evidence graph with a language model, with checked citations."""
        from evocant.llm import LanguageModel, answer

        model = model or LanguageModel()  # if none is configured, say so before the work of recalling
        return answer(self.recall(cue, **options), model)

    def warm(self) -> None:
        """Load the model, the index and the compiled kernels now, so that the first recall need not."""
        self.recaller.warm()

    # Learning and upkeep

    def feedback(
        self,
        cue: str | Recall,
        *,
        helpful: Marked = (),
        unhelpful: Marked = (),
        outcome: str = "confirmed",
    ) -> int:
        """Record an outcome, and return its entry's number in the log. This is the only call that teaches."""
        return self.learning.feedback(cue, helpful=helpful, unhelpful=unhelpful, outcome=outcome)

    @property
    def learning(self) -> Learning:
        """The outcome log: `entries`, `explain`, `replay` and `rollback`."""
        from evocant.learning import Learning

        return Learning(self._data, self.recaller)

    def health(self) -> Health:
        """The structural checks, each finding with what to do about it."""
        from evocant.health import check

        return check(self._data, self.recaller)

    def maintain(self, *, reembed: bool = False, progress: Progress | None = None) -> dict[str, int]:
        """Fill in missing vectors, prune faded links and compact. `reembed` first drops every stored vector."""
        done = {"embedded": self._writer.fill_vectors(progress, again=reembed), "pruned": self.learning.prune()}
        self._data.compact()
        snapshots.refresh(self._data, force=True)
        return done


def _options(options: Mapping[str, Any]) -> Options:
    """Numbers and flags cannot change under us, so the same ones are checked only once."""
    plain = _PLAIN.issuperset(map(type, options.values()))
    return (_checked if plain else _checked.__wrapped__)(**options)


@lru_cache(maxsize=64, typed=True)
def _checked(**options: Any) -> Options:
    from evocant.recall.options import Options

    return Options.of(options)


def _path(path: object, advice: str) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must be the name of a file or a folder, not {checks.shown(path)}. {advice}")
    return Path(path)


def _principals(reader: Principals) -> tuple[str, ...] | None:
    return None if reader is None else checks.principals("reader", reader)
