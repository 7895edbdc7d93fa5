"""The base form of the editor's sections. Each shows one part of the draft and saves only that."""

import re
from typing import Any, Self

from django.db import transaction
from django.http import QueryDict
from django.utils.text import slugify

from studies.access.models import Study
from studies.protocols.definition import Definition
from studies.protocols.drafts import draft_of, save_draft
from studies.protocols.fields import PlainForm
from studies.protocols.rows import Row
from studies.protocols.validation import Error, Location, rule_errors, validate
from studies.staff.forms import fingerprint

Fields = dict[str, Any]

CONFLICT = (
    "Someone else changed this section while you had it open. Their version is shown here. Take "
    "from it what you need, and save again to replace it with yours."
)


class Section(PlainForm):
    """A form with its own fields and, if it has a `list_name`, a row for each item of that list.

    The page posts each row's prefix as `row`, so rows are added, removed and ordered by where
    they stand on it.
    """

    title = ""
    intro = ""
    page = "protocols/section.html"
    parts: tuple[str, ...] = ()  # the definition's fields that this section edits
    list_name = ""
    row_form: type[Row] = Row
    theirs: Section | None = None  # after a conflict, the section as it is stored

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        self.study, self.definition = study, draft_of(study)
        self.document = self.definition.model_dump(mode="json")
        super().__init__(data, initial=self.initial_values())
        if data is None:
            items = enumerate(self.items())
            self.rows = [self.row_form(initial=item, prefix=f"r{at}") for at, item in items]
        else:
            self.rows = [self.row_form(data, prefix=prefix) for prefix in data.getlist("row")]

    @staticmethod
    def summary(definition: Definition) -> str:
        """A line for the protocol's overview."""
        raise NotImplementedError

    def initial_values(self) -> Fields:
        return self.document

    def items(self) -> list[Fields]:
        """The initial values of each row."""
        return self.document.get(self.list_name, [])

    def changes(self) -> Fields:
        """The definition's fields as they were typed."""
        changes = {name: self.cleaned_data.get(name) for name in self.parts}
        return changes | ({self.list_name: self.typed_items()} if self.list_name else {})

    def save(self, definition: Definition) -> None:
        save_draft(self.study, definition)

    def seen(self) -> str:
        """A fingerprint of what the form would replace."""
        return fingerprint([self.document[name] for name in self.parts])

    def blank_rows(self) -> dict[str, Row]:
        """The rows that the page's buttons add, by each button's label."""
        additions = self.row_form.additions.items()
        return {label: self.row_form(initial=item, prefix="__row__") for label, item in additions}

    @property
    def has_errors(self) -> bool:
        return any(form.errors for form in (self, *self.rows))

    @classmethod
    @transaction.atomic
    def submit(cls, study: Study, data: QueryDict, *args: str) -> Self:
        """Validate the form and save it unless it `has_errors`, all under the study's lock."""
        Study.objects.select_for_update().get(pk=study.pk)
        form = cls(study, data, *args)
        form.full_clean()
        for row in form.rows:
            row.full_clean()
        if data.get("seen") != form.seen():
            form.show_conflict(*args)
        definition, errors = validate(form.document | form.changes())
        inherited = rule_errors(form.definition)  # from an older draft: mended in their own section
        for error in errors:
            if (location := form.locate(error.location)) is not None:
                form.show_error(location, error.message)
            elif error not in inherited and not form.may_leave(error):
                form.add_error(None, str(error))
        if definition and not form.has_errors:
            form.save(definition)
        return form

    def show_conflict(self, *args: str) -> None:
        self.add_error(None, CONFLICT)
        self.theirs = type(self)(self.study, None, *args)

    def locate(self, location: Location) -> Location | None:
        """A location in the definition as one in this form, or None if it lies outside."""
        return location if location[0] in self.parts else None

    def may_leave(self, error: Error) -> bool:
        """Whether an error elsewhere may wait. A translation can only follow its original."""
        return error.location[0] == "translations" and "translations" not in self.parts

    def show_error(self, location: Location, message: str) -> None:
        form: PlainForm = self
        if len(location) > 1 and location[0] == self.list_name:
            form = self.rows[int(location[1])]
        name = next((str(at) for at in reversed(location) if at in form.fields), None)
        if name not in form.errors:
            form.add_error(name, message)

    def typed_items(self) -> list[Fields]:
        items = [row.item() for row in self.rows]
        if source := self.row_form.named_after:
            others = [*self.document["background"], *self.document["questions"]]
            taken = {item["name"] for item in (*items, *others)}
            for item in items:
                item["name"] = item["name"] or unused_name(item[source] or "", taken)
                taken.add(item["name"])
        return items


def unused_name(text: str, taken: set[str], default: str = "question") -> str:
    """Make a short name from a text.

    >>> unused_name("2. Do you sleep well?", {"do_you_sleep_well"})
    'do_you_sleep_well_2'
    """
    stem = re.sub(r"^[^a-z]+", "", slugify(text)).replace("-", "_")[:30].rstrip("_") or default
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
