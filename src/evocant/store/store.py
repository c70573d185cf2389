"""A store: one SQLite file or one PostgreSQL database, holding any number of namespaces."""

import os
import tempfile
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Self

from sqlalchemy import select

from evocant.model import InputError, StoreError, checks, require
from evocant.store import copying, migrations, reanalysis, schema
from evocant.store.database import Database
from evocant.store.namespace import Namespace
from evocant.store.sql import Statement
from evocant.store.sqlite import SQLite
from evocant.store.tokens import Tokens

_NAMES = Statement(select(schema.namespaces.c.namespace).where(schema.namespaces.c.change > 0))


class Store:
    """`location` is a file, a postgresql:// URL, or None for the user's data folder. Safe to share between threads."""

    def __init__(self, location: str | PathLike[str] | None = None) -> None:
        self.database = _database(location)
        self.tokens = Tokens(self.database)
        self.unsnapshotted: Counter[str] = Counter()
        try:
            settings = migrations.upgrade(self.database)
            reanalysis.refresh(self.database, settings)
            self.database.finish_purge()
        except BaseException:
            self.database.disconnect()
            raise

    @property
    def location(self) -> str:
        """Where the store is, without any password."""
        return self.database.location

    @property
    def path(self) -> Path | None:
        """The SQLite file, or None on PostgreSQL."""
        return self.database.path

    @property
    def backend(self) -> str:
        """'sqlite' or 'postgresql'."""
        return self.database.dialect.name

    @property
    def read_only(self) -> bool:
        return self.database.read_only

    @property
    def format(self) -> int:
        return migrations.current()

    def namespace(self, name: str, reader: tuple[str, ...] | None = None) -> Namespace:
        """A handle on one namespace, as a reader or as the owner (None). This reads and writes nothing."""
        return Namespace(self, checks.namespace(name), reader)

    def namespaces(self) -> list[str]:
        """The namespaces that have been written to, in order."""
        return sorted(name for (name,) in self.database.query(_NAMES))

    def copy_to(self, other: "Store") -> dict[str, int]:
        """Copy everything, as of one instant, into a store that has none of these namespaces. Returns the counts."""
        return copying.copy(self.database, other.database)

    def backup(self, path: str | PathLike[str]) -> dict[str, int]:
        """Write a consistent copy to a new SQLite file while others go on writing. It appears whole or not at all."""
        target = _file(path)
        try:
            if target.exists():
                raise InputError(f"{target} already exists. Give the backup a new name.")
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder:
                with Store(Path(folder, "store.db")) as copy:
                    counts = self.copy_to(copy)
                    copy.database.compact()
                Path(folder, "store.db").rename(target)
        except OSError as error:
            raise StoreError(f"Cannot write the backup {target}: {error.strerror}. Choose another place.") from error
        return counts

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _database(location: str | PathLike[str] | None) -> Database:
    if location is None:
        from platformdirs import user_data_path

        return SQLite(user_data_path("evocant", appauthor=False) / "memory.db")
    if isinstance(location, str) and location.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        require("psycopg", "postgres")
        from evocant.store.postgres import PostgreSQL

        return PostgreSQL("postgresql://" + location.partition("://")[2])
    return SQLite(_file(location))


def _file(location: object) -> Path:
    name = os.fspath(location) if isinstance(location, PathLike) else location
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise InputError(f"A store's location must be a file path or a postgresql:// URL, not {checks.shown(name)}.")
    if name == ":memory:":
        raise InputError("A store cannot be held in ':memory:'. For a throwaway one, use a file in a temporary folder.")
    if "://" in name or (isinstance(location, PathLike) and name.startswith(("postgresql:/", "postgres:/"))):
        scheme = checks.shown(name.partition(":")[0])  # the rest may hold a password
        raise InputError(f"Cannot use this {scheme} address. Give a file path, or a postgresql:// URL as a string.")
    return Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111 (these two never raise)
