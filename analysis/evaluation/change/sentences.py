"""What a change analysis found and what limits it, in plain sentences."""

from collections.abc import Iterator
from statistics import median

from analysis.evaluation.change.reliability import ALL_TASKS, RETEST, TAKES
from analysis.evaluation.change.schema import (
    BETWEEN,
    GROUP_BY_TIME,
    RESPONSE_BY_TIME,
    TIME,
    WITHIN,
    ChangeResult,
    Effect,
)
from analysis.evaluation.findings import FEWEST_IN_CLASS, with_caveats
from analysis.evaluation.schema import Estimate, Finding
from analysis.evaluation.significance.sentences import adjusted_for, clearest_text, effect_text
from analysis.evaluation.wording import listed

GOOD_ICC = 0.75


def estimate(row: Effect) -> Estimate:
    return Estimate(value=row["estimate"], low=row["low"], high=row["high"])


def per(result: ChangeResult, effect: str) -> str:
    """What an effect's size is for."""
    return (
        f"per point of {result.outcome}"
        if effect in (WITHIN, BETWEEN)
        else f"per {result.time_unit}"
    )


def headline(result: ChangeResult) -> str:
    counts, covariates = result.counts, adjusted_for(["time", *result.covariates])
    return (
        f"{counts['participants']} participants made {counts['visits']} visits. "
        f"{_conclusion(result, WITHIN, f' ({covariates})')}"
    )


def findings(result: ChangeResult) -> list[Finding]:
    effects = [GROUP_BY_TIME] * bool(result.by) + [BETWEEN, TIME]
    effects += [RESPONSE_BY_TIME] * bool(result.responders)
    found = [(effect, _conclusion(result, effect)) for effect in effects]
    return with_caveats(vars(result), *_confounding(result), *found, *_limits(result))


def _claim(result: ChangeResult, effect: str) -> str:
    """What an effect says of a feature."""
    outcome = result.outcome
    return {
        WITHIN: f"moved with a person's own {outcome}",
        BETWEEN: f"differed between people with a higher and a lower mean {outcome}",
        TIME: f"drifted over time while {outcome} was held constant",
        GROUP_BY_TIME: f"changed at different rates by {result.by}",
        RESPONSE_BY_TIME: "changed at different rates in responders and the rest",
    }[effect]


def _conclusion(result: ChangeResult, effect: str, aside: str = "") -> str:
    claim = _claim(result, effect)
    if hidden := result.inseparable.get(effect):
        return (
            f"Nothing is claimed about which features {claim}: in these data that cannot be told "
            f"apart from {listed(hidden)}."
        )
    if not (tested := result.tested(effect)):
        return f"The data vary too little to tell whether any feature {claim}."
    count = len({row["feature"] for row in tested})
    if not (significant := result.significant(effect)):
        return f"After correction, none of {count} features clearly {claim}{aside}."
    best, unit = significant[0], per(result, effect)
    if best["group"]:
        unit += f" in “{best['group']}” against “{result.reference(effect)}”"
    size = effect_text(estimate(best), result.unit(best["feature"]), unit)
    return (
        f"{len({row['feature'] for row in significant})} of {count} features {claim}{aside}. "
        f"{clearest_text(result, best['feature'], size, best['q'])}"
    )


def _confounding(result: ChangeResult) -> Iterator[tuple[str, str]]:
    if claims := [f"{_claim(result, e)} (p = {p:.2g})" for e, p in result.background.items()]:
        message = (
            f"The background sound {listed(claims)}. A change of room or "
            "microphone may explain the same effect in the speech features."
        )
        yield "confounded", message
    for effect, names in result.inseparable.items():
        message = (
            f"The effect “{effect}” cannot be told apart from {listed(names)}, so it is left empty."
        )
        yield "confounded", message


def _limits(result: ChangeResult) -> Iterator[tuple[str, str]]:
    kinds = {
        RETEST: f"Between visits with a stable {result.outcome}",
        TAKES: "Between repeated takes of one visit",
    }
    for kind, where in kinds.items():
        rows = [row for row in result.reliability if row["kind"] == kind]
        rows = [row for row in rows if row["task"] == ALL_TASKS] or rows
        if values := [row["icc"] for row in rows if row["icc"] is not None]:
            message = (
                f"{where} ({max(row['n'] for row in rows)} participants), the median ICC is "
                f"{median(values):.2f}, and {sum(v >= GOOD_ICC for v in values)} of {len(values)} "
                f"reach {GOOD_ICC}."
            )
            yield "reliability", message
        elif kind == RETEST:
            yield "reliability", "Too few scores were stable to measure test-retest reliability."
    if result.time_unit == "visit":
        yield "design", "Time is counted in visits, as most of them have no date of their own."
    if result.by and (ungrouped := result.counts.get("ungrouped")):
        message = f"Participants with no {result.by}, left out of its comparison: {ungrouped}."
        yield "design", message
    if unscored := result.counts["unscored"]:
        message = f"Visits without a score, which only the comparison of groups uses: {unscored}."
        yield "design", message
    if (returning := result.counts["returning"]) < FEWEST_IN_CLASS:
        yield (
            "small_sample",
            f"Only {returning} participants came back, so only large effects can show.",
        )
