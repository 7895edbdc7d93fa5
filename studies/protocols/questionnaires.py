"""The built-in questionnaires, and the scales whose totals staff enter."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from analysis.errors import Refused

MOST_PRORATED = 2


@dataclass(frozen=True, slots=True)
class Scale:
    title: str
    highest: int
    bands: Mapping[int, str]  # each band's name, by its lowest total

    def band(self, total: float) -> str:
        """The band that a total lies in, or nothing for a scale without bands.

        >>> SCALES["phq9"].band(14), SCALES["phq9"].band(15)
        ('moderate', 'moderately severe')
        """
        return next((name for low, name in reversed([*self.bands.items()]) if total >= low), "")


PHQ_BANDS = {0: "minimal", 5: "mild", 10: "moderate", 15: "moderately severe", 20: "severe"}
SCALES = {
    "phq9": Scale("PHQ-9", 27, PHQ_BANDS),
    "phq8": Scale("PHQ-8", 24, PHQ_BANDS),
    "gad7": Scale("GAD-7", 21, {0: "minimal", 5: "mild", 10: "moderate", 15: "severe"}),
    "bdi2": Scale("BDI-II", 63, {0: "minimal", 14: "mild", 20: "moderate", 29: "severe"}),
    "hamd": Scale("HAM-D", 76, {}),  # its versions and their bands differ between studies
}


@dataclass(frozen=True, slots=True)
class Questionnaire:
    """Items answered on one scale. An answer is the index of a choice; items count from "1"."""

    name: str
    items: tuple[str, ...]
    credit: str
    stem: str
    self_harm_item: str | None = None
    choices: tuple[str, ...] = (
        "Not at all",
        "Several days",
        "More than half the days",
        "Nearly every day",
    )

    @property
    def numbered(self) -> dict[str, str]:
        return {str(number): text for number, text in enumerate(self.items, 1)}

    def total(self, answers: Mapping[str, int]) -> int | None:
        """The sum, prorated over up to two skipped items (halves round up); None with more.

        >>> [PHQ9.total(dict.fromkeys(items, 2)) for items in ("123456789", "1234567", "123456")]
        [18, 18, None]
        """
        for item, answer in answers.items():
            if item not in self.numbered or answer not in range(len(self.choices)):
                raise Refused(f"{self.name} has no answer {answer!r} to item {item!r}")
        if len(self.items) - len(answers) > MOST_PRORATED:
            return None
        return int(sum(answers.values()) * len(self.items) / len(answers) + 0.5)

    def reports_self_harm(self, answers: Mapping[str, int]) -> bool:
        return self.self_harm_item is not None and answers.get(self.self_harm_item, 0) > 0

    def texts(self) -> tuple[str, ...]:
        """What a study must translate to offer it in another language."""
        return (self.stem, *self.items, *self.choices)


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
    credit="Developed by Robert L. Spitzer, Janet B. W. Williams, Kurt Kroenke and colleagues, "
    "with an educational grant from Pfizer Inc.",
    self_harm_item="9",
)
PHQ8 = replace(PHQ9, name="phq8", items=PHQ9.items[:8], self_harm_item=None)
GAD7 = Questionnaire(
    name="gad7",
    stem="Over the last 2 weeks, how often have you been bothered by the following problems?",
    items=(
        "Feeling nervous, anxious, or on edge",
        "Not being able to stop or control worrying",
        "Worrying too much about different things",
        "Trouble relaxing",
        "Being so restless that it is hard to sit still",
        "Becoming easily annoyed or irritable",
        "Feeling afraid, as if something awful might happen",
    ),
    credit=PHQ9.credit,
)

QUESTIONNAIRES = {each.name: each for each in (PHQ9, PHQ8, GAD7)}
