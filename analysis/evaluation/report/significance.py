"""A significance test's report and folder, drawn from its result alone."""

import io
import json
from pathlib import Path

from analysis.evaluation.findings import Result
from analysis.evaluation.report import page, plots
from analysis.evaluation.report.experiment import exclusion_blocks
from analysis.evaluation.report.page import Block, Code, Figure, Sections, Table, Verdict
from analysis.evaluation.significance.sentences import EVERYONE, Row, effect, rows_of
from analysis.evaluation.significance.sets import DURATIONS
from analysis.spreadsheet import write_csv

FILES = {
    "report.html": "text/html",
    "significance.csv": "text/csv",
    "result.json": "application/json",
}
MOST_EFFECTS = 15
MOST_SUBGROUP_ROWS = 500


def content(name: str, result: Result) -> bytes:
    text = io.StringIO()
    if name == "report.html":
        title = " in ".join(filter(None, (f"Significance of {result['set']}", result["study"])))
        text.write(page.document(title, sections(result)))
    elif name == "result.json":
        json.dump(result, text, indent=1, allow_nan=False)
    else:
        write_csv(text, result["columns"], (list(row.values()) for row in result["rows"]))
    return text.getvalue().encode()


def write(folder: Path, result: Result) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (folder / name).write_bytes(content(name, result))


def sections(result: Result) -> Sections:
    overall = [family for family in result["families"] if family["group"] == EVERYONE]
    return {
        "What was found": [Verdict(result["headline"], result["findings"])],
        **{f"Testing for {each['question']}": _overall(result, each) for each in overall},
        "By task and by sex": _subgroups(result),
        "What could not be tested": _untestable(result),
        "Who was left out": exclusion_blocks(result["exclusions"]),
        "Methods": [methods(result)],
        "To run it again": [Code(result["command"])] if result["command"] else [],
    }


def methods(result: Result) -> str:
    """A paragraph to paste into a paper."""
    counts, main = result["counts"], result["families"][0]
    summary = "the mean of their recordings of a task"
    if result["set"] == DURATIONS:
        summary = "the median of their recordings' median durations in a task"
    if main["percentiles"]:
        summary += ", as a percentile within that task and averaged over tasks"
    tests = " ".join(
        " ".join([
            f"We tested for {each['question']} in {each['participants']} participants (two-sided "
            f"{each['test']} test; effects are {each['measure']} with 95% intervals).",
            *each["notes"],
        ])
        for each in result["families"]
        if each["group"] == EVERYONE
    )  # fmt: skip
    return (
        f"We analysed {counts['features']} features ({result['set']}) of {counts['recordings']} "
        f"recordings with Pataka {result['versions']['pataka']}. A participant's value was "
        f"{summary}. {tests} The false discovery rate was held at 5% over the features of each "
        "test and group (Benjamini-Hochberg)."
    )


def _overall(result: Result, family: Row) -> list[Block]:
    if not (rows := rows_of(result, family)):
        return []
    classes, measure = family["classes"], family["measure"]
    measure = measure[0].upper() + measure[1:]
    columns = {"feature": "Feature", "n": "People", "effect": measure, "p": "p", "q": "q"}
    note = "q is p corrected for the number of features. Below 0.05, a feature survives."
    if "pooled_p_overstates" in result["columns"] and classes:
        columns["pooled_p_overstates"] = "Pooled p (overstates)"
    if len(classes) == 2:
        kind = "Median percentile" if family["percentiles"] else "Median"
        columns |= {f"median_{k}": f"{kind}, {name}" for k, name in enumerate(classes)}
        note += f" A positive effect means higher values with {classes[1]}."
    strongest = {row["feature"]: effect(row) for row in rows[:MOST_EFFECTS]}
    chosen = "Being the best of many, these look larger than they are. Intervals are uncorrected."
    return [
        Figure("Effects with the smallest p", plots.forest(strongest, measure, 0), chosen),
        _table(f"{family['test']} tests", columns, rows, note),
        *(_distribution(family, row) for row in rows if row["feature"] in family["distributions"]),
    ]


def _table(title: str, columns: dict[str, str], rows: list[Row], note: str = "") -> Table:
    cells = [[effect(row) if key == "effect" else row[key] for key in columns] for row in rows]
    return Table(title, list(columns.values()), cells, note)


def _distribution(family: Row, row: Row) -> Figure:
    points = family["distributions"][row["feature"]]
    y = plots.axis("Percentile within task" if family["percentiles"] else "Participant's value")
    if family["classes"]:
        x = plots.axis(type="category")
        pairs = list(zip(points["values"], points["labels"], strict=True))
        traces = [
            {
                "type": "box", "name": plots.label(name), "boxpoints": "all", "pointpos": 0,
                "jitter": 0.5, "marker": {"size": 5, "opacity": 0.6},
                "y": [value for value, label in pairs if label == k],
            }
            for k, name in enumerate(family["classes"])
        ]  # fmt: skip
    else:
        x = plots.axis("Score")
        traces = [{"x": points["labels"], "y": points["values"], "mode": "markers", "opacity": 0.7}]
    plot = plots.plot(traces, x, y, showlegend=False, height=260)
    return Figure(row["feature"], plot, f"Each point is a participant. q = {row['q']:.2g}.")


def _subgroups(result: Result) -> list[Block]:
    families = [
        family | {"notes": " ".join(family["notes"])}
        for family in result["families"]
        if family["group"] != EVERYONE
    ]
    if not families:
        return ["No task or sex both differs from the whole cohort and has enough participants."]
    counts = {"group": "Group", "test": "Test", "participants": "People"}
    counts |= {"tested": "Features tested", "survived": "Survived", "notes": "Notes"}
    columns = {"feature": "Feature", "group": "Group", "test": "Test", "n": "People"}
    columns |= {"effect": "Effect", "p": "p", "q": "q"}
    rows = [row for row in result["rows"] if row["group"] != EVERYONE and row["p"] is not None]
    shown = sorted(rows, key=lambda row: (row["q"], row["p"]))[:MOST_SUBGROUP_ROWS]
    note = f"{len(shown)} of {len(rows)} tests, by q. All are in significance.csv."
    return [
        _table("Groups", counts, families, "Groups with too few participants are not tested."),
        _table("Tests within groups", columns, shown, note),
    ]


def _untestable(result: Result) -> list[Block]:
    rows = [row for row in result["rows"] if row["group"] == EVERYONE and row["untestable"]]
    columns = {"feature": "Feature", "test": "Test", "n": "People with it", "untestable": "Reason"}
    return [_table("Untestable features", columns, rows)] if rows else []
