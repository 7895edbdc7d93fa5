"""A model's card: its figures on the reserve, how it was made, and what limits it."""

import json

from analysis.evaluation.findings import Result, aim, interval_text
from analysis.evaluation.report import experiment
from analysis.evaluation.report.page import Block, Code, Sections, Table, Verdict

LIMITS = (
    "This model is for research. Its score is no diagnosis and must not guide anyone's care.",
    "It was tested only on people of the study that it learned from. Expect less of it with other "
    "people, languages, tasks or devices. Its probabilities assume the training set's prevalence.",
)


def sections(card: Result) -> Sections:
    report = experiment.sections(card | {"exclusions": []})
    record = {key: card[key] for key in ("settings", "seed", "stamps", "versions")}
    choices = [[row["choice"], ", ".join(v for v, _ in row["folds"])] for row in card["choices"]]
    return {
        "Model card": [Verdict(card["headline"], findings(card))],
        "Against the active model": _against(card),
        "Data": _data(card),
        **{name: report[name] for name in ("Performance", "Errors", "Subgroups")},
        "Method": [
            experiment.methods(card),
            Table("Chosen on the training set", ["Choice", "Chosen"], choices),
        ],
        "Limits": [*LIMITS],
        "Settings and versions": [Code(json.dumps(record, indent=2, ensure_ascii=False))],
    }


def findings(card: Result) -> list[dict[str, str]]:
    """An experiment's findings, after the comparison and before the count of looks."""
    found = [each for each in card["findings"] if each["code"] != "looks"]
    if card["rival"] and card["rival"]["comparisons"]:
        found.insert(0, {"code": "rival", "message": _difference(card)})
    if card["looks"] > 1:
        looks = f"This is look {card['looks']} at the reserve. The best of many versions flatters."
        found.append({"code": "looks", "message": looks})
    return found


def _difference(card: Result) -> str:
    gain = card["rival"]["comparisons"][0]["gain"]
    verdict = "not clearly different from"
    if gain["low"] > 0 or gain["high"] < 0:
        verdict = "better than" if gain["low"] > 0 else "worse than"
    what = "AUC gained" if card["lead"] == "auc" else "MAE saved"
    return f"It is {verdict} {card['rival']['name']}: the {what} is {interval_text(gain)}."


def _against(card: Result) -> list[Block]:
    if not (rival := card["rival"]):
        return [card.get("uncompared") or "No model was active when this one was trained."]
    both = {card["system"]: card["metrics"], rival["name"]: rival["metrics"]}
    note = "The model that was active at the time, on the same recordings of people new to both."
    return [
        experiment.metric_table("Both models on the reserve", both, note),
        experiment.gains_table("Difference", rival["comparisons"], card["lead"]),
    ]


def _data(card: Result) -> list[Block]:
    trained, settings = card["trained_on"], card["settings"]
    blocks: list[Block] = [
        f"It learned to {aim(card)} (label rule “{settings.get('label', '')}”) from "
        f"{trained['visits']} visits of {trained['participants']} participants of {card['study']}. "
        f"Cohort: {'; '.join(settings.get('where', ())) or 'everyone'}. "
        f"Tasks: {', '.join(filter(None, card['tasks'])) or 'not named'}.",
        Table(
            "Participants",
            **card["balance"],
            note=f"The test side is the reserve. Looks at it, with this one: {card['looks']}.",
        ),
    ]
    if card["exclusions"]:
        blocks.append(Table("Left out", ["Reason", "Recordings"], card["exclusions"]))
    return blocks
