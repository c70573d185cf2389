"""Remembering: each draft becomes a new memory, a new version, or nothing if it says what is already stored."""

from collections.abc import Container, Iterable, Sequence

from evocant.model import EVERYONE, AccessError, Memory, checks
from evocant.store import audiences, codec, cycles, reading, settling
from evocant.store.drafts import Draft, LinkDraft, blame, content_id, default_readers
from evocant.store.reading import Head
from evocant.store.rows import NewRows
from evocant.store.schema import DERIVED_FROM
from evocant.store.scope import Transaction


def write(transaction: Transaction, drafts: Sequence[Draft], *, restoring: bool = False) -> None:
    """When `restoring`, every draft is a version, and keeps its own number and time of recording."""
    heads = reading.heads(transaction, {draft.key for draft in drafts})
    stored = reading.load(transaction, [head.number for head in heads.values()])
    latest = {name: stored[head.number] for name, head in heads.items()}
    if transaction.reader:
        drafts = [draft for draft in drafts if _may_write(transaction, draft, heads, latest)]
    # What a memory that the reader sees is already derived from cannot be hidden from it, so it may be named again.
    seen = (memory for name, memory in latest.items() if transaction.sees(heads[name].audience))
    kept = {codec.key(link.target) for memory in seen for link in memory.links if link.relation == "derived_from"}
    rows, stated = NewRows(transaction), list[LinkDraft]()
    revised, unsettled, private = set[str](), set[str](), set[str]()
    for draft in drafts:
        before, head = latest.get(draft.key), heads.get(draft.key)
        readers = draft.memory.readers or (before and before.readers) or default_readers(transaction.reader)
        memory = codec.altered(draft.memory, readers=readers)
        if before and not restoring and codec.same(before, memory):
            continue
        new = _next_head(transaction, head, memory, audiences.of(readers), restoring)
        rows.add_version(draft, memory, new)
        heads[draft.key], latest[draft.key] = new, memory
        stated += draft.links
        if head:
            revised.add(draft.key)
        if (head and head.audience != new.audience) or any(link.role == DERIVED_FROM for link in draft.links):
            unsettled.add(draft.key)
        elif not head and new.audience != EVERYONE:
            private.add(draft.key)
    check_sources(transaction, stated, allowed=kept | {draft.key for draft in drafts})
    rows.insert()
    settling.settle(transaction, unsettled | settling.awaited(transaction, private), revised)
    if not (restoring and transaction.reader is None):  # writers who could not see each other may have made a cycle
        cycles.refuse(transaction, stated)


def check_sources(transaction: Transaction, links: Iterable[LinkDraft], allowed: Container[str] = ()) -> None:
    """A reader derives only from what it sees. Otherwise its memory would vanish, showing that a hidden id exists."""
    if transaction.reader is None:
        return
    derived = [draft.link for draft in links if draft.role == DERIVED_FROM and draft.target not in allowed]
    seen = reading.visible(transaction, (link.target for link in derived))
    for link in derived:
        if link.target not in seen:
            advice = f"Store it before {checks.shown(link.source)}, which is derived from it."
            raise blame(reading.not_found(link.target, advice), link.source)


def _may_write(transaction: Transaction, draft: Draft, heads: dict[str, Head], latest: dict[str, Memory]) -> bool:
    """A hidden id is refused. But a reader that leaves a note for others, with no id, may repeat it: that is skipped,
    since a refusal would also confirm a guess at the text.
    """
    if draft.key not in heads or transaction.sees(heads[draft.key].audience):
        return True
    if draft.id == content_id(draft.memory, transaction.reader) == content_id(latest[draft.key], None):
        return False
    message = f"This reader may not write to the id {checks.shown(draft.id)}. Choose another id."
    raise blame(AccessError(message), draft.id)


def _next_head(transaction: Transaction, head: Head | None, memory: Memory, audience: str, restoring: bool) -> Head:
    number = transaction.take_number()
    version = head.version + 1 if head else 1
    recorded = max(transaction.now, head.recorded + 1) if head else transaction.now  # in order, whatever the clock does
    if restoring:
        version = max(version, memory.version or 1)
        recorded = checks.microseconds(memory.recorded_at) if memory.recorded_at else recorded
    return Head(number, head.first if head else number, version, recorded, audience, audience)
