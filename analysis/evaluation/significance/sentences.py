"""What the tests found and what limits it, in plain sentences."""

import shlex
from collections.abc import Iterator, Sequence

from analysis.evaluation import background
from analysis.evaluation.findings import FEWEST_IN_CLASS, with_caveats
from analysis.evaluation.schema import Estimate, Finding
from analysis.evaluation.significance.schema import (
    EVERYONE,
    Family,
    FeatureAnalysis,
    Row,
    SignificanceResult,
)
from analysis.evaluation.wording import listed
from analysis.features.definitions import RATIO

# How `confounders` names the cues that `--adjust` knows by their column.
COLUMNS = {
    "recording length": "duration_s",
    "recording level": "level_dbfs",
    "noise level": "noise_dbfs",
}
ALWAYS_ADJUSTED = "which tasks were recorded"


def adjusted_effect(row: Row) -> Estimate:
    return Estimate(
        value=row["adjusted_effect"], low=row["adjusted_low"], high=row["adjusted_high"]
    )


def effect_text(effect: Estimate, unit: str, per: str) -> str:
    """An effect in its unit, with its interval.

    >>> effect_text(Estimate(value=0.0512, low=0.04, high=0.06244), "s", "per point")
    '+0.0512 s per point (95% interval 0.04 to 0.0624)'
    """
    value, low, high = (float(f"{n:.3g}") for n in (effect["value"], effect["low"], effect["high"]))
    amount = " ".join(filter(None, [f"{value:+g}", unit * (unit != RATIO), per]))
    return f"{amount} (95% interval {low:g} to {high:g})"


def clearest_text(result: FeatureAnalysis, feature: str, size: str, q: float | None) -> str:
    """The sentence on the feature with the smallest p, with what it measures."""
    known = result.definitions.get(feature)
    meaning = f" ({known['definition'].rstrip('.')})" if known else ""
    return f"The clearest is {feature}{meaning}: {size}, q = {q:.2g}."


def adjusted_for(covariates: Sequence[str]) -> str:
    return f"adjusted for {listed(covariates)}" if covariates else "unadjusted"


def headline(result: SignificanceResult) -> str:
    return _conclusion(result, result.families[0])


def findings(result: SignificanceResult) -> list[Finding]:
    own = [*_confounding(result), *_extras(result), *_limits(result)]
    return with_caveats(vars(result), *background.findings(result.background), *own)


def _conclusion(result: SignificanceResult, family: Family) -> str:
    model, question = family["adjustment"], family["question"]
    if model and model["inseparable_from"]:
        return (
            f"Nothing is claimed about {question}: in these data it cannot be told apart from "
            f"{listed(model['inseparable_from'])}."
        )
    if not model or not model["tested"]:
        return f"No feature could be tested for {question}. The report says why."
    asked = (
        f"Of {model['tested']} features tested for {question} "
        f"({model['participants']} participants, {adjusted_for(model['covariates'])})"
    )
    if not model["survived"]:
        noun = "difference" if family["classes"] else "correlation"
        return f"{asked}, no {noun} was significant after correction."
    best = result.rows_of(family, "adjusted_p")[0]
    size = effect_text(adjusted_effect(best), result.unit(best["feature"]), model["per"])
    return (
        f"{asked}, {model['survived']} {'was' if model['survived'] == 1 else 'were'} significant "
        f"after correction. {clearest_text(result, best['feature'], size, best['adjusted_q'])}"
    )


def _confounding(result: SignificanceResult) -> Iterator[tuple[str, str]]:
    main = result.families[0]
    if (model := main["adjustment"]) is None:
        return
    if inseparable := model["inseparable_from"]:
        message = (
            f"The label follows {listed(inseparable)} so closely that any difference in the speech "
            "could be due to either. Only participants who break that pattern can separate them."
        )
        yield "confounded", message
    for name, test in result.confounders.items():
        column = COLUMNS.get(name, name)
        advice = (
            f"A feature may reflect that instead. Add {column} as a covariate "
            f"(--adjust {shlex.quote(column)})."
        )
        if column in model["covariates"] or name == ALWAYS_ADJUSTED:
            advice = "The adjusted effects allow for it, and the rank tests do not."
        elif name == "visit order":
            advice = "Nothing here is adjusted for it, so a feature may reflect time or practice."
        message = (
            f"Something else goes with the label: {name} explains {test['share']:.0%} of its "
            f"variance (p = {test['p']:.2g}). {advice}"
        )
        if column not in inseparable:
            yield "confounded", message
    rows = [row for row in result.rows_of(main) if (row["q"] or 0) < 0.05]
    if lost := sum((q := row["adjusted_q"]) is None or q >= 0.05 for row in rows):
        message = (
            f"The unadjusted {main['test']} test finds {main['survived']} of the features "
            f"significant, and the regression does not confirm {lost} of those. The conclusion "
            "rests on the regression."
        )
        yield "adjusted", message


def _extras(result: SignificanceResult) -> Iterator[tuple[str, str]]:
    main, *others = result.families
    if result.varying_score:
        message = (
            "Scores vary within people. To separate a person's own changes from differences "
            f"between people, run a change analysis with the outcome {result.varying_score}."
        )
        yield "change", message
    for note in main["notes"]:
        yield "design", f"In the rank tests, {note[0].lower()}{note[1:]}"
    for family in others:
        if family["group"] == EVERYONE:
            yield "score", _conclusion(result, family)
    parts = [each["adjustment"] for each in others if each["group"] != EVERYONE]
    if hits := sum(model["survived"] > 0 for model in parts if model):
        message = (
            f"{hits} of the {len(parts)} analyses by task and by sex had a significant feature. "
            "Each is corrected on its own, so confirm what appears only there with new data."
        )
        yield "subgroups", message
    if "pooled_p_overstates" in result.columns:
        pooled, own = (
            sum(p < 0.05 for row in result.rows_of(main) if isinstance(p := row.get(key), float))
            for key in ("pooled_p_overstates", "p")
        )
        message = (
            f"Before correction, the paper's pooled test has p < 0.05 for {pooled} durations and "
            f"the test by participant for {own}. Pooling overstates: it counts every occurrence "
            "as another person."
        )
        yield "pooled", message


def _limits(result: SignificanceResult) -> Iterator[tuple[str, str]]:
    main = result.families[0]
    count = min(filter(None, main["by_class"]), default=main["participants"])
    if count < FEWEST_IN_CLASS:
        message = f"With as few as {count} participants in a group, only large effects can show."
        yield "small_sample", message
    if untestable := result.counts["features"] - main["tested"]:
        yield "untestable", f"Features too constant or too often missing to test: {untestable}."
