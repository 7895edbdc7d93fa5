"""A change analysis's report and folder, drawn from its stored result alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from analysis.evaluation.change import reliability
from analysis.evaluation.change.schema import (
    BETWEEN,
    GROUP_BY_TIME,
    RESPONSE_BY_TIME,
    TIME,
    WITHIN,
    ChangeResult,
    Grouping,
    Line,
)
from analysis.evaluation.change.sentences import estimate, per
from analysis.evaluation.report import files, measures, plots
from analysis.evaluation.report.measures import Q_NOTE, feature_table
from analysis.evaluation.report.page import Block, Figure, Sections, Verdict
from analysis.evaluation.wording import listed

FILES = {
    "report.html": "text/html",
    "change.csv": "text/csv",
    "reliability.csv": "text/csv",
    "result.json": "application/json",
}
COLUMNS = ["feature", "effect", "estimate", "low", "high", "p", "q", "n"]


def content(name: str, stored: Mapping[str, Any], notice: str = "") -> bytes:
    """One of `FILES`. A `notice` stands at the top of the report."""
    result = ChangeResult.load(stored)
    if name == "report.html":
        return measures.html("Change", result, sections(stored), notice)
    if name == "result.json":
        return files.as_json(result.dump())
    if name == "reliability.csv":
        return measures.csv(reliability.COLUMNS, result.reliability)
    rows = [row for row in result.effects if row["effect"] != RESPONSE_BY_TIME]
    return measures.csv(COLUMNS + ["group"] * (len(result.groups["sizes"]) > 2), rows)


def write(folder: Path, stored: Mapping[str, Any]) -> None:
    files.write(folder, {name: content(name, stored) for name in FILES})


def sections(stored: Mapping[str, Any]) -> Sections:
    result = ChangeResult.load(stored)
    courses = f"Trajectories by {result.by}" if result.by else "Trajectories"
    return {
        "What was found": [Verdict(result.headline, result.findings)],
        courses: [*_trajectories(result, result.groups), *_effects(result, GROUP_BY_TIME)],
        "Change against change": [*_scatters(result), *_effects(result, WITHIN, drawn=True)],
        "Responders against the rest": _responders(result),
        "Between people": _effects(result, BETWEEN),
        "Over time, at the same score": _effects(result, TIME),
        "Reliability": _reliability(result),
        **measures.closing_sections(result, methods(result)),
    }


def methods(result: ChangeResult) -> str:
    """A paragraph to paste into a paper."""
    counts, outcome, unit = result.counts, result.outcome, result.time_unit
    terms = [
        f"the participant's mean {outcome}",
        "the deviation from that mean",
        f"time in {unit}s",
    ]
    compared = [result.by] * bool(result.by) + ["response"] * bool(result.responders)
    groups = (
        f" Groups ({listed(compared)}) were compared by their interaction with time, in a model "
        "without the score."
    )
    return (
        f"{measures.opening(result)} They came from {counts['visits']} visits of "
        f"{counts['participants']} participants. Each feature's mean over a visit's tasks was "
        "fitted by a linear mixed model (REML) with a random intercept for each participant, and "
        f"fixed effects of {listed(terms + result.covariates)}. Each visit could depart from the "
        f"straight line in time.{groups * bool(compared)} {measures.ROBUST} The false discovery "
        "rate was held at 5% over the features of each effect (Benjamini-Hochberg). Reliability "
        f"was ICC(1,1), over each participant's longest run of visits at which {outcome} stayed "
        f"within {result.tolerance:g} points."
    )


def _effects(result: ChangeResult, effect: str, *, drawn: bool = False) -> list[Block]:
    if not (rows := result.tested(effect)):
        return []
    unit, title = per(result, effect), f"Effects: {effect.replace('_', ' ')}"
    columns = {"feature": "Feature", "unit": "Unit", "size": f"Effect {unit}"}
    if rows[0]["group"]:
        reference = result.reference(effect)
        columns |= {"size": f"Extra change {unit}", "group": f"Group (against {reference})"}
    columns |= {"p": "p", "q": "q", "n": "People"}
    table = feature_table(
        result, title, columns, [{**r, "size": estimate(r)} for r in rows], Q_NOTE
    )
    best = [(row["feature"], estimate(row), result.spreads[row["feature"]]) for row in rows]
    return [measures.forest(best, unit), table] if drawn else [table]


def _trajectories(result: ChangeResult, grouping: Grouping) -> list[Block]:
    def plot(lines: Mapping[str, Line], y: str) -> plots.Plot:
        start = int(result.time_unit == "visit")
        traces = [
            plots.points(lines[group]["means"], "y") | {
                "x": [time + start for time in lines[group]["times"]],
                "name": plots.label(f"{group} ({size})"),
                "mode": "lines+markers",
                "line": {"color": colour},
            }
            for (group, size), colour in zip(grouping["sizes"].items(), plots.COLOURS, strict=False)
            if group in lines
        ]  # fmt: skip
        x = plots.axis(result.time_unit.capitalize(), zeroline=False)
        return plots.plot(traces, x, plots.axis(y), height=300)

    note = "Observed means with 95% intervals."
    chosen = f"Change since the start. {note} The features with the smallest p are drawn."
    figures: list[Block] = [Figure(result.outcome, plot(grouping["score"], result.outcome), note)]
    for name, lines in grouping["features"].items():
        y = measures.with_unit(result, name, "Change")
        figures.append(Figure(name, plot(lines, y), measures.caption(result, name, chosen)))
    return figures


def _scatters(result: ChangeResult) -> list[Block]:
    note = "Each point is a participant's last visit minus their first, before adjustment."
    figures: list[Block] = []
    for name, points in result.changes.items():
        trace = {"x": points["score"], "y": points["feature"], "mode": "markers", "opacity": 0.7}
        x = plots.axis(f"Change in {result.outcome}")
        y = plots.axis(measures.with_unit(result, name, "Change"))
        plot = plots.plot([trace], x, y, height=300)
        figures.append(Figure(name, plot, measures.caption(result, name, note)))
    return figures


def _responders(result: ChangeResult) -> list[Block]:
    rule = f"A responder's last {result.outcome} is half of their first, or less."
    if not result.responders:
        return [f"{rule} There are too few of them, or of the rest, to compare."]
    return [rule, *_trajectories(result, result.responders), *_effects(result, RESPONSE_BY_TIME)]


def _reliability(result: ChangeResult) -> list[Block]:
    titles = {
        reliability.RETEST: f"Visits at which {result.outcome} stayed within {result.tolerance:g}",
        reliability.TAKES: "Repeated takes of one visit",
    }
    columns = {"feature": "Feature", "task": "Task", "size": "ICC"}
    columns |= {"sdc": "Smallest detectable change", "unit": "Unit", "n": "People"}
    note = "One person's change must exceed the smallest detectable change to be more than noise."
    blocks: list[Block] = []
    for kind, title in titles.items():
        rows = [r for r in result.reliability if r["kind"] == kind and r["icc"] is not None]
        cells = [{**row, "size": measures.estimate(row, "icc")} for row in rows]
        few = f"{title}: too few participants have them."
        blocks.append(feature_table(result, title, columns, cells, note) if rows else few)
    return blocks
