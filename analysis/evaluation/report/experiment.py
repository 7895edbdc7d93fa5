"""An experiment's report, drawn from its result alone."""

import json

from analysis.evaluation.findings import Result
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
    "accuracy": "Accuracy",
    "eer": "EER",
}


def title(result: Result) -> str:
    return " on ".join(filter(None, (result["system"], result["study"])))


def sections(result: Result) -> Sections:
    return {
        "What was found": [Verdict(result["headline"], result["findings"])],
        "Performance": _performance(result),
        "Errors": _errors(result),
        "What drove it": _drivers(result),
        "Who was left out": _exclusions(result),
        "Methods": [methods(result)],
        "To run it again": _rerun(result),
    }


def methods(result: Result) -> str:
    """A paragraph to paste into a paper."""
    counts = result["counts"]
    return (
        f"We analysed {counts['recordings']} recordings from {counts['visits']} visits of "
        f"{counts['participants']} participants with Pataka {result['versions']['pataka']}, to "
        f"tell {' from '.join(reversed(result['classes']))}. {result['method']} Performance was "
        f"estimated by {result['split']}, with no participant on both sides of a split. Scaling, "
        "selection, tuning and the threshold used training participants only, through three inner "
        f"folds (about {counts['configurations_per_fold']} configurations per outer fold). Each "
        "participant had equal weight, and 95% intervals are from a bootstrap over participants."
    )


def _performance(result: Result) -> list[Block]:
    baselines = {f"Baseline: {n.replace('_', ' ')}": m for n, m in result["baselines"].items()}
    parts = {f"Part: {name}": metrics for name, metrics in result["parts"].items()}
    rows = parts | {result["system"]: result["metrics"]} | baselines
    shown = [name for name in METRIC_NAMES if name in result["metrics"]]
    lead = {name: metrics[shown[0]] for name, metrics in rows.items()}
    return [
        Figure("Against the baselines", plots.forest(lead, METRIC_NAMES[shown[0]], 0.5)),
        Table(
            "Metrics, with 95% intervals",
            ["System", *(METRIC_NAMES[name] for name in shown)],
            [[name, *(metrics[key] for key in shown)] for name, metrics in rows.items()],
            "Baselines use the same folds and never hear the speech. Demographics are sex and age; "
            "recording conditions are device, site, length, level and noise.",
        ),
    ]


def _errors(result: Result) -> list[Block]:
    curves = dict(zip(result["classes"][-len(result["roc"]) :], result["roc"], strict=True))
    matrix = plots.confusion(result["confusion"], result["classes"])
    return [
        Figure("Confusion matrix", matrix, "Held-out visits, as a mean over the repeats."),
        Figure("ROC curve", plots.roc(curves), "All folds together."),
    ]


def _drivers(result: Result) -> list[Block]:
    blocks: list[Block] = []
    if drivers := result["drivers"]:
        weights = {f"{d['feature']} ({d['folds']:.0%})": d["weight"] for d in drivers}
        note = "In brackets, the share of folds that had the feature among their 30 strongest."
        blocks.append(Figure("Features of most weight", plots.bars(weights, "Mean weight"), note))
    rows = [
        [row["choice"], ", ".join(f"{value} ({count})" for value, count in row["folds"])]
        for row in result["choices"]
    ]
    heading = f"Chosen (in how many of {result['counts']['folds']} folds)"
    return [*blocks, Table("Choices made inside the folds", ["Choice", heading], rows)]


def _exclusions(result: Result) -> list[Block]:
    keys = ("participant", "visit", "recording", "reason")
    rows = [[row[key] for key in keys] for row in result["exclusions"]]
    if not rows:
        return ["No recording was left out."]
    return [Table("Exclusions", [key.capitalize() for key in keys], rows)]


def _rerun(result: Result) -> list[Block]:
    record = {key: result[key] for key in ("settings", "seed", "versions")}
    texts = (result["command"], json.dumps(record, indent=2, ensure_ascii=False))
    return [Code(text) for text in texts if text]
