"""What the tests found and what limits it, in plain sentences."""

from collections.abc import Iterator
from typing import Any

from analysis.evaluation.findings import FEWEST_IN_CLASS, Result, interval_text, with_caveats

EVERYONE = "all"
FALSE_DISCOVERY_RATE = 0.05
Row = dict[str, Any]


def rows_of(result: Result, family: Row) -> list[Row]:
    """The features that a family tested, the smallest p first."""
    key = family["group"], family["test"]
    return [r for r in result["rows"] if (r["group"], r["test"]) == key and r["p"] is not None]


def effect(row: Row) -> dict[str, float | None]:
    return {"value": row["effect"], "low": row["low"], "high": row["high"]}


def headline(result: Result) -> str:
    return _outcome(result, result["families"][0])


def findings(result: Result) -> list[dict[str, str]]:
    return with_caveats(result, *_extras(result), *_limits(result))


def _outcome(result: Result, family: Row) -> str:
    if not family["tested"]:
        return f"No feature could be tested for {family['question']}. The report says why."
    asked = (
        f"Of {family['tested']} features tested for {family['question']} "
        f"({family['test']}, {family['participants']} participants)"
    )
    if not family["survived"]:
        noun = "difference" if family["classes"] else "correlation"
        return f"{asked}, no {noun} survived correction."
    best = rows_of(result, family)[0]
    return (
        f"{asked}, {family['survived']} survived correction. The clearest is {best['feature']}: "
        f"{family['measure']} {interval_text(effect(best))}, q = {best['q']:.2g}."
    )


def _extras(result: Result) -> Iterator[tuple[str, str]]:
    main, *others = result["families"]
    for note in main["notes"]:
        yield "design", note
    for family in others:
        if family["group"] == EVERYONE:
            yield "score", " ".join([_outcome(result, family), *family["notes"]])
    parts = [family for family in others if family["group"] != EVERYONE]
    if hits := sum(family["survived"] > 0 for family in parts):
        message = (
            f"Something survived in {hits} of {len(parts)} analyses by task and by sex. Each is "
            "corrected on its own, so treat what appears only there as a lead to confirm."
        )
        yield "subgroups", message
    if "pooled_p_overstates" in result["columns"]:
        rows = rows_of(result, main)
        pooled, own = (sum(r[p] < 0.05 for r in rows) for p in ("pooled_p_overstates", "p"))
        message = (
            f"Before correction, the paper's pooled test has p < 0.05 for {pooled} durations and "
            f"the test by participant for {own}. Pooling overstates: it counts every occurrence "
            "as another person."
        )
        yield "pooled", message


def _limits(result: Result) -> Iterator[tuple[str, str]]:
    main = result["families"][0]
    for name, test in result["confounders"].items():
        message = (
            f"Something else goes with the label: {name} explains {test['share']:.0%} of its "
            f"variance (p = {test['p']:.2g}). A feature may reflect that instead."
        )
        yield "confounded", message
    count = min(filter(None, main["by_class"]), default=main["participants"])
    if count < FEWEST_IN_CLASS:
        message = f"With as few as {count} participants in a group, only large effects can show."
        yield "small_sample", message
    if untestable := result["counts"]["features"] - main["tested"]:
        yield "untestable", f"Features too constant or too often missing to test: {untestable}."
