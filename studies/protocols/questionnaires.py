"""Scored questionnaires as data: their schema, their scoring and the three built-in ones."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from analysis.errors import Refused
from studies.protocols.scales import SCALES, Scale
from studies.protocols.schema import Line, Name, OptionalLine, Part, field_error

Choices = Annotated[tuple[Line, ...], Field(max_length=50)]
Points = Annotated[tuple[Annotated[int, Field(ge=0, le=1000)], ...], Field(max_length=50)]


class Item(Part):
    text: Line
    choices: Choices = ()  # none: the questionnaire's choices and points
    points: Points = ()
    reversed: bool = False  # scored as lowest + highest - points
    subscales: tuple[Name, ...] = Field(default=(), max_length=20)
    self_harm: bool = False  # any answer above the lowest score is a report


class Band(Part):
    lowest: int = Field(ge=0)
    name: Line
    subscale: Name | None = None  # None: a band of the total


class Questionnaire(Part):
    """Items whose points are summed. An answer is the index of a choice; items count from "1"."""

    name: Name
    title: Line
    stem: OptionalLine = ""
    credit: OptionalLine = ""
    choices: Choices = ()
    points: Points = ()  # one for each choice. None: 0, 1, 2 and so on
    items: tuple[Item, ...] = Field(min_length=1, max_length=200)
    bands: tuple[Band, ...] = Field(default=(), max_length=100)
    remission: int | None = Field(default=None, ge=0)
    most_skipped: int = Field(default=0, ge=0)  # up to this many, a total is prorated

    @model_validator(mode="after")
    def _check_items(self) -> Self:
        for index, item in enumerate(self.items):
            location = ("items", index, "choices") if item.choices or item.points else ("choices",)
            source = item if item.choices or item.points else self
            if source.points and len(source.points) != len(source.choices):
                raise field_error("Give points for every choice, or for none.", *location)
            if len(set(source.points or source.choices)) < 2:
                raise field_error("Give at least two choices with different points.", *location)
            if len(set(source.choices)) < len(source.choices):
                raise field_error("A choice is listed twice.", *location)
        flagged = [index for index, item in enumerate(self.items) if item.self_harm]
        if len(flagged) > 1:
            message = f"Item {flagged[0] + 1} is the self-harm item already. There can be only one."
            raise field_error(message, "items", flagged[1], "self_harm")
        if self.most_skipped >= len(self.items):
            raise field_error("A total needs at least one answered item.", "most_skipped")
        return self

    @model_validator(mode="after")
    def _check_bands(self) -> Self:
        scales = self.scales()
        for band in self.bands:
            scale = scales.get(self._key(band.subscale))
            if scale is None:
                raise field_error(f"No item is in the subscale “{band.subscale}”.", "bands")
            if band.lowest > scale.highest:
                message = f"“{band.name}” starts above the highest total, {scale.highest}."
                raise field_error(message, "bands")
        if len({(band.subscale, band.lowest) for band in self.bands}) < len(self.bands):
            raise field_error("Two bands start at the same total.", "bands")
        total = scales[self.name]
        if self.remission is not None and not total.lowest <= self.remission < total.highest:
            raise field_error(f"Totals run from {total.lowest} to {total.highest}.", "remission")
        return self

    @property
    def numbered(self) -> dict[str, str]:
        """Each item's text, by its number."""
        return {str(number): item.text for number, item in enumerate(self.items, 1)}

    @property
    def self_harm_item(self) -> str | None:
        return next((str(n) for n, item in enumerate(self.items, 1) if item.self_harm), None)

    def choices_of(self, number: str) -> tuple[str, ...]:
        """The texts of an item's choices."""
        return self.items[int(number) - 1].choices or self.choices

    def points_of(self, number: str) -> list[int]:
        """What each of an item's choices adds to a total, after any reversal."""
        item = self.items[int(number) - 1]
        source = item if item.choices else self
        points = list(source.points or range(len(source.choices)))
        return [min(points) + max(points) - each for each in points] if item.reversed else points

    def self_harm_level(self, answer: int | None) -> int:
        """How far an answer to the self-harm item lies above its lowest score. 0 is no report."""
        if self.self_harm_item is None or answer is None:
            return 0
        points = self.points_of(self.self_harm_item)
        return points[answer] - min(points)

    @property
    def self_harm_choices(self) -> list[str]:
        """The choices of the self-harm item that count as a report."""
        choices = self.choices_of(self.self_harm_item) if self.self_harm_item else ()
        return [text for answer, text in enumerate(choices) if self.self_harm_level(answer)]

    def scales(self) -> dict[str, Scale]:
        """The scale of the total and of each subscale, by its key in a visit's scores."""
        scales = {}
        for subscale, numbers in self._item_groups().items():
            lowest, highest = self._range(numbers)
            scales[self._key(subscale)] = Scale(
                title=f"{self.title} {subscale.replace('_', ' ')}" if subscale else self.title,
                lowest=lowest,
                highest=highest,
                bands={band.lowest: band.name for band in self.bands if band.subscale == subscale},
                remission=None if subscale else self.remission,
            )
        return scales

    def scores(self, answers: Mapping[str, int]) -> dict[str, int]:
        """The total and the subscales' totals, without those that lack too many answers.

        A subscale may lack the same share of its items as the total may.
        """
        numbered = self.numbered
        for number, answer in answers.items():
            if number not in numbered or answer not in range(len(self.choices_of(number))):
                raise Refused(f"{self.name} has no answer {answer!r} to item {number!r}")
        return {
            self._key(subscale): self._prorated_sum(numbers, answers)
            for subscale, numbers in self._item_groups().items()
            if len(set(numbers) - set(answers)) * len(numbered) <= self.most_skipped * len(numbers)
        }

    def total(self, answers: Mapping[str, int]) -> int | None:
        """The sum, prorated over up to `most_skipped` items (halves round up); None with more.

        >>> [PHQ9.total(dict.fromkeys(items, 2)) for items in ("123456789", "1234567", "123456")]
        [18, 18, None]
        """
        return self.scores(answers).get(self.name)

    def prorated_scales(self, answers: Mapping[str, int]) -> set[str]:
        """The keys of the scales that have an unanswered item."""
        groups = self._item_groups().items()
        return {self._key(name) for name, numbers in groups if set(numbers) - set(answers)}

    def scores_like(self, other: Questionnaire) -> bool:
        """Whether the same answers give the same scores on every scale that both have."""
        own, theirs = self._item_groups(), other._item_groups()
        return all(own[name] == theirs[name] for name in own.keys() & theirs.keys()) and all(
            self.points_of(number) == other.points_of(number) for number in self.numbered
        )

    def texts(self) -> Iterator[str]:
        """Everything in it that a participant reads."""
        yield from (self.stem, *self.numbered.values())
        for number in self.numbered:
            yield from self.choices_of(number)
        yield self.credit

    def _key(self, subscale: str | None) -> str:
        return f"{self.name}_{subscale}" if subscale else self.name

    def _item_groups(self) -> dict[str | None, list[str]]:
        """The numbers of all items under None, and of each subscale's items under its name."""
        groups: dict[str | None, list[str]] = {}
        for number, item in enumerate(self.items, 1):
            for subscale in {None: None} | dict.fromkeys(item.subscales):
                groups.setdefault(subscale, []).append(str(number))
        return groups

    def _range(self, numbers: list[str]) -> tuple[int, int]:
        points = [self.points_of(number) for number in numbers]
        return sum(map(min, points)), sum(map(max, points))

    def _prorated_sum(self, numbers: list[str], answers: Mapping[str, int]) -> int:
        """Skipped items get the share of their range that the answered ones have of theirs."""
        answered = [number for number in numbers if number in answers]
        (lowest, highest), (floor, ceiling) = self._range(numbers), self._range(answered)
        earned = sum(self.points_of(number)[answers[number]] for number in answered) - floor
        return lowest + int(earned * (highest - lowest) / (ceiling - floor) + 0.5)


