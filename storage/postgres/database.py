"""Connects to PostgreSQL in a way that fails quickly and recovers by itself.

Nothing here outlives a transaction: no prepared statement, setting or lock. A pooler such as
PgBouncer may therefore give each transaction to another of the database's sessions.
"""

import logging
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from storage.errors import DiskFailure, Unavailable

T = TypeVar("T")
Rows = list[tuple[Any, ...]]

QUICK_TIMEOUT_SECONDS = 5.0
TIMEOUT_SECONDS = 60.0
CONNECTION_DEFAULTS = {
    "application_name": "facecca",
    "connect_timeout": "3",
    "target_session_attrs": "primary",  # a standby could answer with a deleted person
}
# The idle limit frees the lock of a replica that has frozen, yet outlasts the longest retraining.
BEGIN = """
    begin isolation level read committed;
    set local lock_timeout = '30s';
    set local idle_in_transaction_session_timeout = '3min'
"""

log = logging.getLogger(__name__)


class _Connection(psycopg.Connection[tuple[Any, ...]]):
    """Gives up on a server that has gone silent, which no setting of the server's can do."""

    timeout_seconds = QUICK_TIMEOUT_SECONDS

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        return super().wait(gen, interval, timeout or self.timeout_seconds)


class Database:
    """Runs statements, on one connection for each busy thread, which is then kept for the next.

    psycopg's pool makes callers wait out an outage and then backs off; a replica should answer 503
    at once, and be back with the first request after the database is.
    """

    def __init__(self, url: str) -> None:
        try:
            self._address = make_conninfo("", **(CONNECTION_DEFAULTS | conninfo_to_dict(url)))
        except psycopg.ProgrammingError:
            # Its own message may quote the password.
            raise Unavailable(
                "The database URL must look like postgresql://user:password@host/name."
            ) from None
        self._idle: deque[_Connection] = deque()
        self._thread = threading.local()
        self._reachable = True

    def run(self, sql: str, values: Sequence[object] = (), *, quick: bool = False) -> Rows:
        """Run a statement in this thread's transaction. Outside one, it may be tried twice.

        `quick` is for the small reads with which a request starts. They get less time, and are
        refused if a standby answers them.
        """
        with self._reporting():
            if connection := getattr(self._thread, "connection", None):
                return _execute(connection, sql, values, quick)
            if quick:
                return self._read_from_primary(sql, values)
            connection, rows = self._connect_and_run(sql, values, quick)
            self._idle.append(connection)
            return rows

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._reporting():
            connection, _ = self._connect_and_run(BEGIN, (), quick=True)
        self._thread.connection = connection
        try:
            yield
            self.run("commit")
        except BaseException:
            connection.close()  # which rolls back, whatever state it is in
            raise
        finally:
            self._thread.connection = None
        self._idle.append(connection)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _read_from_primary(self, sql: str, values: Sequence[object]) -> Rows:
        """Ask each time whether a standby answers, since a pooler can swap the server unseen."""
        # The join gives one row even if the query has none, and `found` tells that row apart.
        sql = (
            "select pg_is_in_recovery(), answer.* from (select) one "
            f"left join (select true as found, * from ({sql}) query) answer on true"
        )
        connection, rows = self._connect_and_run(sql, values, quick=True)
        if rows[0][0]:
            connection.close()
            raise psycopg.OperationalError("the server is a standby")
        self._idle.append(connection)
        return [tuple(row) for _, found, *row in rows if found]

    def _connect_and_run(
        self, sql: str, values: Sequence[object], quick: bool
    ) -> tuple[_Connection, Rows]:
        """Run a statement on an idle connection, or on a new one if that is missing or dead."""
        try:
            connection = self._idle.pop()
            return connection, _execute(connection, sql, values, quick)
        except (IndexError, psycopg.OperationalError) as error:
            if not isinstance(error, IndexError):
                self.close()  # after a restart of the database, the others are dead too
        connection = _Connection.connect(self._address, autocommit=True, prepare_threshold=None)
        return connection, _execute(connection, sql, values, quick)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn psycopg's errors into ours, and log each outage once."""
        try:
            yield
        except (psycopg.errors.DiskFull, psycopg.errors.ReadOnlySqlTransaction) as error:
            raise DiskFailure("The database is full or read-only.") from error
        except psycopg.Error as error:
            # The cause names hosts, so it is for the log. Only its later lines can quote data.
            if self._reachable:
                log.error("the database failed: %s", str(error).partition("\n")[0])
            self._reachable = False
            raise Unavailable("The database cannot be used. Try again shortly.") from None
        self._reachable = True


def _execute(connection: _Connection, sql: str, values: Sequence[object], quick: bool) -> Rows:
    connection.timeout_seconds = QUICK_TIMEOUT_SECONDS if quick else TIMEOUT_SECONDS
    try:
        cursor = connection.execute(sql, values or None, binary=bool(values))
        return cursor.fetchall() if cursor.description else []
    except BaseException:
        connection.close()
        raise
