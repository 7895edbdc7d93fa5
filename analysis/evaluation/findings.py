"""What a result means and what limits it, in plain sentences."""

from collections.abc import Iterator
from typing import Any

Result = dict[str, Any]
FEWEST_IN_CLASS = 30
CUE_BASELINES = ("demographics", "recording_conditions")


def interval_text(estimate: dict[str, float | None]) -> str:
    if estimate["value"] is None:
        return "undefined"
    return f"{estimate['value']:.2f} (95% interval {estimate['low']:.2f} to {estimate['high']:.2f})"


def aim(result: Result) -> str:
    """What the system was asked, to follow "to"."""
    classes = result["classes"]
    if not classes:
        return f"predict the {result['target']}"
    if len(classes) == 2:
        return f"tell {classes[1]} from {classes[0]}"
    return f"tell {len(classes)} bands apart ({'; '.join(classes)})"


def headline(result: Result) -> str:
    figures = {"a mean absolute error": "mae", "a concordance": "concordance"}
    if result["classes"]:
        figures = {"an AUC": "auc", "a balanced accuracy": "balanced_accuracy"}
    found = (f"{name} of {interval_text(result['metrics'][key])}" for name, key in figures.items())
    return (
        f"Asked to {aim(result)} in {result['counts']['held_out']['participants']} participants "
        f"that it had not seen, {result['system']} reached {' and '.join(found)}."
    )


def findings(result: Result) -> list[dict[str, str]]:
    return with_caveats(result, *_worth(result), *_limits(result))


def with_caveats(result: Result, *own: tuple[str, str]) -> list[dict[str, str]]:
    """An analysis's own codes and messages, between those that any analysis may need."""
    found = []
    if result["synthetic"]:
        found.append(("synthetic", "These voices are synthetic: this says nothing about people."))
    found += own
    if excluded := len(result["exclusions"]):
        found.append(
            ("exclusions", f"Recordings left out: {excluded}. The report gives the reasons.")
        )
    return [{"code": code, "message": message} for code, message in found]


def _worth(result: Result) -> Iterator[tuple[str, str]]:
    beats = {row["against"]: row["gain"]["low"] > 0 for row in result["comparisons"]}
    if result["classes"] and (result["metrics"]["auc"]["low"] or 0) <= 0.5:
        yield "chance", "This is no better than chance: the AUC's interval does not lie above 0.5."
    elif not result["classes"] and not beats.get("training_mean"):
        yield "chance", "This is no better than chance: it does not clearly beat the mean score."
    elif rivals := [n for n in (*CUE_BASELINES, "earlier_visit") if not beats.get(n, True)]:
        names = " or ".join(name.replace("_", " ") for name in rivals)
        yield "baseline", f"It is not clearly better than a prediction from {names} alone."
    if test := result["permutation"]:
        counted = f"{test['as_good']} of {test['shuffles']} runs with shuffled labels did as well"
        yield "permutation", f"{counted} (p = {test['p']:.2g})."
    if claimed := result["optimism"].get("claimed"):
        name, lead = result["lead"].upper(), claimed[result["lead"]]["value"]
        honest = result["metrics"][result["lead"]]["value"]
        yield (
            "optimism",
            f"Choosing on the test set would have claimed {name} {lead:.2f}, not {honest:.2f}.",
        )


def _limits(result: Result) -> Iterator[tuple[str, str]]:
    for name, test in result["confounders"].items():
        message = (
            f"Something other than the speech predicts the label: {name} explains "
            f"{test['share']:.0%} of its variance (p = {test['p']:.2g}). The system may rely on it."
        )
        yield "confounded", message
    held = result["counts"]["held_out"]
    sizes = zip(
        held["by_class"] or [held["participants"]], result["classes"] or ["a score"], strict=True
    )
    count, smallest = min(sizes)
    if count < FEWEST_IN_CLASS:
        yield (
            "small_sample",
            f"Only {count} held-out participants have {smallest}, so the figures are rough.",
        )
    if result["looks"] > 1:
        yield (
            "looks",
            f"This is run {result['looks']} on this partition. The best of many runs flatters.",
        )
