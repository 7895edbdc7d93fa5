"""A paper's tables, filled in with the results of the runs that reproduce them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

from analysis.documents import Document
from analysis.evaluation.dataset import SEXES
from analysis.evaluation.papers.layout import Column, Paper, Row, Speech, Table
from analysis.evaluation.schema import UNDEFINED, Estimate, Finding, Result
from analysis.evaluation.significance.durations import landmarks_of
from analysis.evaluation.significance.schema import SignificanceResult
from analysis.tables.wording import counted

# What the name of a task of each kind looks like.
TASK_NAMES = {
    "read": r"read|rainbow|passage|sentence|harvard|story|text",
    "free": r"free|spontan|interview|picture|describ|conversation|monolog|question",
}
MOST_CHOICES = 5


class Figure(TypedDict):
    """One column of a row: what this study gave, and what the paper printed for each corpus."""

    title: str
    ours: Estimate | float | None
    published: dict[str, float | None]


class FilledRow(TypedDict):
    names: list[str]
    figures: list[Figure]
    details: dict[str, str]
    run: int | None
    reason: str  # why it has no figures of ours


class FilledTable(TypedDict):
    title: str
    headings: list[str]
    rows: list[FilledRow]
    note: str


class ReplicationResult(Document):
    noun = "replication"

    paper: str
    citation: str
    study: str
    headline: str
    findings: list[Finding]
    methods: list[str]
    tables: list[FilledTable]
    command: str


Outcome = tuple[int, Result] | str  # a run's number and result, or why there is none


def row_key(table: Table, row: Row) -> str:
    return f"{table.title.partition(':')[0]}, {', '.join(row.names[:2])}" + (
        f" ({table.corpora[0]})" if len(table.corpora) == 1 and table.corpora[0] else ""
    )


def recognised_tasks(tasks: Sequence[str]) -> dict[Speech, list[str]]:
    """Sort a study's tasks into read and free speech by their names."""
    free = [task for task in tasks if re.search(TASK_NAMES["free"], task, re.IGNORECASE)]
    read = [t for t in tasks if t not in free and re.search(TASK_NAMES["read"], t, re.IGNORECASE)]
    return {"read": read, "free": free}


def filled(table: Table, outcomes: Mapping[str, Outcome]) -> FilledTable:
    rows = [_filled_row(table, r, outcomes.get(row_key(table, r), "Not run.")) for r in table.rows]
    return {"title": table.title, "headings": [*table.headings], "rows": rows, "note": table.note}


def duration_tables(paper: Paper, test: Mapping[str, Any] | str) -> Iterator[FilledTable]:
    """Each interval that the paper lists, and our ten most significant, from a pooled test."""
    found: dict[tuple[str, str], Any] = {}
    if not isinstance(test, str):
        result = SignificanceResult.load(test)
        for row in result.rows_of(result.families[0], "pooled_p_overstates"):
            kind, start, end = landmarks_of(row["feature"])
            found[kind, f"{start} {end}"] = row
    ours = {"p by participant": "p", "q": "q", "q adjusted for sex and age": "adjusted_q"}
    for kind, (title, published) in zip(("bigram", "pair"), paper.durations.items(), strict=True):
        ranked = [name for of_kind, name in found if of_kind == kind]
        listed = [name for corpus in published.values() for name in corpus]
        rows: list[FilledRow] = []
        for name in dict.fromkeys([n for n in ranked if n in (*listed, *ranked[:10])] + listed):
            row = found.get((kind, name), {})
            pooled = Figure(
                title="Pooled p (overstates)",
                ours=row.get("pooled_p_overstates"),
                published={corpus: each.get(name) for corpus, each in published.items()},
            )
            honest = [Figure(title=t, ours=row.get(key), published={}) for t, key in ours.items()]
            reason = "" if row else test if isinstance(test, str) else "Too rare in this study."
            shown = name.replace(" ", " → ") if kind == "pair" else f"({name.replace(' ', ', ')})"
            rows.append(
                FilledRow(
                    names=[shown], figures=[pooled, *honest], details={}, run=None, reason=reason
                )
            )
        note = (
            "The paper's test counts every occurrence as another person, so it finds differences "
            "in noise. Rely on q, which counts each participant once and is corrected."
        )
        yield {"title": title, "headings": [kind.capitalize()], "rows": rows, "note": note}


def conclusions(outcomes: Mapping[str, Outcome]) -> tuple[str, list[tuple[str, str]]]:
    """The headline, and the code and message of each finding."""
    results = dict(each for each in outcomes.values() if not isinstance(each, str))
    missing = sum(isinstance(each, str) for each in outcomes.values())
    above = sum((result.metrics["auc"]["low"] or 0) > 0.5 for result in results.values())
    headline = (
        f"This study supports {len(outcomes) - missing} of the paper's {len(outcomes)} rows of "
        f"systems, from {counted(len(results), 'run')}. In {above} of those runs, the AUC's 95% "
        "interval lies above chance."
    )
    found = []
    if widest := max(results.values(), key=lambda r: r.counts["recordings"], default=None):
        shared = ("confounded", "small_sample")
        found += [(f["code"], f["message"]) for f in widest.findings if f["code"] in shared]
    if not above:
        found.append(("chance", "No run is clearly better than chance."))
    if missing:
        message = f"Rows without figures: {missing}. The report gives the reason for each."
        found.append(("unsupported", message))
    return headline, found


def _filled_row(table: Table, row: Row, outcome: Outcome) -> FilledRow:
    run, result = (None, None) if isinstance(outcome, str) else outcome
    printed = dict(zip(table.corpora, row.published, strict=True))
    figures = [
        Figure(
            title=column.title,
            ours=_estimate(result, column) if result else None,
            published={c: each[place] for c, each in printed.items() if place < len(each)},
        )
        for place, column in enumerate((*table.columns, *table.further))
    ]
    details = _details(table, result) if result else {}
    reason = outcome if isinstance(outcome, str) else ""
    return {
        "names": [*row.names],
        "figures": figures,
        "details": details,
        "run": run,
        "reason": reason,
    }


def _estimate(result: Result, column: Column) -> Estimate:
    metrics = result.optimism.get(column.optimism, {}) if column.optimism else result.metrics
    if column.sex:
        sexes = next((c["overall"] for c in result.population if c["name"] == "Sex"), None)
        if not (sexes and sexes["counts"].get(SEXES[column.sex]) == result.counts["participants"]):
            groups = {(g["by"], g["level"]): g["metrics"] for g in result.subgroups}
            metrics = groups.get(("sex", column.sex), {})
    return metrics.get(column.metric, UNDEFINED)


def _details(table: Table, result: Result) -> dict[str, str]:
    details = {}
    if table.choice:
        chosen = next((c["folds"] for c in result.choices if c["choice"] == table.choice), [])
        folds = result.counts["folds"]
        size = round(sum(count for _, count in chosen) / folds)  # how many each fold chose
        names = ", ".join(name for name, _ in chosen[:size])
        details["Most often chosen"] = names if size <= MOST_CHOICES else "all"
    if table.shows_confusion and result.confusion:
        rows = (" ".join(f"{count:g}" for count in row) for row in result.confusion)
        details["Confusion matrix"] = f"[{'; '.join(rows)}]"
    return details
