"""A model's card: its figures on the reserve, how it was made, and what limits it."""

import json
from collections.abc import Mapping
from typing import Any

from analysis.evaluation.findings import aim
from analysis.evaluation.report import added_value, experiment, participants, performance
from analysis.evaluation.report.page import Block, Code, Sections, Table, Verdict
from analysis.evaluation.schema import Card, Comparator, Finding
from analysis.evaluation.wording import GAIN_NAMES, interval_text
from analysis.tables.wording import counted

LIMITS = (
    "This model is for research. Its score is no diagnosis and must not guide anyone's care.",
    "It was tested only on people of the study that it learned from. Expect less of it with other "
    "people, languages, tasks or devices. Its probabilities assume the training set's prevalence.",
)
RECORD = ("settings", "seed", "stamps", "versions")


def sections(stored: Mapping[str, Any]) -> Sections:
    """The page of a stored card."""
    card, record = Card.load(stored), {key: stored[key] for key in RECORD if key in stored}
    choices = [[row["choice"], ", ".join(v for v, _ in row["folds"])] for row in card.choices]
    return {
        "Model card": [Verdict(card.headline, findings(stored))],
        "Against the active model": _against(card),
        "Data": _data(card),
        "Performance": performance.against_baselines(card),
        "What speech adds": added_value.blocks(card),
        "Errors": performance.errors(card),
        "Subgroups": performance.subgroups(card),
        "Who was left out": _left_out(card),
        "Method": [
            experiment.methods(card),
            Table("Chosen on the training set", ["Choice", "Chosen"], choices),
        ],
        "Limits": [*LIMITS],
        "Settings and versions": [Code(json.dumps(record, indent=2, ensure_ascii=False))],
    }


def findings(stored: Mapping[str, Any]) -> list[Finding]:
    """An experiment's findings, with the comparison and how often the reserve has been used."""
    card = Card.load(stored)
    found = [each for each in card.findings if each["code"] != "looks"]
    if card.comparator and card.comparator["comparisons"]:
        place = int(bool(card.background and card.background["confounded"]))
        found.insert(place, {"code": "rival", "message": _difference(card, card.comparator)})
    if (uses := card.test_set_uses) > 1:
        message = (
            f"The reserve has now been used {uses} times. The best of many versions will look "
            "better than it is."
        )
        found.append({"code": "looks", "message": message})
    return found


def _difference(card: Card, comparator: Comparator) -> str:
    gain = comparator["comparisons"][0]["gain"]
    verdict = "not clearly different from"
    if gain["low"] > 0 or gain["high"] < 0:
        verdict = "better than" if gain["low"] > 0 else "worse than"
    what = GAIN_NAMES[card.lead]
    return f"It is {verdict} {comparator['name']}: the {what} is {interval_text(gain)}."


def _against(card: Card) -> list[Block]:
    if not (comparator := card.comparator):
        return [card.uncompared or "No model was active when this one was trained."]
    both = {card.system: card.metrics, comparator["name"]: comparator["metrics"]}
    note = "The model that was active at the time, on the same recordings of people new to both."
    return [
        performance.metric_table("Both models on the reserve", both, note),
        performance.gains_table("Difference", comparator["comparisons"], card.lead),
    ]


def _data(card: Card) -> list[Block]:
    criteria = card.criteria
    return [
        f"It learned to {aim(card)} (label rule “{criteria.label}”) from "
        f"{counted(card.trained_on['visits'], 'visit')} of "
        f"{counted(card.trained_on['participants'], 'participant')} of {card.study}. "
        f"Cohort: {criteria}. Tasks: {', '.join(filter(None, card.tasks)) or 'not named'}.",
        Table(
            "Participants",
            **card.balance,
            note=f"The test side is the reserve. Times used, with this one: {card.test_set_uses}.",
        ),
        *participants.blocks(card),
    ]


def _left_out(card: Card) -> list[Block]:
    return [Table("Reasons", ["Reason", "Recordings"], card.exclusions)] if card.exclusions else []
