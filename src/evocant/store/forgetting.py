"""Forgetting: find all that holds a trace of some memories, and erase it in one transaction."""

from pathlib import Path

from sqlalchemy import select

from evocant.model import Where
from evocant.store import feed, listing, notes, reading, rows, settling, snapshots, sources
from evocant.store.codec import key
from evocant.store.schema import EVIDENCE, EXTRACTION, LOG, UNSTATED, links
from evocant.store.scope import Transaction
from evocant.store.settling import lookup
from evocant.store.sql import Statement, among, here

_l = links.c
_FROM = Statement(select(_l.number, _l.stated_in).where(here(links), among(_l.source, "keys")))
_MADE_TO = Statement(select(_l.number).where(here(links), among(_l.target, "keys"), _l.stated_in == UNSTATED))
_ENDS = Statement(select(_l.source).where(here(links), among(_l.number, "keys")))


def forget(transaction: Transaction, ids: list[str], where: Where | None, snapshot_folder: Path | None) -> int:
    """What derives from a forgotten memory goes too, even if it is hidden; but only what the reader sees is counted."""
    if where:
        ids = [memory.id for memory in listing.matching(transaction, where)]
    doomed = settling.descendants(transaction, map(key, reading.visible(transaction, ids)))
    if not doomed:
        return 0
    count = sum(transaction.sees(head.audience) for head in reading.heads(transaction, doomed).values())
    revised = _remove_rows(transaction, doomed)
    _remove_notes(transaction, doomed, revised)
    if snapshot_folder:  # with the blocks of links that were removed earlier, which may have been this memory's
        snapshots.drop(snapshot_folder, feed.deleted_since(transaction, transaction.state.last_forget))
    transaction.state.last_forget = transaction.touch()
    transaction.database.begin_purge(transaction)
    return count


def _remove_rows(transaction: Transaction, doomed: set[str]) -> set[str]:
    """A memory that is no longer derived from these stays, less the versions that were. Returns those memories."""
    once_derived = [
        (source, stated_in)
        for source, _, stated_in, _ in lookup(transaction, settling.DERIVED, doomed)
        if source not in doomed
    ]
    revised = {source for source, _ in once_derived}
    versions = {row[0] for row in lookup(transaction, reading.VERSIONS, doomed)} | {n for _, n in once_derived}
    evidenced = notes.mentioning(transaction, EVIDENCE, doomed)
    relying = {source for (source,) in lookup(transaction, _ENDS, evidenced)} - doomed
    gone = evidenced | {row[0] for row in (*lookup(transaction, _FROM, doomed), *lookup(transaction, _MADE_TO, doomed))}
    gone |= {number for number, stated_in in lookup(transaction, _FROM, revised) if stated_in in versions}
    rows.remove_versions(transaction, versions)
    rows.remove_links(transaction, gone)
    settling.settle(transaction, relying, revised)
    return revised


def _remove_notes(transaction: Transaction, doomed: set[str], revised: set[str]) -> None:
    entries = notes.mentioning(transaction, LOG, doomed)
    notes.remove(transaction, LOG, entries)
    transaction.state.removed_entries += len(entries)
    notes.remove(transaction, EXTRACTION, notes.mentioning(transaction, EXTRACTION, doomed | revised))
    sources.purge(transaction, doomed)
