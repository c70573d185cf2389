"""Load a stream of records into a namespace: all of the text first, then the vectors."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any

from evocant.analysis import Encoder, Space
from evocant.analysis.embedders import DEFAULT_MODEL
from evocant.analysis.passages import PASSAGE_CHARACTERS
from evocant.loading.status import status
from evocant.loading.workers import InProcess, Workers, embed
from evocant.model import AccessError, EvocantError, InputError, Memory, ModelError, ModelUnavailableError, checks
from evocant.store import Namespace
from evocant.store.drafts import check_links, culprit, draft, named
from evocant.store.sql import batches

# Called with the stage ("storing" or "embedding"), how many memories are done, and the total if it is known.
Progress = Callable[[str, int, int | None], None]

_BATCH_MEMORIES = 1000
_BATCH_CHARACTERS = 4_000_000
_EMBED_MEMORIES = 128


class Writer:
    def __init__(self, namespace: Namespace, encoder: Encoder | None, workers: Workers | None = None) -> None:
        self.data, self.encoder = namespace, encoder
        self._workers = workers or InProcess()

    def on_cluster(self, address: str) -> "Writer":
        """A writer that analyses and embeds on the Ray cluster at `address`. It still does all the writing itself."""
        from evocant.loading.cluster import Cluster

        return Writer(self.data, self.encoder, Cluster(address))

    def remember_many(
        self,
        records: Iterable[Memory | Mapping[str, Any]],
        *,
        defer_vectors: bool = False,
        progress: Progress | None = None,
    ) -> list[str]:
        """Store records, a batch to a transaction, and return their ids. Then embed those that have no vectors."""
        if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
            raise InputError(f"records must be a list or a stream of memories, not {checks.shown(records)}.")
        space = None if checks.flag("defer_vectors", defer_vectors) else self.check_model()
        alone = isinstance(records, list | tuple) and len(records) == 1 and not progress
        if space and alone and (id := self._store_whole(next(iter(records)), space)):
            return [id]
        ids = self._store(records, progress)
        if self.encoder and not defer_vectors:
            try:
                self._embed(self.encoder, self.data.vectors.missing(ids), progress)
            except ModelError as error:
                raise ModelError(f"{error} The text is stored; maintain() adds the missing vectors.") from error
        return ids

    def fill_vectors(self, progress: Progress | None = None, *, again: bool = False) -> int:
        """Embed the versions that have no vectors, and return how many. `again` first drops every vector."""
        if checks.flag("reembed", again):
            if self.data.reader is not None:
                raise AccessError("Only the store's owner can embed a namespace again. Open it with no reader.")
            if self.encoder is None:
                raise ModelError("Embedding again needs a model, and this handle has none. Open it with an embedder.")
            self.data.vectors.reset(self.encoder.space)  # a model that cannot load fails here, with nothing dropped
        if self.encoder is None:
            return 0
        self.check_model()
        return self._embed(self.encoder, self.data.vectors.missing(), progress)

    def check_model(self) -> Space | None:
        """Refuse an embedder other than the one that made the namespace's vectors. Returns their space if it is."""
        if self.encoder is None or (stored := self.data.vectors.space()) is None:
            return None
        try:
            self.encoder.check(stored)
        except ModelUnavailableError:
            return None  # the text can still be stored, and `status` tells why it has no vectors
        return stored

    def status(self) -> dict[str, Any]:
        """Where the store is, what the reader sees in it, and the state of its vectors, as JSON values."""
        return status(self.data, self.encoder)

    def _store_whole(self, record: object, space: Space) -> str | None:
        """Store one passage with its vector in a single transaction, and return its id; or do nothing.

        The text waits only for the default model, which is loaded by now and takes milliseconds. Another may hang.
        """
        if self.encoder is None or self.encoder.name != DEFAULT_MODEL:
            return None
        memory = named(self._memory(record), self.data.reader)
        if len(memory.text) > PASSAGE_CHARACTERS or self.data.may_repeat(memory):
            return None
        drafted = draft(memory, self.data.reader)
        try:
            vectors = tuple(embed({0: memory}, self.encoder)[0].parts)
        except ModelError:
            return None
        return memory.id if self.data.write_embedded(drafted._replace(vectors=vectors), space) else None

    def _store(self, records: Iterable[object], progress: Progress | None) -> list[str]:
        total = len(records) if isinstance(records, Sized) else None
        ids: list[str] = []
        try:
            for drafts in self._workers.analyse(self._batches(records, numbered=total != 1), self.data.reader):
                try:
                    ids += self.data.write(drafts)
                except EvocantError as error:
                    blamed = [place for place, each in enumerate(drafts, len(ids) + 1) if each.id == culprit(error)]
                    if blamed and total != 1:
                        error.args = (f"Record {blamed[-1]:,}: {error}",)
                    raise
                if progress:
                    progress("storing", len(ids), total)
        except EvocantError as error:
            if total != 1:
                stored = f"The first {len(ids):,} records were stored." if ids else "No record was stored."
                error.args = (f"{error} {stored}",)
            raise
        return ids

    def _batches(self, records: Iterable[object], numbered: bool) -> Iterator[list[Memory]]:
        batch: list[Memory] = []
        characters = 0
        for place, record in enumerate(records, 1):
            try:
                batch.append(self._memory(record))
            except InputError as error:
                raise InputError(f"Record {place:,}: {error}" if numbered else str(error)) from None
            characters += len(batch[-1].text)
            if len(batch) == _BATCH_MEMORIES or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch

    def _memory(self, record: object) -> Memory:
        if isinstance(record, Mapping) and "namespace" in record:
            record = dict(record)
            home = record.pop("namespace")
            if home is not None and checks.label("namespace", home) != self.data.name:
                raise InputError(
                    f"It belongs to the namespace {checks.shown(home)}, but this handle writes to "
                    f"{checks.shown(self.data.name)}. Open that namespace, or drop the field."
                )
        memory = Memory.of(record)
        check_links(memory)
        return memory

    def _embed(self, encoder: Encoder, numbers: list[int], progress: Progress | None) -> int:
        if not numbers:
            return 0
        done = 0
        try:
            if progress:
                progress("embedding", 0, len(numbers))
            space = encoder.space
            for embedded in self._workers.embed(map(self.data.memories, batches(numbers, _EMBED_MEMORIES)), encoder):
                self.data.vectors.store(embedded, space, encoder.check)
                done += len(embedded)
                if progress:
                    progress("embedding", done, len(numbers))
        except ModelUnavailableError as error:
            encoder.failure = str(error)  # recall goes on with words and links, and `status` tells why
        return done
