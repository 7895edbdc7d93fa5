"""How many people a study needs, and what a study of a given size can show."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scipy import optimize, stats

from analysis.errors import Refused
from analysis.evaluation.bootstrap import CROSS_VALIDATION_WIDENING
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.power_question import FEWEST, MOST, Answer, Plan, Question

USUAL_EFFECT, USUAL_AUC = 0.5, 0.7
Z95 = stats.norm.ppf(0.975)


@dataclass(frozen=True)
class Measure:
    """A kind of effect. Its functions take the effect and the number of people."""

    name: str
    phrase: str  # with a place for the effect
    power: Callable[[float, float], float]
    width: Callable[[float, float], float]
    limits: tuple[float, float]
    groups: bool = True


def plan(question: Question) -> Plan:
    """Answer each part of the question. With no part, it is asked of d = 0.5 and AUC = 0.7.

    >>> plan(Question(effect=0.5)).answers[0].people
    128
    """
    wanted = question.model_dump(
        include={"effect", "change", "correlation", "auc"}, exclude_none=True
    )
    if not wanted and question.width:
        wanted = {"auc": USUAL_AUC}
    elif not wanted and not question.people:
        wanted = {"effect": USUAL_EFFECT, "auc": USUAL_AUC}
    answers = []
    curves: dict[str, list[tuple[int, float]]] = {}
    for key, measure in _measures(question):
        if effect := wanted.get(key):
            answers += _needed(question, measure, effect)
            sizes = range(FEWEST, 2 * (answers[-1].people or 0) + FEWEST)
            points = [(n, measure.power(effect, n)) for n in sizes[:: len(sizes) // 40 + 1]]
            curves |= {measure.phrase.format(effect): points} if points else {}
    if people := question.people:
        answers += [_smallest(question, measure, people) for _, measure in _measures(question)]
    corrected = f", corrected for {question.features} features (Bonferroni)"
    assumptions = (
        f"With {question.power:.0%} power at a two-sided level of {question.alpha:g}"
        f"{corrected * (question.features > 1)}, and {question.prevalence:.0%} of the people in "
        "the upper group. Recruit more for those who will drop out."
    )
    return Plan(question=question, assumptions=assumptions, answers=answers, curves=curves)


def present_size(data: Dataset) -> dict[str, float]:
    """A cohort's `people` and, by each one's first label, its `prevalence`."""
    first = data.visits.sort_values("order", kind="stable").groupby("participant")["label"].first()
    if len(first) < FEWEST or first.nunique() < 2:
        raise Refused(
            f"The cohort has {len(first)} participants with {first.nunique()} different labels, "
            f"and nothing can be shown with fewer than {FEWEST} or with one label."
        )
    share = {"prevalence": (first > 0).mean()} if len(data.classes) == 2 else {}
    return {"people": len(first), **share}


def t_test_power(shift: float, df: float, alpha: float) -> float:
    """Two-sided, for a statistic whose noncentrality is `shift`."""
    critical = stats.t.isf(alpha / 2, df)
    return float(stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift))


def auc_error(auc: float, positives: float, negatives: float) -> float:
    """The standard error of Hanley and McNeil (1982).

    >>> round(auc_error(0.893, 51, 58), 3)
    0.033
    """
    one, other = auc / (2 - auc) - auc**2, 2 * auc**2 / (1 + auc) - auc**2
    spread = auc * (1 - auc) + (positives - 1) * one + (negatives - 1) * other
    return math.sqrt(spread / positives / negatives)


def _measures(question: Question) -> Iterator[tuple[str, Measure]]:
    """Each measure, after the field of the question that gives its effect."""
    alpha, share = question.alpha / question.features, question.prevalence
    balance = share * (1 - share)
    yield "effect", Measure(
        "difference",
        "a difference of {:.2f} SD between two groups",
        lambda d, n: t_test_power(d * math.sqrt(n * balance), n - 2, alpha),
        lambda d, n: 2 * Z95 * math.sqrt((1 / balance + d**2 / 2) / n),
        (0, 10),
    )  # fmt: skip
    yield "change", Measure(
        "change",
        "a change of {:.2f} SD within people",
        lambda d, n: t_test_power(d * math.sqrt(n), n - 1, alpha),
        lambda d, n: 2 * Z95 * math.sqrt((1 + d**2 / 2) / n),
        (0, 10),
        groups=False,
    )  # fmt: skip

    def correlation_power(r: float, n: float) -> float:
        return float(stats.norm.sf(stats.norm.isf(alpha / 2) - math.atanh(r) * math.sqrt(n - 3)))

    def correlation_width(r: float, n: float) -> float:
        centre, reach = math.atanh(r), Z95 / math.sqrt(n - 3)
        return math.tanh(centre + reach) - math.tanh(centre - reach)

    phrase = "a correlation of {:.2f} with a score"
    yield "correlation", Measure(
        "correlation", phrase, correlation_power, correlation_width, (0, 0.999), groups=False
    )  # fmt: skip
    yield "auc", _auc(question, "held_out_auc", "among held-out people", 1)
    yield (
        "auc",
        _auc(question, "cross_validated_auc", "in cross-validation", CROSS_VALIDATION_WIDENING),
    )


def _auc(question: Question, name: str, where: str, widening: float) -> Measure:
    """One test against chance, however many features the system reads."""

    def error(auc: float, n: float) -> float:
        return widening * auc_error(auc, n * question.prevalence, n * (1 - question.prevalence))

    def power(auc: float, n: float) -> float:
        needed = 0.5 + stats.norm.isf(question.alpha / 2) * error(0.5, n)
        return float(stats.norm.sf((needed - auc) / error(auc, n)))

    phrase = f"an AUC of {{:.2f}} {where}"
    return Measure(name, phrase, power, lambda auc, n: 2 * Z95 * error(auc, n), (0.5, 0.999))


def _needed(question: Question, measure: Measure, effect: float) -> list[Answer]:
    what = measure.phrase.format(effect)
    size = _reached(lambda n: measure.power(effect, n) - question.power, FEWEST, MOST)
    people, text = _people(question, measure, size)
    text = f"To show {what}: {text}."
    found = [Answer(asked="people", measure=measure.name, effect=effect, people=people, text=text)]
    if width := question.width:
        size = _reached(lambda n: width - measure.width(effect, n), FEWEST, MOST)
        people, text = _people(question, measure, size)
        text = f"For a 95% interval {width:g} wide around {what}: {text}."
        found.insert(
            0, Answer(asked="width", measure=measure.name, effect=effect, people=people, text=text)
        )
    return found


def _people(question: Question, measure: Measure, size: float | None) -> tuple[int | None, str]:
    """Whole people, with each group rounded up."""
    if size is None:
        return None, f"more than {MOST:,} people"
    if not measure.groups:
        return math.ceil(size), f"{math.ceil(size)} people"
    upper, lower = (
        math.ceil(size * each) for each in (question.prevalence, 1 - question.prevalence)
    )
    return (
        upper + lower,
        f"{upper + lower} people ({upper} in the upper group, {lower} in the lower)",
    )


def _smallest(question: Question, measure: Measure, people: int) -> Answer:
    effect = _reached(lambda e: measure.power(e, people) - question.power, *measure.limits)
    what = measure.phrase.format(measure.limits[1] if effect is None else effect)
    text = f"With {people} people, the smallest detectable effect is {what}."
    if effect is None:
        text = f"{people} people are too few to detect even {what}."
    return Answer(asked="smallest", measure=measure.name, effect=effect, people=people, text=text)


def _reached(surplus: Callable[[float], float], low: float, high: float) -> float | None:
    """The least value at which a rising function is 0 or more, or None if there is none."""
    if surplus(low) >= 0:
        return low
    return float(optimize.brentq(surplus, low, high)) if surplus(high) >= 0 else None
