"""An experiment's report, drawn from its result alone."""

import json
from collections import Counter
from typing import Any

from analysis.evaluation.findings import Result, aim
from analysis.evaluation.report import plots
from analysis.evaluation.report.page import Block, Code, Figure, Sections, Table, Verdict

METRIC_NAMES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1_positive": "F1, positive",
    "f1_negative": "F1, negative",
    "f1_mean": "Mean F1",
    "accuracy": "Accuracy",
    "eer": "EER",
    "mae": "MAE",
    "rmse": "RMSE",
    "concordance": "Concordance",
}


def title(result: Result) -> str:
    return " on ".join(filter(None, (result["system"], result["study"])))


def sections(result: Result) -> Sections:
    return {
        "What was found": [Verdict(result["headline"], result["findings"])],
        "Performance": _performance(result),
        "Errors": _errors(result),
        "Subgroups": _subgroups(result),
        "Recording length": _lengths(result),
        "What drove it": _drivers(result),
        "Who was left out": exclusion_blocks(result["exclusions"]),
        "Methods": [methods(result)],
        "To run it again": _rerun(result),
    }


def methods(result: Result) -> str:
    """A paragraph to paste into a paper."""
    counts = result["counts"]
    widened = ", widened by half to allow for shared training sets" if counts["folds"] > 1 else ""
    return (
        f"We analysed {counts['recordings']} recordings from {counts['visits']} visits of "
        f"{counts['participants']} participants with Pataka {result['versions']['pataka']}, to "
        f"{aim(result)}. {result['method']} Performance was estimated by {result['split']}, with "
        "no participant on both sides of a split. Scaling, selection, tuning and the threshold "
        "used training participants only, through three inner folds (about "
        f"{counts['configurations_per_fold']} configurations per outer fold). Each participant had "
        f"equal weight. The 95% intervals are from a bootstrap over participants{widened}."
    )


def metric_table(name: str, rows: dict[str, dict[str, Any]], note: str = "") -> Table:
    shown = [key for key in METRIC_NAMES if key in next(iter(rows.values()))]
    cells = [[system, *(metrics[key] for key in shown)] for system, metrics in rows.items()]
    return Table(name, ["System", *(METRIC_NAMES[key] for key in shown)], cells, note)


def gains_table(name: str, comparisons: list[dict[str, Any]], lead: str) -> Table:
    rows = [[row["against"].replace("_", " "), row["gain"], row["p"]] for row in comparisons]
    gain = "AUC gained" if lead == "auc" else "MAE saved"
    note = "Paired, on the visits that both scored. The p-values have Holm's correction."
    return Table(name, ["Against", gain, "p"], rows, note)


def _performance(result: Result) -> list[Block]:
    lead = result["lead"]
    rows = {result["system"]: result["metrics"]}
    rows |= {f"Part: {n.replace('_', ' ')}": m for n, m in result["parts"].items()}
    if claimed := result["optimism"].get("claimed"):
        rows["If chosen on the test set (not valid)"] = claimed
    rows |= {f"Baseline: {n.replace('_', ' ')}": m for n, m in result["baselines"].items()}
    leads = {name: m[lead] for name, m in rows.items() if m[lead]["value"] is not None}
    note = (
        "Baselines use the same folds and never hear the speech. Demographics are sex and age; "
        "recording conditions are device, site, length, level and noise."
    )
    return [
        Figure(
            "Against the baselines",
            plots.forest(leads, METRIC_NAMES[lead], 0.5 if lead == "auc" else None),
        ),
        metric_table("Metrics, with 95% intervals", rows, note),
        gains_table("Differences", result["comparisons"], lead),
    ]


