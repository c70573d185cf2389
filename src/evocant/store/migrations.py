"""The store's format is the number of migrations that have run on it. To change the schema, append one."""

from collections.abc import Callable

from sqlalchemy.schema import CreateIndex, CreateTable

from evocant.analysis import ANALYSIS_VERSION
from evocant.model import StoreError
from evocant.store import schema
from evocant.store.database import Database, Session


def _create(session: Session) -> None:
    """A new store is made in today's format, and skips the later migrations."""
    database = session.database
    database.prepare(session)
    for table in schema.metadata.sorted_tables:
        session.cursor.execute(str(CreateTable(table).compile(dialect=database.dialect)))
        for index in sorted(table.indexes, key=lambda index: str(index.name)):
            session.cursor.execute(str(CreateIndex(index).compile(dialect=database.dialect)))
    database.tune(session)
    session.set("analysis", ANALYSIS_VERSION)


# MIGRATIONS[n] takes a store from format n to format n + 1.
MIGRATIONS: list[Callable[[Session], None]] = [_create]


def current() -> int:
    return len(MIGRATIONS)


def upgrade(database: Database) -> dict[str, int]:
    """Bring a store to the current format, all or nothing, and return its settings. A current one is only read."""
    with database.reading() as session:
        settings = _settings(session)
    if settings["format"] == current():
        return settings
    with database.writing(None) as session:
        found = _settings(session)["format"]  # another worker may have done it while this one waited
        for migration in MIGRATIONS[found:] if found else MIGRATIONS[:1]:
            migration(session)
        session.set("format", current())
        return session.settings()


def _settings(session: Session) -> dict[str, int]:
    location, tables = session.database.location, session.database.tables(session)
    if not tables:
        return {"format": 0}
    if schema.settings.name not in tables or "format" not in (settings := session.settings()):
        raise StoreError(f"{location} is a database, but not an evocant store. Check the path, or give a new one.")
    if settings["format"] > current():
        raise StoreError(
            f"{location} was written by a newer evocant: its format is {settings['format']}, and this version reads "
            f"up to {current()}. Upgrade evocant."
        )
    return settings
