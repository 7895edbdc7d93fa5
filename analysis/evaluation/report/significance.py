"""A significance test's report and folder, drawn from its stored result alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from analysis.evaluation.report import files, measures, plots
from analysis.evaluation.report.added_value import background_blocks
from analysis.evaluation.report.measures import Q_NOTE, estimate, feature_table
from analysis.evaluation.report.page import Block, Figure, Sections, Table, Verdict
from analysis.evaluation.significance.durations import landmarks_of
from analysis.evaluation.significance.schema import EVERYONE, Adjustment, Family, SignificanceResult
from analysis.evaluation.significance.sentences import adjusted_effect, adjusted_for
from analysis.evaluation.significance.sets import DURATIONS

FILES = {
    "report.html": "text/html",
    "significance.csv": "text/csv",
    "result.json": "application/json",
}
POOLED = "pooled_p_overstates"
MOST_SUBGROUP_ROWS = 500
PAPER_BIGRAMS = 10


def content(name: str, stored: Mapping[str, Any], notice: str = "") -> bytes:
    """One of `FILES`. A `notice` stands at the top of the report."""
    result = SignificanceResult.load(stored)
    if name == "report.html":
        return measures.html("Significance", result, sections(stored), notice)
    if name == "result.json":
        return files.as_json(result.dump())
    return measures.csv(result.columns, result.rows)


def write(folder: Path, stored: Mapping[str, Any]) -> None:
    files.write(folder, {name: content(name, stored) for name in FILES})


def sections(stored: Mapping[str, Any]) -> Sections:
    result = SignificanceResult.load(stored)
    overall = [family for family in result.families if family["group"] == EVERYONE]
    return {
        "What was found": [Verdict(result.headline, result.findings)],
        "The background": background_blocks(result.background),
        **{f"Testing for {each['question']}": _overall(result, each) for each in overall},
        "As in Huang et al. (2019)": [*paper_tables(stored)],
        "By task and by sex": _subgroups(result),
        "What could not be tested": _untestable(result),
        **measures.closing_sections(result, methods(result)),
    }


def methods(result: SignificanceResult) -> str:
    """A paragraph to paste into a paper."""
    overall = [family for family in result.families if family["group"] == EVERYONE]
    summary = "the mean of their recordings of a task"
    if result.set == DURATIONS:
        summary = "the median of their recordings' median durations in a task"
    if overall[0]["percentiles"]:
        summary += ", as a percentile within that task and averaged over tasks"
    sentences = [measures.opening(result)]
    if models := [_regression(each, model) for each in overall if (model := each["adjustment"])]:
        sentences += [*models, measures.ROBUST]
    sentences.append(f"In the rank tests, a participant's value was {summary}.")
    for each in overall:
        sentences.append(
            f"We tested for {each['question']} in {each['participants']} participants (two-sided "
            f"{each['test']} test; effects are {each['measure']} with 95% intervals)."
        )
        sentences += each["notes"]
    return (
        f"{' '.join(sentences)} The false discovery rate was held at 5% over the features of each "
        "test and group (Benjamini-Hochberg)."
    )


def paper_tables(stored: Mapping[str, Any]) -> list[Table]:
    """Tables 4 and 5 of Huang et al. (2019), from a pooled test of durations, or else none."""
    result = SignificanceResult.load(stored)
    cells: dict[str, list[list[Any]]] = {"bigram": [], "pair": []}
    for row in result.rows_of(result.families[0], POOLED):
        interval, start, end = landmarks_of(row["feature"])
        name = f"({start}, {end})" if interval == "bigram" else f"{start} → {end}"
        cells[interval].append([name, *map(row.get, (POOLED, "p", "q", "adjusted_q"))])
    columns = ["Pooled p, as published (overstates)", "p by participant", "q", "Adjusted q"]
    passed = sum(row[1] < 0.05 for row in cells["bigram"])
    note = f"{passed} of {len(cells['bigram'])} bigrams have a pooled p below 0.05."
    tables = [
        Table("Table 4: bigrams", ["Bigram", *columns], cells["bigram"][:PAPER_BIGRAMS], note),
        Table("Table 5: onset-offset pairs", ["Pair", *columns], cells["pair"]),
    ]
    return [table for table in tables if table.rows]


def _regression(family: Family, model: Adjustment) -> str:
    kind = f"a linear regression of {model['participants']} participants"
    if model["visits"] > model["participants"]:
        kind = (
            f"a linear mixed model (REML) of all {model['visits']} visits of "
            f"{model['participants']} participants, with a random intercept for each"
        )
    if model["within"]:
        kind += " and their mean label as a covariate"
    return (
        f"For {family['question']}, each feature's mean over a visit's tasks was fitted by {kind}, "
        f"{adjusted_for(model['covariates'])}."
    )


def _overall(result: SignificanceResult, family: Family) -> list[Block]:
    distributions = [_distribution(result, family, name) for name in family["distributions"]]
    return [*_adjusted(result, family), *_rank_tests(result, family), *distributions]


def _adjusted(result: SignificanceResult, family: Family) -> list[Block]:
    model, rows = family["adjustment"], result.rows_of(family, "adjusted_p")
    if not (model and rows):
        return []
    spreads = model["spreads"]
    drawn = [(r["feature"], adjusted_effect(r), spreads.get(r["feature"], 0)) for r in rows]
    columns = {"feature": "Feature", "unit": "Unit", "effect": f"Effect {model['per']}"}
    columns |= {"adjusted_p": "p", "adjusted_q": "q"}
    cells = [{**row, "effect": adjusted_effect(row)} for row in rows]
    title = f"Regressions, {adjusted_for(model['covariates'])}"
    note = f"The conclusion rests on these. {Q_NOTE}"
    return [
        measures.forest(drawn, model["per"]),
        feature_table(result, title, columns, cells, note),
    ]


def _rank_tests(result: SignificanceResult, family: Family) -> list[Block]:
    if not (rows := result.rows_of(family)):
        return []
    classes, measure, note = family["classes"], family["measure"], Q_NOTE
    columns = {"feature": "Feature", "n": "People", "effect": measure[0].upper() + measure[1:]}
    columns |= {"p": "p", "q": "q"}
    if POOLED in result.columns and classes:
        columns[POOLED] = "Pooled p (overstates)"
    if len(classes) == 2:
        kind = "Median percentile" if family["percentiles"] else "Median"
        columns |= {f"median_{k}": f"{kind}, {name}" for k, name in enumerate(classes)}
        note += f" A positive effect means higher values with {classes[1]}."
    cells = [{**row, "effect": estimate(row, "effect")} for row in rows]
    return [feature_table(result, f"{family['test']} tests, unadjusted", columns, cells, note)]


def _distribution(result: SignificanceResult, family: Family, feature: str) -> Figure:
    points, value = family["distributions"][feature], measures.with_unit(result, feature, "Value")
    y = plots.axis("Percentile within task" if family["percentiles"] else value)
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
    note = measures.caption(result, feature, "Each point is a participant, before adjustment.")
    return Figure(feature, plots.plot(traces, x, y, showlegend=False, height=260), note)


def _subgroups(result: SignificanceResult) -> list[Block]:
    families = [family for family in result.families if family["group"] != EVERYONE]
    if not families:
        return ["No task or sex both differs from the whole cohort and has enough participants."]
    counts = [
        [each["group"], each["test"], each["participants"], *_tally(each)] for each in families
    ]
    headings = ["Group", "Test", "People", "Features tested", "Significant", "Notes"]
    columns = {"feature": "Feature", "group": "Group", "test": "Test", "n": "People"}
    columns |= {"effect": "Rank effect", "p": "p", "q": "q"}
    rows: list[dict[str, Any]] = [
        {**row, "effect": estimate(row, "effect")}
        for each in families
        for row in result.rows_of(each)
    ]
    if "adjusted_q" in result.columns:
        columns |= {"adjusted": "Adjusted effect", "unit": "Unit", "adjusted_q": "Adjusted q"}
        rows = [row | {"adjusted": estimate(row, "adjusted_effect", "adjusted_")} for row in rows]
    rows.sort(key=lambda row: (row.get("adjusted_q") or 1, row["q"], row["p"]))
    shown = rows[:MOST_SUBGROUP_ROWS]
    note = f"{len(shown)} of {len(rows)} tests, by q. All are in significance.csv."
    return [
        Table("Groups", headings, counts, "Groups with too few participants are not tested."),
        feature_table(result, "Tests within groups", columns, shown, note),
    ]


def _tally(family: Family) -> tuple[int, int, str]:
    model, notes = family["adjustment"], family["notes"]
    if model and model["inseparable_from"]:
        notes = [f"Confounded with {', '.join(model['inseparable_from'])}.", *notes]
    return (model or family)["tested"], (model or family)["survived"], " ".join(notes)


def _untestable(result: SignificanceResult) -> list[Block]:
    rows = [row for row in result.rows if row["group"] == EVERYONE and row["untestable"]]
    columns = {"feature": "Feature", "test": "Test", "n": "People with it", "untestable": "Reason"}
    return [feature_table(result, "Untestable features", columns, rows)] if rows else []