def _errors(result: Result) -> list[Block]:
    said = [point["predicted"] for point in result["calibration"]]
    seen = [point["observed"] for point in result["calibration"]]
    classes, note = result["classes"], "Each point is a fifth of the held-out predictions."
    if not classes:
        x, y = (plots.axis(f"{side} {result['target']}") for side in ("Predicted", "Observed"))
        guide = plots.diagonal(min(said), max(said))
        return [Figure("Calibration", plots.line(said, seen, x, y, shapes=guide), note)]
    x = plots.axis(f"Predicted chance of {classes[-1]}", **plots.UNIT)
    curves = dict(zip(classes[-len(result["roc"]) :], result["roc"], strict=True))
    calibration = plots.line(
        said, seen, x, plots.axis("Observed share", **plots.UNIT), shapes=plots.diagonal()
    )
    blocks: list[Block] = [
        Figure(
            "Confusion matrix",
            plots.confusion(result["confusion"], classes),
            "Held-out visits, as a mean over the repeats.",
        ),
        Figure("ROC curve", plots.roc(curves), "All folds together."),
        Figure("Calibration", calibration, note),
    ]
    if values := result["predictive_values"]:
        rows = [[f"{row['prevalence']:.0%}", row["positive"], row["negative"]] for row in values]
        columns = [f"Prevalence of {classes[1]}", "A positive is right", "A negative is right"]
        blocks.append(Table("Predictive values", columns, rows))
    return blocks


def _subgroups(result: Result) -> list[Block]:
    wanted = ("auc", "balanced_accuracy", "eer", "mae", "concordance")
    shown = [key for key in wanted if key in result["metrics"]]
    rows = [
        [
            f"{row['by']}: {row['level']}",
            row["participants"],
            *row["by_class"],
            *(row["metrics"][key] for key in shown),
        ]
        for row in result["subgroups"]
    ]
    columns = [
        "Subgroup",
        "Participants",
        *result["classes"],
        *(METRIC_NAMES[key] for key in shown),
    ]
    note = "A task's row is for the visits that include it. Under five in a class give no figure."
    return [Table("Performance by subgroup", columns, rows, note)] if rows else []


def _lengths(result: Result) -> list[Block]:
    if not result["lengths"]:
        return []
    points = {f"{seconds} s": m for seconds, m in result["lengths"].items()} | {
        "full": result["metrics"]
    }
    x = plots.axis("Heard of each held-out recording", type="category")
    return [
        Figure(
            f"{METRIC_NAMES[key]} against length",
            plots.line(
                list(points), [m[key] for m in points.values()], x, plots.axis(METRIC_NAMES[key])
            ),
        )
        for key in list(result["metrics"])[:2]
    ]


def _drivers(result: Result) -> list[Block]:
    blocks: list[Block] = []
    if drivers := result["drivers"]:
        weights = {f"{d['feature']} ({d['folds']:.0%})": d["weight"] for d in drivers}
        towards = result["classes"][-1] if result["classes"] else f"a higher {result['target']}"
        note = "In brackets, the share of folds that had the feature among their 30 strongest."
        blocks.append(
            Figure(
                "Features of most weight",
                plots.bars(weights, f"Mean weight towards {towards}"),
                note,
            )
        )
    rows = [
        [row["choice"], ", ".join(f"{value} ({count})" for value, count in row["folds"])]
        for row in result["choices"]
    ]
    heading = f"Chosen (in how many of {result['counts']['folds']} folds)"
    return [*blocks, Table("Choices made inside the folds", ["Choice", heading], rows)]


def exclusion_blocks(exclusions: list[dict[str, str]]) -> list[Block]:
    if not exclusions:
        return ["No recording in the cohort was left out."]
    keys, reasons = (
        ("participant", "visit", "recording", "reason"),
        Counter(row["reason"] for row in exclusions),
    )
    return [
        Table("Reasons", ["Reason", "Recordings"], reasons.most_common()),
        Table(
            "Exclusions",
            [key.capitalize() for key in keys],
            [[row[key] for key in keys] for row in exclusions],
        ),
    ]


def _rerun(result: Result) -> list[Block]:
    record = {key: result[key] for key in ("settings", "seed", "versions")}
    texts = (result["command"], json.dumps(record, indent=2, ensure_ascii=False))
    return [Code(text) for text in texts if text]
