"""A replication's report and its files."""

from collections.abc import Iterator, Mapping
from typing import Any

from analysis.evaluation.replication import FilledRow, FilledTable, ReplicationResult
from analysis.evaluation.report import files, page
from analysis.evaluation.report.page import Code, Sections, Table, Verdict

FILES = {"report.html": "text/html", "tables.csv": "text/csv", "result.json": "application/json"}
CSV_COLUMNS = "table row figure value low high corpus published run reason"


def sections(stored: Mapping[str, Any]) -> Sections:
    result = ReplicationResult.load(stored)
    reasons = [
        [table["title"], ", ".join(row["names"][:2]), row["reason"]]
        for table in result.tables
        for row in table["rows"]
        if row["reason"]
    ]
    unsupported = Table("Rows that this study does not support", ["Table", "Row", "Why"], reasons)
    return {
        "What was found": [Verdict(result.headline, result.findings)],
        "The paper's tables": [f"After {result.citation}.", *map(_table, result.tables)],
        "Rows without figures": [unsupported] if reasons else [],
        "Methods": [*result.methods],
        "To run it again": [Code(result.command)],
    }


def content(name: str, stored: Mapping[str, Any], notice: str = "") -> bytes:
    """One of the `FILES`. A `notice` stands at the top of the report."""
    result = ReplicationResult.load(stored)
    if name == "report.html":
        return page.document(f"{result.paper} on {result.study}", sections(stored), notice).encode()
    if name == "result.json":
        return files.as_json(stored)
    return files.as_csv(CSV_COLUMNS.split(), _lines(result))


def _table(table: FilledTable) -> Table:
    cells = [_cells(row) for row in table["rows"]]
    columns = list(dict.fromkeys(column for row in cells for column in row))
    columns.sort(key=lambda column: column == "Run")
    rows = [
        [*row["names"], *map(own.get, columns)]
        for row, own in zip(table["rows"], cells, strict=True)
    ]
    return Table(table["title"], [*table["headings"], *columns], rows, table["note"])


def _cells(row: FilledRow) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for figure in row["figures"]:
        cells[figure["title"]] = figure["ours"]
        for corpus, value in figure["published"].items():
            where = f" for {corpus}" * (len(figure["published"]) > 1)
            cells[f"{figure['title']}, published{where}"] = value
    return cells | row["details"] | ({"Run": row["run"]} if row["run"] else {})


def _lines(result: ReplicationResult) -> Iterator[list[Any]]:
    for table in result.tables:
        for row in table["rows"]:
            for figure in row["figures"]:
                ours = figure["ours"]
                numbers = [*ours.values()] if isinstance(ours, dict) else [ours, None, None]
                names = [table["title"], ", ".join(row["names"][:2]), figure["title"]]
                for published in figure["published"].items() or [("", None)]:
                    yield [*names, *numbers, *published, row["run"], row["reason"]]
