"""The tables. The namespace leads every key, and PostgreSQL partitions on it.

What users wrote, ids included, is held only in the ERASABLE tables. On SQLite those are appended to and overwritten in
place, never deleted from or resized, so no row ever moves and leaves a copy behind; `forget` zeroes the one copy.
Every other table holds numbers and hashes.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, MetaData, PrimaryKeyConstraint, Table, Text
from sqlalchemy.types import TypeEngine, UserDefinedType

metadata = MetaData()

LOG, SOURCE, EXTRACTION, EVIDENCE = range(4)  # what a note is, or what mentions a memory
PLAIN, DERIVED_FROM, SUPERSEDES, SUPERSEDED_BY = range(4)  # the roles of a link that the store itself acts on
UNSTATED = -1  # the `stated_in` of a link made by link()


class HalfVector(UserDefinedType[bytes]):
    cache_ok = True

    def get_col_spec(self, **options: Any) -> str:
        return "halfvec"


_TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def _columns(kind: TypeEngine[Any], names: str, nullable: bool = False) -> list[Column[Any]]:
    return [Column(name, kind, nullable=nullable) for name in names.split()]


def _numbers(names: str) -> list[Column[Any]]:
    return _columns(BigInteger(), names)


def _table(name: str, key: str, *columns: Column[Any], erasable: bool = False) -> Table:
    return Table(
        f"evocant_{name}",
        metadata,
        *_columns(_TEXT, "namespace"),
        *columns,
        PrimaryKeyConstraint("namespace", *key.split()),
        sqlite_with_rowid=erasable,  # a rowid table grows only at its end
        info={"partitioned": True},
    )


def _index(table: Table, columns: str, where: Any = None) -> None:
    names = columns.split()
    indexed = [table.c[name] for name in ("namespace", *names)]
    Index(f"{table.name}_by_{'_'.join(names)}", *indexed, sqlite_where=where)


settings = Table(
    "evocant_settings", metadata, *_columns(_TEXT, "name"), *_numbers("value"), PrimaryKeyConstraint("name")
)
tokens = Table(
    "evocant_tokens",
    metadata,
    *_columns(_TEXT, "digest id namespace principals"),
    *_columns(Boolean(), "write"),
    *_columns(_TEXT, "name", nullable=True),
    *_numbers("created"),
    PrimaryKeyConstraint("digest"),
)
# Its columns are the fields of scope.State. It is read before every recall, so it is not partitioned.
namespaces = Table(
    "evocant_namespaces",
    metadata,
    *_columns(_TEXT, "namespace"),
    *_numbers("change analysis next_number next_note last_entry removed_entries last_forget"),
    *_columns(_TEXT, "generation"),
    *_columns(LargeBinary(), "space", nullable=True),
    PrimaryKeyConstraint("namespace"),
)

# One row for each version of a memory. `key` is the hash of its id, and `first` the number of its first version.
# `readers` is the version's own audience; `audience` is the one in force. `embedded` is the fingerprint of the
# passages that its vectors were made from, or 0.
versions = _table(
    "versions",
    "number",
    *_numbers("number change first version recorded since until embedded"),
    *_columns(_TEXT, "key readers audience"),
)
UNEMBEDDED = versions.c.embedded == 0
_index(versions, "change")
_index(versions, "key until")
_index(versions, "embedded number", where=UNEMBEDDED)

# `stated_in` is the number of the version that states the link. `source`, `relation` and `target` are hashes.
links = _table(
    "links",
    "number",
    *_numbers("number change first stated_in role since until"),
    *_columns(_TEXT, "source relation target audience"),
)
_index(links, "change")
_index(links, "source target")
_index(links, "target role")

# The versions that have each value of a field that filters know, by codec.facet_code.
facets = _table("facets", "facet number", *_numbers("facet number"))

# The current memories, versions and current links of each audience. `name` is its hash: it may be too long for a key.
tallies = _table("tallies", "name", *_columns(_TEXT, "name audience"), *_numbers("memories versions links"))

deleted = _table("deleted", "change number", *_numbers("change number"))

# Log entries, sync records and cached extractions, found by two hashes.
notes = _table("notes", "kind number", *_numbers("kind number"), *_columns(_TEXT, "topic name"))
_index(notes, "kind topic name")

# The notes, and the links made by link(), that must go when the memory `key` is forgotten.
mentions = _table("mentions", "kind key number", *_numbers("kind number"), *_columns(_TEXT, "key"))
_index(mentions, "kind number")

# A version's id, apart from its body so that listing in order of id reads little.
ids = _table("ids", "number", *_numbers("number"), *_columns(LargeBinary(), "id"), erasable=True)
contents = _table(
    "contents", "number", *_numbers("number"), *_columns(LargeBinary(), "body entries terms"), erasable=True
)
vectors = _table(
    "vectors",
    "number part",
    *_numbers("number part"),
    *_columns(LargeBinary().with_variant(HalfVector(), "postgresql"), "vector"),
    erasable=True,
)
texts = _table("texts", "kind number", *_numbers("kind number"), *_columns(LargeBinary(), "body vector"), erasable=True)


def _held_by(owner: Table, table: Table, **columns: str) -> Any:
    same = (owner.c[theirs] == table.c[ours] for ours, theirs in {"namespace": "namespace", **columns}.items())
    return owner.select().where(*same).exists()


# Each erasable table, with the condition under which a row of it is still in use.
ERASABLE = {
    ids: _held_by(versions, ids, number="number"),
    contents: _held_by(versions, contents, number="number") | _held_by(links, contents, number="number"),
    vectors: _held_by(versions, vectors, number="number"),
    texts: _held_by(notes, texts, kind="kind", number="number"),
}
