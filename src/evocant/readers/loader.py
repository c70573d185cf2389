"""Read files into the store, many files to a transaction, and keep the ledger in step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evocant.loading import Writer
from evocant.model import AccessError, EvocantError, InputError, Memory
from evocant.readers import formats
from evocant.readers.catalog import Catalog
from evocant.readers.ledger import Ledger, Stamp
from evocant.readers.options import AddOptions
from evocant.readers.planning import File
from evocant.readers.report import AddReport
from evocant.readers.source import Source, UnsuitedError

BATCH_MEMORIES = 1000
BATCH_CHARACTERS = 2_000_000
CLUSTER_BATCHES = 32  # enough at once to keep a cluster's workers busy


@dataclass
class _Job:
    """One file being read. `unseen` holds the ids that it gave last time and has not given yet."""

    file: File
    source: Source
    notes: dict[str, Any]
    unseen: set[str]
    ids: list[str] = field(default_factory=list)
    read: int = 0
    written: int = 0
    error: EvocantError | None = None
    finished: bool = False

    def refuse(self, id: str, error: EvocantError) -> None:
        self.source.reject(f"Memory {id!r}", error)
        self.read -= 1
        self.written -= 1
        if not (self.file.known and id in self.file.known.ids):
            self.ids.remove(id)


class Loader:
    def __init__(self, writer: Writer, ledger: Ledger, catalog: Catalog, options: AddOptions, report: AddReport):
        self._writer, self._ledger, self._catalog, self._options = writer, ledger, catalog, options
        self._report = report
        self._waiting: list[tuple[_Job, list[Memory]]] = []
        self._fill = 0.0
        self._done = 0
        self.errors: dict[str, str] = {}  # the files that could not be read at all, or not to their end

    def load(self, file: File, notes: Mapping[str, Any]) -> None:
        options = replace(self._options, **notes["options"])
        source = Source(Path(self._ledger.root, file.name), file.name, file.id, options, self._catalog)
        source.namespace = self._writer.data.name
        unseen = {*file.known.ids, *file.known.stale} - {f"{file.id}#"} if file.known else set()
        job = _Job(file, source, dict(notes), unseen)
        # The source is not told of inherited readers, so that they do not replace a private channel's members.
        labels = replace(options, readers=options.readers or notes["inherited"]) if notes.get("inherited") else options
        for batch in _batches(job):
            self._queue(job, self._distinct(job, [_labelled(memory, labels) for memory in batch]))
        job.finished = True
        self._waiting.append((job, []))

    def flush(self) -> None:
        waiting, self._waiting, self._fill = self._waiting, [], 0.0
        self._write([(job, memory) for job, memories in waiting for memory in memories])
        for job in {id(job): job for job, _ in waiting}.values():
            if job.finished:
                self._record(job)
                self._tell(job)
            elif job.ids:
                self._ledger.part(job.file.name, job.ids, job.notes)
                job.ids = []
        self._ledger.save()

    def _queue(self, job: _Job, memories: list[Memory]) -> None:
        ids = [memory.id for memory in memories]
        stored = self._writer.data.get_many(job.unseen.intersection(ids)) if job.unseen else {}
        different = [memory for memory in memories if not _same(memory, stored.get(memory.id))]
        job.unseen.difference_update(ids)
        job.ids += ids
        job.read += len(ids)
        job.written += len(different)
        self._waiting.append((job, different))
        self._fill += _fill(len(ids), sum(len(memory.text) for memory in different))
        if self._fill >= (CLUSTER_BATCHES if self._options.ray else 1):
            self.flush()

    def _write(self, batch: list[tuple[_Job, Memory]]) -> None:
        """If the store refuses a batch, halve it until only the memories at fault are left out."""
        if not batch:
            return
        try:
            self._done += len(self._writer.remember_many([memory for _, memory in batch], defer_vectors=True))
        except (InputError, AccessError) as error:
            if len(batch) > 1:
                self._write(batch[: len(batch) // 2])
                self._write(batch[len(batch) // 2 :])
            else:
                batch[0][0].refuse(batch[0][1].id, error)
            return
        if self._options.progress:
            self._options.progress("storing", self._done, None)

    def _distinct(self, job: _Job, memories: list[Memory]) -> list[Memory]:
        """Two tables may both have a row 1. The later one's id gets its file's id in front."""
        source, prefix = job.source, f"{job.file.id}#"
        own = [memory.id for memory in memories if not memory.id.startswith(prefix)]
        if not own or source.ids == "universal":
            return memories
        if len(set(own)) < len(own):
            source.warn("Several records have the same id. Each became a version of one memory; the last is current.")
        fresh = set(own) - job.unseen
        others = (record for record in self._ledger.holders(fresh) if record.file != (self._ledger.root, source.name))
        taken = fresh & {id for record in others for id in record.ids}
        taken |= {m.id for other, batch in self._waiting if other is not job for m in batch if m.id in fresh}
        if source.ids == "chosen":
            if taken:
                source.warn(f"Another file has some of the same ids, such as {min(taken)!r}. This file's are current.")
            return memories
        if taken:
            source.warn(f"Another file has some of the same ids, so those begin with {prefix!r} here.")
        renamed = {id: prefix + id for id in own if id in taken or prefix + id in job.unseen}
        return [_renamed(memory, renamed) for memory in memories] if renamed else memories

    def _record(self, job: _Job) -> None:
        file, whole = job.file, not job.error and not job.source.rejected
        if not (job.ids or file.known or (job.read and not job.error)):
            return
        if file.known:
            self._ledger.drop(file.known)
        # What a failed read did not reach may still be in the file, so it is not stale. An emptied file's is.
        judged = whole or (isinstance(job.error, UnsuitedError) and (file.is_document or not file.stamp.size))
        claim = [] if file.is_document else [file.claim(file.id)]
        ids = [*claim, *job.ids, *(() if judged else job.unseen)]
        notes = job.notes | {"dangling": job.source.dangling}
        self._ledger.head(file.name, file.stamp if whole else Stamp(), ids, notes)
        self._ledger.stale(file.name, job.unseen if judged else ())

    def _tell(self, job: _Job) -> None:
        report, file, source = self._report, job.file, job.source
        problems = [*source.problems, *([str(job.error)] if job.error else [])]
        report.memories += job.written
        if source.warnings and not isinstance(job.error, UnsuitedError):
            report.warnings[file.name] = " ".join(source.warnings)
        if problems and (job.error or not job.read):
            self.errors[file.name] = " ".join(problems)
        if isinstance(job.error, UnsuitedError):
            report.skipped[file.name] = str(job.error)
        elif problems:
            counts = f" Records read: {job.read:,}; wrong: {source.rejected:,}." if source.rejected else ""
            report.failed[file.name] = " ".join(problems) + counts
        elif not file.known and not job.read:
            report.skipped[file.name] = "It holds no text."
        elif not file.known:
            report.added.append(file.name)
        elif file.name not in report.renamed:
            (report.updated if job.written or file.changed else report.unchanged).append(file.name)


def _batches(job: _Job) -> Iterator[list[Memory]]:
    """What was read before an error is kept."""
    batch: list[Memory] = []
    characters = 0
    try:
        for memory in formats.read(job.source, job.file.format):
            batch.append(memory)
            characters += len(memory.text)
            if _fill(len(batch), characters) >= 1:
                yield batch
                batch, characters = [], 0
    except EvocantError as error:
        job.error = error.with_traceback(None)
    job.source.release()
    if batch:
        yield batch


def _fill(memories: int, characters: int) -> float:
    return max(memories / BATCH_MEMORIES, characters / BATCH_CHARACTERS)


def _labelled(memory: Memory, options: AddOptions) -> Memory:
    if not options.tags and not options.readers:
        return memory
    return replace(memory, tags=(*memory.tags, *options.tags), readers=memory.readers or options.readers)


def _same(memory: Memory, stored: Memory | None) -> bool:
    return stored is not None and replace(memory, readers=memory.readers or stored.readers) == stored


def _renamed(memory: Memory, ids: Mapping[str, str]) -> Memory:
    links = tuple(replace(link, target=ids.get(link.target, link.target)) for link in memory.links)
    return replace(memory, id=ids.get(memory.id, memory.id), links=links)
