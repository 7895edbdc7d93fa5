"""The built-in questionnaires and their scoring."""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.errors import Refused


@dataclass(frozen=True, slots=True)
class Questionnaire:
    """Items answered on one scale. An answer is the index of a choice; items count from "1"."""

    name: str
    stem: str
    items: tuple[str, ...]
    choices: tuple[str, ...]
    credit: str
    self_harm_item: str | None = None

    @property
    def numbered(self) -> dict[str, str]:
        return {str(number): text for number, text in enumerate(self.items, 1)}

    def total(self, answers: Mapping[str, int]) -> int | None:
        """The sum of the answers, or None if an item was skipped.

        >>> PHQ9.total(dict.fromkeys("123456789", 2)), PHQ9.total({"1": 3})
        (18, None)
        """
        for item, answer in answers.items():
            if item not in self.numbered or answer not in range(len(self.choices)):
                raise Refused(f"{self.name} has no answer {answer!r} to item {item!r}")
        return sum(answers.values()) if len(answers) == len(self.items) else None

    def reports_self_harm(self, answers: Mapping[str, int]) -> bool:
        return self.self_harm_item is not None and answers.get(self.self_harm_item, 0) > 0


PHQ9 = Questionnaire(
    name="phq9",
    stem="Over the last 2 weeks, how often have you been bothered by any of the following "
    "problems?",
    items=(
        "Little interest or pleasure in doing things",
        "Feeling down, depressed, or hopeless",
        "Trouble falling or staying asleep, or sleeping too much",
        "Feeling tired or having little energy",
        "Poor appetite or overeating",
        "Feeling bad about yourself — or that you are a failure or have let yourself or your "
        "family down",
        "Trouble concentrating on things, such as reading the newspaper or watching television",
        "Moving or speaking so slowly that other people could have noticed? Or the opposite — "
        "being so fidgety or restless that you have been moving around a lot more than usual",
        "Thoughts that you would be better off dead or of hurting yourself in some way",
    ),
    choices=("Not at all", "Several days", "More than half the days", "Nearly every day"),
    credit="The PHQ-9 was developed by Robert L. Spitzer, Janet B. W. Williams, Kurt Kroenke and "
    "colleagues, with an educational grant from Pfizer Inc.",
    self_harm_item="9",
)

QUESTIONNAIRES = {PHQ9.name: PHQ9}
