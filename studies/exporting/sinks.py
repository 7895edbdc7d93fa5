"""Where an export's files go, and the forms that its tables take."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import IO, Any

from analysis.spreadsheet import write_csv

ROWS_PER_GROUP = 1000


@dataclass(frozen=True)
class Column:
    kind: type  # str, int or float
    meaning: str
    unit: str = ""
    feature_set: str = ""  # with its version


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, Column]
    rows: Iterable[Sequence[Any]]


class HashingWriter(io.RawIOBase):
    def __init__(self, target: IO[bytes]) -> None:
        self.target, self.sha256 = target, hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.sha256.update(data)
        return self.target.write(data)


class Sink:
    """Writes one file at a time through `create`, and keeps each one's checksum."""

    def __init__(self, create: Callable[[str], IO[bytes]]) -> None:
        self.create, self.checksums = create, list[str]()

    @classmethod
    def into(cls, folder: Path) -> Sink:
        def create(name: str) -> IO[bytes]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            return (folder / name).open("xb")

        return cls(create)

    @contextmanager
    def file(self, name: str) -> Iterator[Any]:
        with self.create(name) as target:
            yield (hashing := HashingWriter(target))
        self.checksums.append(f"{hashing.sha256.hexdigest()}  {name}\n")

    def text(self, name: str, text: str) -> None:
        with self.file(name) as file:
            file.write(text.encode())

    def table(self, name: str, table: Table) -> None:
        """As CSV, TSV or Parquet, by the name's suffix."""
        with self.file(name) as file:
            if name.endswith(".parquet"):
                _write_parquet(file, table)
                return
            with io.TextIOWrapper(io.BufferedWriter(file), "utf-8", newline="") as text:
                write_csv(
                    text,
                    table.columns,
                    table.rows,
                    delimiter="\t" if name.endswith(".tsv") else ",",
                )


def _write_parquet(file: Any, table: Table) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    kinds = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    schema = pa.schema({name: kinds[column.kind] for name, column in table.columns.items()})
    with ParquetWriter(file, schema) as writer:
        for batch in batched(table.rows, ROWS_PER_GROUP, strict=False):
            columns = zip(table.columns.values(), zip(*batch, strict=True), strict=True)
            typed = [
                [None if v is None else column.kind(v) for v in values]
                for column, values in columns
            ]
            writer.write_table(pa.table(typed, schema=schema))
