"""What a result means and what limits it, in plain sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from analysis.evaluation import background
from analysis.evaluation.baselines import BACKGROUND, CUES, DEMOGRAPHICS
from analysis.evaluation.cohorts import FIRST_SCORE
from analysis.evaluation.schema import Finding, Gap, Performance, Result, Validation
from analysis.evaluation.wording import (
    GAIN_NAMES,
    METRIC_NAMES,
    added_text,
    interval_text,
    listed,
)
from analysis.tables.wording import counted

FEWEST_IN_CLASS = 30
MOST_GAPS = 3
BASELINES_TO_BEAT = {name: f"{name.replace('_', ' ')} alone" for name in (*CUES, BACKGROUND)} | {
    FIRST_SCORE: "the first score alone",
    "earlier_visit": "the earlier visit alone",
    "carried_forward": "carrying the first score forward",
}
INVALID_PRACTICES = {
    "claimed": "Choosing on the test set",
    "sessions": "Leaving out a session, with its speaker on both sides,",
}
Found = Iterator[tuple[str, str]]


def concluded(result: Result) -> Result:
    """Write the headline and the findings of a result's figures into it."""
    own = [
        *background.findings(result.background),
        *_demographics(result),
        *_worth(result),
        *(_transfer(result, result.validation) if result.validation else ()),
        *_limits(result),
    ]
    result.headline, result.findings = _headline(result), with_caveats(vars(result), *own)
    return result


def aim(result: Performance) -> str:
    """What the system was asked, to follow "to"."""
    classes = result.classes
    if not classes:
        return f"predict the {result.target}"
    if len(classes) == 2:
        return f"tell {classes[1]} from {classes[0]}"
    return f"tell {len(classes)} bands apart ({'; '.join(classes)})"


def with_caveats(result: Mapping[str, Any], *own: tuple[str, str]) -> list[Finding]:
    """Add to an analysis's own codes and messages those that any analysis may need.

    A `confounded` finding that comes first stays first.
    """
    found = list(own)
    if result["synthetic"]:
        place = int(bool(own) and own[0][0] == "confounded")
        message = "These voices are synthetic: this says nothing about people."
        found.insert(place, ("synthetic", message))
    if excluded := len(result["exclusions"]):
        message = f"Recordings left out: {excluded}. See “Who was left out” in the report."
        found.append(("exclusions", message))
    return [{"code": code, "message": message} for code, message in found]


def _headline(result: Performance) -> str:
    figures = {"a mean absolute error": "mae", "a concordance": "concordance"}
    if result.classes:
        figures = {"an AUC": "auc", "a balanced accuracy": "balanced_accuracy"}
    found = (f"{name} of {interval_text(result.metrics[key])}" for name, key in figures.items())
    people = counted(result.counts["held_out"]["participants"], "participant")
    return (
        f"Asked to {aim(result)} in {people} that it had not seen, {result.system} reached "
        f"{' and '.join(found)}."
    )


def _demographics(result: Result) -> Found:
    """Where sex or age goes with the label, say what speech adds to them."""
    if not (added := result.added_value.get(DEMOGRAPHICS)):
        return
    names = [name for name in CUES[DEMOGRAPHICS] if name in result.confounders]
    if not (names or (result.classes and added["alone"]["low"] > 0.5)):
        return
    subject = f"{listed(names or CUES[DEMOGRAPHICS]).capitalize()} go{'es' * (len(names) == 1)}"
    message = f"{subject} with the label. {added_text(added, DEMOGRAPHICS, result.lead)}"
    if (within := result.stratified_auc) and within["value"] is None:
        message += " No stratum of sex and age holds both classes, so they cannot be told apart."
    elif within:
        message += f" Within strata of sex and age, the AUC of speech is {interval_text(within)}."
    yield "added_value", message


