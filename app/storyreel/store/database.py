"""Opens the database and brings its schema up to date. All that is special to either one is here."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock

from storyreel.errors import StartupError

OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError, sa.exc.TimeoutError)
"""The database is down, restarting, full or too busy: the same statement may work later."""

POOL_SIZE = 10
"""Connections kept open. As many again are opened under load."""
MIGRATION_LOCK = int.from_bytes(b"storyree")
# Without these, a database that has vanished from the network is waited for for hours.
POSTGRES_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}
MAX_IDLE_TRANSACTION_S = 20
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


@contextmanager
def open_database(url: str | sa.URL) -> Iterator[sa.Engine]:
    """Of nodes that start at once, one migrates while the others wait."""
    with ExitStack() as stack:
        try:
            # Parameters are people's stories and file names, which do not belong in a log.
            engine = sa.create_engine(
                _with_driver(url), pool_size=POOL_SIZE, pool_pre_ping=True, hide_parameters=True
            )
            stack.callback(engine.dispose)
            (_prepare_sqlite if engine.name == "sqlite" else _prepare_postgres)(engine)
        except (sa.exc.SQLAlchemyError, ImportError, ValueError, OSError) as error:
            raise StartupError(f"Cannot open the database. Check STORYREEL_DATABASE_URL. {error}") from error
        except CommandError as error:
            raise StartupError(
                f"The database is from a newer Storyreel. Upgrade this one. {error}"
            ) from error
        yield engine


@contextmanager
def snapshot(engine: sa.Engine) -> Iterator[sa.Connection]:
    """For several reads that must not see a story deleted, or told again, between them."""
    with engine.connect() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN")  # Its driver opens no transaction for reading.
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def erase_deleted_rows(engine: sa.Engine) -> None:
    """SQLite's write-ahead log holds old pages until it is emptied."""
    if engine.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _with_driver(given: str | sa.URL) -> sa.URL:
    """Hosts of Postgres hand out both spellings."""
    url = sa.make_url(given)
    if url.get_backend_name() not in ("postgres", "postgresql"):
        return url
    return url.set(drivername="postgresql+psycopg", query={**POSTGRES_DEFAULTS, **url.query})


def _prepare_postgres(engine: sa.Engine) -> None:
    sa.event.listen(engine, "connect", _configure_postgres)
    with engine.begin() as connection:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        _migrate(connection)


def _configure_postgres(connection: psycopg.Connection, _record: object) -> None:
    # Or a node that stalls inside a transaction would keep its locks from the node that stands in for it.
    connection.execute(f"SET idle_in_transaction_session_timeout = '{MAX_IDLE_TRANSACTION_S}s'")
    connection.commit()


def _prepare_sqlite(engine: sa.Engine) -> None:
    if engine.url.database in (None, "", ":memory:"):
        raise StartupError("A database in memory would lose stories. Name a file in STORYREEL_DATABASE_URL.")
    sa.event.listen(engine, "connect", _configure_sqlite)
    # Of two processes that turn on the write-ahead log at once, SQLite fails one rather than have it wait.
    with FileLock(f"{engine.url.database}.lock", mode=0o600), engine.begin() as connection:
        # Its driver opens no transaction for DDL, and a migration must not be left half done.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        _migrate(connection)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # As DBOS needs: a writer takes the lock when it begins, and so waits its turn rather than failing.
    connection.isolation_level = "IMMEDIATE"
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _migrate(connection: sa.Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "storyreel_migrations:.")
    command.upgrade(config, "head")
