"""Makes sure that the database has its tables before a command uses them."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analysis.errors import Refused

ADVISORY_LOCK = int.from_bytes(b"pataka")


def ensure_migrated(*, may_be_older: bool = False) -> None:
    """Migrate the embedded database, or an empty PostgreSQL one.

    A PostgreSQL database in use is upgraded only on request, as other machines may depend on it.
    """
    with _one_at_a_time():
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor != "sqlite" and executor.loader.applied_migrations:
            if may_be_older:
                return
            raise Refused("The database is from an older version. Back it up, then: pataka migrate")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (settings.PATAKA_DATA / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    else:
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            connection.close()  # which frees the lock
