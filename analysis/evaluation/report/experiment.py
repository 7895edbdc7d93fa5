"""An experiment's report, drawn from its result alone."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.evaluation.findings import aim
from analysis.evaluation.report import added_value, participants, performance, plots
from analysis.evaluation.report.page import Block, Code, Figure, Sections, Table, Verdict
from analysis.evaluation.schema import Exclusion, Performance, Result
from analysis.evaluation.wording import METRIC_NAMES
from analysis.tables.wording import counted

WIDENED = ", widened by half to allow for shared training sets"


def title(stored: Mapping[str, Any]) -> str:
    return " on ".join(filter(None, (stored["system"], stored["study"])))


def sections(stored: Mapping[str, Any]) -> Sections:
    """The report of a stored result."""
    result = Result.load(stored)
    validation = result.validation
    return {
        "What was found": [Verdict(result.headline, result.findings)],
        "Performance": performance.against_baselines(result, validation),
        "What speech adds": added_value.blocks(result),
        "Errors": performance.errors(result, result.scatter),
        "Subgroups": performance.subgroups(result),
        "How the studies differ": participants.differences(result, validation)
        if validation
        else [],
        "Recording length": _lengths(result),
        "Features and settings": _drivers(result),
        "Participants": participants.blocks(result),
        "Who was left out": exclusion_blocks(result.exclusions),
        "Methods": [methods(result, frozen=bool(validation))],
        "To run it again": _rerun(result),
    }


def methods(result: Performance, *, frozen: bool = False) -> str:
    """A paragraph to paste into a paper. A `frozen` model was trained elsewhere."""
    counts, settings, criteria = result.counts, result.settings, result.criteria
    options = ", ".join(f"{name}={value}" for name, value in settings.get("options", {}).items())
    tried = counted(counts["configurations_per_fold"], "configuration")
    sentences = [
        f"We analysed {counted(counts['recordings'], 'recording')} from "
        f"{counted(counts['visits'], 'visit')} of {counted(counts['participants'], 'participant')} "
        f"with Pataka {result.versions['pataka']}, to {aim(result)}.",
        criteria.where and f"Only recordings that met these conditions were used: {criteria}.",
        settings.get("from_first_visit")
        and "Each feature was the change from the same task at the participant's first visit.",
        result.method,
        options and f"The system's options were {options}.",
        "The model, its threshold and its calibration were frozen, and all participants were test "
        "cases. The baselines, alone and with speech, were cross-validated within this study."
        if frozen
        else f"Performance was estimated by {result.split}, with no participant on both sides of "
        "a split. Scaling, selection, tuning and the threshold used training participants only, "
        f"through three inner folds (about {tried} per outer fold).",
        "Each participant had equal weight. The 95% intervals are from a bootstrap over "
        f"participants{WIDENED * (counts['folds'] > 1)}.",
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def exclusion_blocks(exclusions: Sequence[Exclusion]) -> list[Block]:
    if not exclusions:
        return ["No recording in the cohort was left out."]
    reasons = Counter(row["reason"] for row in exclusions)
    rows = [[r["participant"], r["visit"], r["recording"], r["reason"]] for r in exclusions]
    return [
        Table("Reasons", ["Reason", "Recordings"], reasons.most_common()),
        Table("Exclusions", ["Participant", "Visit", "Recording", "Reason"], rows),
    ]


def _lengths(result: Result) -> list[Block]:
    if not result.lengths:
        return []
    points = {f"{seconds} s": m for seconds, m in result.lengths.items()} | {"full": result.metrics}
    x = plots.axis("Length used of each held-out recording", type="category")
    return [
        Figure(
            f"{METRIC_NAMES[key]} against length",
            plots.line(
                list(points), [m[key] for m in points.values()], x, plots.axis(METRIC_NAMES[key])
            ),
        )
        for key in list(result.metrics)[:2]
    ]


def _drivers(result: Result) -> list[Block]:
    blocks: list[Block] = []
    if result.drivers:
        weights = {f"{d['feature']} ({d['folds']:.0%})": d["weight"] for d in result.drivers}
        towards = result.classes[-1] if result.classes else f"a higher {result.target}"
        note = "In brackets, the share of folds that had the feature among their 30 strongest."
        bars = plots.bars(weights, f"Mean weight towards {towards}")
        blocks.append(Figure("Features with the largest weights", bars, note))
    if defined := [
        [d["feature"], d["unit"], d["definition"]] for d in result.drivers if "unit" in d
    ]:
        blocks.append(Table("What they measure", ["Feature", "Unit", "Definition"], defined))
    if result.choices:
        rows = [
            [row["choice"], ", ".join(f"{value} ({count})" for value, count in row["folds"])]
            for row in result.choices
        ]
        heading = f"Chosen (in how many of {counted(result.counts['folds'], 'fold')})"
        blocks.append(Table("Choices made inside the folds", ["Choice", heading], rows))
    return blocks


def _rerun(result: Result) -> list[Block]:
    record = {"settings": result.settings, "seed": result.seed, "versions": result.versions}
    texts = (result.command, json.dumps(record, indent=2, ensure_ascii=False))
    return [Code(text) for text in texts if text]
