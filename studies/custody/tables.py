"""Every table as lines of JSON that either database can read, under the schema that it had."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import batched, product
from typing import Any

from django.core.management.color import no_style
from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor

from pataka.encryption import DecryptionError
from pataka.fields import encrypted_fields

Migrations = list[tuple[str, str]]
Table = type[models.Model]
BATCH = 200
NOT_KEPT = {
    "custody.keyinuse",  # a restore encrypts everything under its own key
    "exporting.export",  # made again on request
    "importing.export",  # its label in 0.1.0
    "jobs.heartbeat",
    "recordings.arrayrow",  # a cache
    "sessions.session",
    "staff.submission",  # forms that were sent lately
}
DISPOSABLE_FOLDERS = ("exports/", "frames/", "health/")


def applied_migrations() -> Migrations:
    loader = MigrationExecutor(connection).loader
    return sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())


def tables_at(migrations: Migrations) -> dict[str, Table]:
    """The models as those migrations left them, by label. They have no code of ours."""
    return _tables_at(tuple(migrations))


@cache
def _tables_at(migrations: tuple[tuple[str, str], ...]) -> dict[str, Table]:
    state = MigrationExecutor(connection).loader.project_state(list(migrations))
    every = state.apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in every if not model._meta.proxy}


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads see one moment, and block nobody. (`atomic` would take SQLite's write lock.)"""
    level = "" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {level}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def kept_rows(migrations: Migrations) -> dict[str, models.QuerySet]:
    """The rows of each table that belong in a backup."""
    kept = {}
    for label, table in tables_at(migrations).items():
        rows = table._base_manager.none() if label in NOT_KEPT else table._base_manager.all()
        if label == "recordings.featurerow":
            rows = rows.exclude(set__contains=".frames")  # the cache of 0.1.0
        kept[label] = rows
    return kept


def is_disposable(name: str) -> bool:
    """Whether a stored file is made again when it is needed, and so is in no backup."""
    return name.startswith(DISPOSABLE_FOLDERS)


def files(rows: models.QuerySet) -> Iterator[str]:
    """The names of the stored files that these rows hold."""
    for field in rows.model._meta.fields:
        if isinstance(field, models.FileField):
            yield from filter(None, rows.values_list(field.name, flat=True))


def dump(rows: models.QuerySet, damaged: list[Any]) -> Iterator[bytes]:
    """Lines of JSON, in order of their keys. Encrypted columns come out as plain text.

    One that cannot be decrypted comes out empty, and its row's key is added to `damaged`.
    """
    rows, key = rows.order_by("pk"), rows.model._meta.pk.attname
    batch = _read(rows, damaged)
    while batch:
        yield from (json.dumps(row, default=_as_text).encode() + b"\n" for row in batch)
        batch = _read(rows.filter(pk__gt=batch[-1][key]), damaged)


def _read(rows: models.QuerySet, damaged: list[Any]) -> list[dict[str, Any]]:
    with suppress(DecryptionError):
        return list(rows.values()[:BATCH])
    meta, encrypted = rows.model._meta, encrypted_fields(rows.model)
    batch = list(rows.values(*(f.attname for f in meta.fields if f.name not in encrypted))[:BATCH])
    for row, name in product(batch, encrypted):
        try:
            row[name] = rows.values_list(name, flat=True).get(pk=row[meta.pk.attname])
        except DecryptionError:
            row[name] = ""
            damaged.append(row[meta.pk.attname])
    return batch


def load(table: Table, rows: Iterator[dict[str, Any]]) -> None:
    fields: dict[str, Any] = {field.attname: field for field in table._meta.concrete_fields}
    for field in fields.values():
        field.auto_now = field.auto_now_add = False  # on this copy of the model alone
    as_text = (models.BinaryField, models.DateField, models.DurationField)
    typed = {name: field for name, field in fields.items() if isinstance(field, as_text)}
    for batch in batched(rows, BATCH, strict=False):
        converted = (
            row | {name: field.to_python(row[name]) for name, field in typed.items()}
            for row in batch
        )
        table._base_manager.bulk_create(table(**row) for row in converted)


def empty(tables: Iterable[Table]) -> None:
    names = [table._meta.db_table for table in tables]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names))


def continue_keys(tables: Iterable[Table]) -> None:
    """Have new rows' keys follow the loaded ones."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
            cursor.execute(statement)


def skip_keys(table: Table, *, through: int) -> None:
    """Have new rows' keys be higher than `through`."""
    if not isinstance(table._meta.pk, models.AutoField):
        return
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [name])
            last = max(through, *(cursor.fetchone() or [0]))
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, last])
        else:
            cursor.execute(
                "SELECT setval(s, greatest(nextval(s) - 1, %s)) "
                "FROM pg_get_serial_sequence(%s, %s) AS s",
                [through, name, table._meta.pk.column],
            )


def recreate(migrations: Migrations, *, keep: str) -> None:
    """Drop every table but `keep`, and make the schema that these migrations made."""
    with connection.schema_editor() as editor:
        for name in set(connection.introspection.table_names()) - {keep}:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    executor = MigrationExecutor(connection)
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(
        None, [step for step in whole if (step[0].app_label, step[0].name) in migrations]
    )


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