def _built_in(name: str, stem: str, items: tuple[Item, ...]) -> Questionnaire:
    """A questionnaire of the PHQ family, which share their choices and their authors."""
    scale = SCALES[name]
    return Questionnaire(
        name=name,
        title=scale.title,
        stem=stem,
        credit="Developed by Robert L. Spitzer, Janet B. W. Williams, Kurt Kroenke and colleagues, "
        "with an educational grant from Pfizer Inc.",
        choices=("Not at all", "Several days", "More than half the days", "Nearly every day"),
        items=items,
        bands=tuple(Band(lowest=lowest, name=band) for lowest, band in scale.bands.items()),
        remission=scale.remission,
        most_skipped=2,
    )


_PHQ_ITEMS = (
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
)
_PHQ_ITEM_9 = "Thoughts that you would be better off dead or of hurting yourself in some way"
_GAD_ITEMS = (
    "Feeling nervous, anxious, or on edge",
    "Not being able to stop or control worrying",
    "Worrying too much about different things",
    "Trouble relaxing",
    "Being so restless that it is hard to sit still",
    "Becoming easily annoyed or irritable",
    "Feeling afraid, as if something awful might happen",
)

PHQ8 = _built_in(
    "phq8",
    "Over the last 2 weeks, how often have you been bothered by any of the following problems?",
    tuple(Item(text=text) for text in _PHQ_ITEMS),
)
PHQ9 = _built_in("phq9", PHQ8.stem, (*PHQ8.items, Item(text=_PHQ_ITEM_9, self_harm=True)))
GAD7 = _built_in(
    "gad7",
    "Over the last 2 weeks, how often have you been bothered by the following problems?",
    tuple(Item(text=text) for text in _GAD_ITEMS),
)

QUESTIONNAIRES = {each.name: each for each in (PHQ9, PHQ8, GAD7)}