def _worth(result: Result) -> Found:
    gains = {row["against"]: row["gain"] for row in result.comparisons}
    beaten = {name for name, gain in gains.items() if gain["low"] > 0}
    chance = ""
    if result.classes and (result.metrics["auc"]["low"] or 0) <= 0.5:
        chance = "the AUC's interval does not lie above 0.5"
    elif not result.classes and "training_mean" not in beaten:
        chance = "it does not clearly beat the mean score"
    if chance:
        yield "chance", f"This is no better than chance: {chance}."
    level, name = [], GAIN_NAMES[result.lead]
    for baseline, words in BASELINES_TO_BEAT.items():
        if not (gain := gains.get(baseline)):
            continue
        if gain["high"] < 0:
            yield (
                "baseline",
                f"It is clearly worse than {words}: the {name} is {interval_text(gain)}.",
            )
        elif baseline == "carried_forward":
            verdict = "better" if baseline in beaten else "not clearly better"
            code = "change" if baseline in beaten else "baseline"
            yield code, f"It is {verdict} than {words}: the {name} is {interval_text(gain)}."
        elif baseline not in beaten and not chance:
            level.append(words.removesuffix(" alone"))
    if level:
        names = listed(level, "or")
        yield "baseline", f"It is not clearly better than a prediction from {names} alone."
    if added := result.added_value.get(FIRST_SCORE):
        yield "added_value", added_text(added, "the first score", result.lead)
    yield from _checks(result)


def _checks(result: Result) -> Found:
    if test := result.permutation:
        runs = counted(test["shuffles"], "run")
        as_good = f"{test['as_good']} of {runs} with shuffled labels did as well"
        yield "permutation", f"{as_good} (p = {test['p']:.2g})."
    honest = result.metrics[result.lead]["value"]
    for practice, metrics in result.optimism.items():
        if None not in (claimed := metrics[result.lead]["value"], honest):
            figures = f"{result.lead.upper()} {claimed:.2f}, not {honest:.2f}"
            yield "optimism", f"{INVALID_PRACTICES[practice]} would have claimed {figures}."


def _transfer(result: Result, validation: Validation) -> Found:
    own = f"{result.lead.upper()} was {interval_text(validation['metrics'][result.lead])}"
    yield "development", f"On the reserve of {validation['study']}, its {own}."
    if large := [row["name"] for row in validation["differences"] if row["large"]]:
        names = listed(
            [name[0].lower() + name[1:] if name[1:2].islower() else name for name in large]
        )
        yield "shift", f"The two studies differ markedly in {names}."
    if validation["overlap"] is None:
        message = (
            "This model keeps no hashes of its training audio, so overlap was not checked. If it "
            "trained on any of these people, it will look better than it is."
        )
        yield "overlap", message
    elif validation["overlap"]:
        people = counted(validation["overlap"], "participant")
        yield "overlap", f"Left out, because the model trained on their audio: {people}."


def _limits(result: Result) -> Found:
    for name, test in result.confounders.items():
        message = (
            f"Something other than the speech predicts the label: {name} explains "
            f"{test['share']:.0%} of its variance (p = {test['p']:.2g}). The system may rely on it."
        )
        yield "confounded", message
    for gap in result.subgroup_gaps[:MOST_GAPS]:
        yield "subgroup", _gap_text(gap)
    held = result.counts["held_out"]
    sizes = held["by_class"] or [held["participants"]]
    count, smallest = min(zip(sizes, result.classes or ["a score"], strict=True))
    if count < FEWEST_IN_CLASS:
        people = f"{counted(count, 'held-out participant')} {'has' if count == 1 else 'have'}"
        yield "small_sample", f"Only {people} {smallest}, so the figures are rough."
    if (uses := result.test_set_uses) > 1:
        warning = "The best of many runs will look better than it is."
        yield "looks", f"This is run {uses} on this partition. {warning}"


def _gap_text(gap: Gap) -> str:
    doubt = "" if gap["clear"] else " In a subgroup of this size, that could be chance."
    return (
        f"It does much worse in the subgroup {gap['subgroup']}: {METRIC_NAMES[gap['metric']]} "
        f"{gap['value']:.2f}, against {gap['overall']:.2f} overall.{doubt}"
    )
