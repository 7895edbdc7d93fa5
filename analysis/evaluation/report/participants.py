"""The participant flow, Table 1, and the table that compares two studies."""

from collections.abc import Iterator, Sequence

from analysis.evaluation.report.page import Block, Table
from analysis.evaluation.schema import Performance, Summary, Validation

NOTE = "Numbers are given as mean (SD), and categories as count (share of those known)."


def blocks(result: Performance) -> list[Block]:
    found: list[Block] = []
    counts = result.counts
    if result.flow:
        rows = [[s["step"], s["participants"], s["visits"], s["recordings"]] for s in result.flow]
        rows.append(["Analysed", counts["participants"], counts["visits"], counts["recordings"]])
        rows.append(["Tested on", counts["held_out"]["participants"], None, None])
        columns = ["Step", "Participants", "Visits", "Recordings"]
        found.append(Table("Participant flow", columns, rows, "What remains after each step."))
    if result.population:
        cells = [
            line
            for row in result.population
            for line in _lines(row["name"], [row["overall"], *row["by_class"]], row["unit"])
        ]
        columns = ["Characteristic", "Of", "Everyone", *result.classes]
        note = f"{NOTE} A participant is described by their earliest visit in each column."
        found.append(Table("Table 1: participants and recordings", columns, cells, note))
    return found


def differences(result: Performance, validation: Validation) -> list[Block]:
    label = result.criteria.label
    rows = [["Label rule", "yes" * (label != validation["label"]), validation["label"], label]]
    if not any(row["name"] == "Task" for row in validation["differences"]):
        here = [n for r in result.population if r["name"] == "Task" for n in r["overall"]["counts"]]
        there = list(filter(None, validation["tasks"]))
        tasks = (", ".join(each) or "not named" for each in (there, here))
        rows.append(["Tasks", "yes" * (set(here) != set(there)), *tasks])
    for row in validation["differences"]:
        rows += _lines(row["name"], [row["development"], row["validation"]], "yes" * row["large"])
    columns = ["Characteristic", "Differs markedly", validation["study"], result.study or "Here"]
    note = (
        f"{NOTE} A marked difference is half a standard deviation, or a quarter of the people or "
        "recordings. What either study does not record is not shown."
    )
    return [Table("Populations, tasks and recording conditions", columns, rows, note)]


def _lines(name: str, groups: Sequence[Summary], remark: str) -> Iterator[list[str]]:
    levels = dict.fromkeys(level for group in groups for level in group["counts"])
    if not levels:
        yield [name, remark, *map(_mean, groups)]
    for level in levels:
        yield [f"{name}: {level}", remark, *(_share(group, level) for group in groups)]
    if any(group["missing"] for group in groups):
        yield [f"{name}: not known", remark, *(str(group["missing"]) for group in groups)]


def _mean(group: Summary) -> str:
    if group["mean"] is None or group["sd"] is None:
        return ""
    digits = 1 if max(abs(group["mean"]), group["sd"]) >= 3 else 2
    return f"{group['mean']:.{digits}f} ({group['sd']:.{digits}f})"


def _share(group: Summary, level: str) -> str:
    count = group["counts"].get(level, 0)
    return f"{count} ({count / group['n']:.0%})" if group["n"] else ""
