"""`add`: bring the store in line with a file or a folder."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from evocant import store
from evocant.llm import LanguageModel, extraction
from evocant.loading import Writer
from evocant.model import InputError, ModelError, checks
from evocant.readers import exports, folders, formats, planning
from evocant.readers.catalog import Catalog
from evocant.readers.inheritance import FolderReaders
from evocant.readers.ledger import Known, Ledger
from evocant.readers.loader import Loader
from evocant.readers.options import AddOptions
from evocant.readers.planning import File
from evocant.readers.report import AddReport

# The options that shape a file's memories. They are remembered for it until they are given again.
_REMEMBERED = ("format", "columns", "date_order", "encoding", "readers", "tags")


def add(writer: Writer, path: Path, options: AddOptions) -> AddReport:
    """Commit all the text, then fill in vectors, including any that an interrupted run left out."""
    model = options.extract if isinstance(options.extract, LanguageModel) else None
    model = LanguageModel() if options.extract is True else model
    path = _existing(path)
    writer = writer.on_cluster(options.ray) if options.ray else writer
    if not options.defer_vectors:
        writer.check_model()
    report = AddReport()
    if path.is_file() and exports.is_export(path):
        exports.restore(writer.data, path, options, report)
    else:
        _Sync(writer, path, options, report).run(model)
    if not options.defer_vectors:
        try:
            report.embedded = writer.fill_vectors(options.progress)
        except ModelError as error:
            raise ModelError(f"{error} The text is stored; add or maintain fills in the missing vectors.") from error
    return report


def _existing(path: Path) -> Path:
    try:
        found = path.expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        advice = "Check the path; to store text or messages, use remember."
        shown = repr(str(path)) if len(str(path)) < 300 else checks.shown(str(path))
        raise InputError(f"{shown} cannot be opened: {reason}. {advice}") from None
    if not (found.is_file() or found.is_dir()):
        raise InputError(f"{str(path)!r} is not a file or a folder. Save its content to a file first.")
    return found


class _Sync:
    """One run. `alone` names the one file that was asked for, if it is not the whole folder."""

    def __init__(self, writer: Writer, path: Path, options: AddOptions, report: AddReport) -> None:
        path = path / formats.GIT_LOG if options.format == "git" and path.name != formats.GIT_LOG else path
        self._alone = path.name if path.name == formats.GIT_LOG or path.is_file() else None
        self._root = path.parent if self._alone else path
        self._writer, self._options, self._report = writer, options, report
        self._ledger = Ledger(writer.data, str(self._root))
        self._folders = FolderReaders(writer.data)
        given = {name: value for name in _REMEMBERED if (value := getattr(options, name))}
        self._given: dict[str, Any] = orjson.loads(orjson.dumps(given))

    def run(self, model: LanguageModel | None) -> None:
        if self._options.readers and not self._alone:
            self._folders.give(self._root, self._options.readers)
        known = self._ledger.read()
        names = self._names(known)
        if planning.take_over(self._ledger, self._root, set(names), known):
            known = self._ledger.read()
        files = {file.name: file for file in self._files(names, known)}
        planning.follow_renames(files, known, self._root)
        planning.assign_ids(files, self._ledger, self._root)
        self._folders.follow_moves(files.values(), self._root)
        self._load(files, known, extracting=model is not None)
        report = self._report
        unchanged = set(report.unchanged)
        if any(old.stale or name not in unchanged for name, old in known.items()):
            known = self._ledger.read()
            self._settle_missing(files, known)
            edited = (now for name, now in known.items() if name in files and name not in unchanged)
            extraction.retire(self._writer.data, (id for now in edited if now.notes.get("extracted") for id in now.ids))
        if model:
            self._extract(files, model)

    def _files(self, names: list[str], known: Mapping[str, Known]) -> Iterator[File]:
        report = self._report
        for name in names:
            before = known[name].notes.get("options", {}).get("format") if name in known else None
            alone = bool(self._alone or (before and not self._options.format))
            format = formats.format_of(self._root, name, self._options.format or before, alone=alone)
            try:
                if format is None:
                    self._refuse(name, formats.unknown(name, alone=bool(self._alone)), report.skipped)
                    continue
                file = planning.stamped(self._root, name, format, known.get(name))
                if file.changed and format in ("json", "jsonl") and exports.is_export(self._root / name):
                    report.skipped[name] = "It is an export. To restore it, add it by itself."
                else:
                    yield file
            except OSError as error:
                self._refuse(name, formats.unreadable(error, str(format)), report.failed)
            except InputError as error:
                if self._alone:
                    raise
                report.failed[name] = str(error)

    def _refuse(self, name: str, reason: str, listed: dict[str, str]) -> None:
        if self._alone:
            raise InputError(f"{name!r}: {reason}")
        listed[name] = reason

    def _names(self, known: Mapping[str, Known]) -> list[str]:
        if self._alone:
            return [self._alone]
        names = sorted(folders.walk(self._root, self._report))
        usual = formats.GIT_LOG in known or os.path.lexists(self._root / formats.GIT_LOG)
        if usual if self._options.git is None else self._options.git:
            self._report.skipped.pop(f"{formats.GIT_LOG}/", None)
            names.append(formats.GIT_LOG)
        return names

    def _load(self, files: Mapping[str, File], known: Mapping[str, Known], *, extracting: bool) -> None:
        # A name that has gone still means its memory, so that links to it keep their target.
        ids = {name: old.notes.get("id", name) for name, old in known.items()} | {n: f.id for n, f in files.items()}
        loader = Loader(self._writer, self._ledger, Catalog(ids, self._root.name), self._options, self._report)
        arrivals = any(
            file.is_document and not (file.known and file.known.name == file.name) for file in files.values()
        )
        moved = self._move(files, extracting)
        for file in files.values():
            notes, old = self._notes(file, extracting), file.known
            # A document's title and relative links can depend on its name, and on the names of the others.
            affected = file.is_document and (file.name in moved or (arrivals and notes.get("dangling")))
            told = old and self._given and notes["options"] != old.notes.get("options")
            if not old or file.changed or affected or told or notes.get("inherited") != old.notes.get("inherited"):
                loader.load(file, notes)
            elif file.name not in self._report.renamed:
                self._report.unchanged.append(file.name)
        loader.flush()
        if self._alone in loader.errors:
            raise InputError(f"{self._alone!r}: {loader.errors[self._alone]}")

    def _notes(self, file: File, extracting: bool) -> dict[str, Any]:
        before = dict(file.known.notes) if file.known else {}
        notes: dict[str, Any] = {"id": file.id, "options": before.get("options", {}) | self._given}
        if not (notes["options"].get("readers") or before.get("inherited")):
            notes["inherited"] = self._folders.of(self._root / file.name)
        return before | notes | ({"extracted": True} if extracting else {})

    def _move(self, files: Mapping[str, File], extracting: bool) -> set[str]:
        """Record renames and fresh stamps before anything is read, and all at once, since names may swap."""
        moved, saved = set(), False
        for file in files.values():
            if not (old := file.known) or file.changed:
                continue
            notes = {**old.notes, "extracted": True} if extracting else old.notes
            if (old.root, old.name, old.stamp, old.notes) != (self._ledger.root, file.name, file.stamp, notes):
                self._ledger.move(old, file.name, file.stamp, notes)
                saved = True
            if old.name != file.name:
                self._report.renamed[file.name] = old.name
                moved.add(file.name)
        if saved:
            self._ledger.save()
            now = self._ledger.read()
            for file in files.values():
                file.known = now.get(file.name) if file.known else None
        return moved

    def _settle_missing(self, files: Mapping[str, File], ledger: Mapping[str, Known]) -> None:
        """Report what has gone, and purge it if asked. A folder with nothing to read may be an unmounted one."""
        report = self._report
        unread = tuple(name.removeprefix("./") for name in report.failed if name.endswith("/"))
        gone: dict[str, list[store.Source]] = {}
        for name, known in ledger.items():
            if name in files:
                if known.stale:
                    gone[name] = known.stale_records
            elif not (self._alone or name == formats.GIT_LOG or name in report.failed or name.startswith(unread)):
                gone[name] = known.records
        present = any(file.format != "git" for file in files.values()) or self._alone
        if not (self._options.purge and present):
            report.missing = sorted(gone)
            if gone and self._options.purge:
                report.warnings["./"] = "The folder has no files to read, so nothing was purged. Use forget instead."
            return
        report.purged = sorted(gone)
        report.forgotten = self._ledger.purge([record for records in gone.values() for record in records])

    def _extract(self, files: Mapping[str, File], model: LanguageModel) -> None:
        known = self._ledger.read()
        names = {id: name for name in files if name in known for id in known[name].ids}
        outcome = extraction.extract(self._writer, names, model, self._options.progress)
        self._report.extracted, self._report.dropped = outcome.derived, outcome.dropped
        for id, reason in outcome.failed.items():
            self._report.failed.setdefault(names[id], f"It is stored, but extraction failed. {reason}")
