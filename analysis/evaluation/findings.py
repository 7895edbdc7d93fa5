"""What a result means and what limits it, in plain sentences."""

from typing import Any

Result = dict[str, Any]
FEWEST_IN_CLASS = 30


def interval_text(estimate: dict[str, float | None]) -> str:
    if estimate["value"] is None:
        return "undefined"
    return f"{estimate['value']:.2f} (95% interval {estimate['low']:.2f} to {estimate['high']:.2f})"


def headline(result: Result) -> str:
    metrics, people = result["metrics"], result["counts"]["held_out_participants"]
    return (
        f"In {people} participants that it had not seen, {result['system']} told "
        f"{' from '.join(reversed(result['classes']))} with an AUC of "
        f"{interval_text(metrics['auc'])} and a balanced accuracy of "
        f"{interval_text(metrics['balanced_accuracy'])}."
    )


def findings(result: Result) -> list[dict[str, str]]:
    found = []
    if result["synthetic"]:
        found.append(("synthetic", "These voices are synthetic: this says nothing about people."))
    if (result["metrics"]["auc"]["low"] or 0) <= 0.5:
        found.append(("chance", "This is no better than chance: the interval reaches 0.5."))
    for name, test in result["confounders"].items():
        message = (
            f"Something other than the speech predicts the label: {name} explains "
            f"{test['share']:.0%} of its variance (p = {test['p']:.2g}). The system may rely on it."
        )
        found.append(("confounded", message))
    smallest, count = min(result["counts"]["by_class"].items(), key=lambda item: item[1])
    if count < FEWEST_IN_CLASS:
        message = f"Only {count} held-out participants have {smallest}, so the figures are rough."
        found.append(("small_sample", message))
    if excluded := len(result["exclusions"]):
        found.append(("exclusions", f"Recordings left out: {excluded}. The reasons are below."))
    return [{"code": code, "message": message} for code, message in found]
