"""Opens the database and brings its schema up to date. All that is special to SQLite is here."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from storyreel.errors import StartupError

POOL_SIZE = 20
SQLITE_PRAGMAS = (
    "busy_timeout = 30000",
    "journal_mode = WAL",  # Readers never wait for a story being saved.
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",  # Deleted rows are overwritten, not just unlinked.
)


def private_sqlite_url(path: Path) -> sa.URL:
    """Creates the file if need be, since SQLite would make it readable to all."""
    path.touch(mode=0o600)
    return sa.URL.create("sqlite", database=str(path))


def open_database(url: str | sa.URL) -> sa.Engine:
    try:
        # Parameters are people's stories and file names, which do not belong in a log.
        engine = sa.create_engine(url, pool_size=POOL_SIZE, pool_pre_ping=True, hide_parameters=True)
        if engine.name == "sqlite":
            if engine.url.database in (None, "", ":memory:"):
                raise StartupError(
                    "A database in memory would lose stories. Name a file in STORYREEL_DATABASE_URL."
                )
            sa.event.listen(engine, "connect", _configure_sqlite)
        _migrate(engine)
    except (sa.exc.SQLAlchemyError, ImportError) as error:
        raise StartupError(f"Cannot open the database. Check STORYREEL_DATABASE_URL. {error}") from error
    except CommandError as error:
        raise StartupError(f"The database is from a newer Storyreel. Upgrade this one. {error}") from error
    return engine


def erase_deleted_rows(engine: sa.Engine) -> None:
    """SQLite's write-ahead log holds old pages until it is emptied."""
    if engine.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # As DBOS needs: a writer takes the lock when it begins, and so waits its turn rather than failing.
    connection.isolation_level = "IMMEDIATE"
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _migrate(engine: sa.Engine) -> None:
    with engine.begin() as connection:
        if engine.name == "sqlite":
            # Its driver opens no transaction for DDL, and a migration must not be left half done.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "storyreel_migrations:.")
        command.upgrade(config, "head")
