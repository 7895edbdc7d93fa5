"""The pages on which staff correct what a study holds."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from statistics import mean
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.tables.people import shown
from analysis.tables.wording import counted
from studies.access.models import Study
from studies.importing import correction_forms as forms
from studies.importing import corrections
from studies.importing.corrections import Author
from studies.importing.holdings import Holdings, lock
from studies.participants.models import Participant, Visit
from studies.recordings.covariates import covariate_names
from studies.staff.forms import attempt, require_seen
from studies.staff.pages import View, staff_page

PER_PAGE = 50
MOST_VISIT_NAMES = 500  # a form has a field for each
PLACES = "Give each visit its place. Any numbers will do, so 1.5 goes between 1 and 2."


def _atomic_if_sent(view: View) -> View:
    """A form is read and acted on in one transaction. Merely showing it takes no lock."""

    @wraps(view)
    def wrapped(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return (transaction.atomic(view) if request.POST else view)(request, *args, **kwargs)

    return wrapped


def history(request: HttpRequest, study: Study) -> HttpResponse:
    rows = study.corrections.select_related("participant", "made_by")
    page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
    return staff_page(request, "importing/corrections.html", "Corrections", corrections=page)


@_atomic_if_sent
def correct_participant(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person = _person(request, study, pk=pk)
    form = forms.PersonForm(person, request.POST or None)

    def correct(by: Author) -> None:
        corrections.correct_person(by, person, form.changes(), form.changes(forms.COVARIATE))

    context: dict[str, Any] = {
        "template": "importing/correct_participant.html",
        "visits": person.visits.annotate(takes=Count("recordings")).order_by("order", "pk"),
        "corrections": person.corrections.select_related("made_by"),
    }
    return _page(request, study, person, f"Correct the data of {person}", form, correct, **context)


@_atomic_if_sent
def correct_visit(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person, visit = _visit(request, study, pk)
    form = forms.VisitForm(visit, request.POST or None)

    def correct(by: Author) -> None:
        given = (form.changes(prefix) for prefix in ("", forms.SCORE, forms.COVARIATE))
        corrections.correct_visit(by, visit, *given)

    context: dict[str, Any] = {
        "template": "importing/correct_visit.html",
        "recordings": visit.recordings.order_by("task", "pk"),
    }
    return _page(request, study, person, f"Correct {visit}", form, correct, **context)


@_atomic_if_sent
def reorder_visits(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    person = _person(request, study, pk=pk) if pk else None
    names = [v.name for v in person.visits.order_by("order", "pk")] if person else _names(study)
    form = forms.OrderForm(names[:MOST_VISIT_NAMES], request.POST or None)

    def reorder(by: Author) -> None:
        corrections.reorder_visits(by, form.ordered(), person)

    title = f"Order of the visits of {person}" if person else "Order of everyone's visits"
    return _page(request, study, person, title, form, reorder, seen=names, intro=PLACES)


@_atomic_if_sent
def merge_visit(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person, visit = _visit(request, study, pk)
    others = {each.pk: each for each in person.visits.exclude(pk=pk).order_by("order")}
    names = {key: each.name for key, each in others.items()}
    form = forms.PickForm("Merge it into", names, request.POST or None)

    def merge(by: Author) -> None:
        corrections.merge_visits(by, visit, others[int(form.cleaned_data["picked"])])

    intro = f"Its {_contents(visit)} move to the other visit, and {visit.name} is deleted."
    context: dict[str, Any] = {"seen": [intro, names], "intro": intro, "button": "Merge"}
    return _page(request, study, person, f"Merge {visit}", form, merge, **context)


@_atomic_if_sent
def delete_visit(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person, visit = _visit(request, study, pk)
    form = forms.ReasonForm(request.POST or None)
    intro = f"Its {_contents(visit)} are deleted for good, audio included."
    seen = [intro, list(visit.recordings.order_by("pk").values_list("pk", flat=True))]

    def delete(by: Author) -> None:
        corrections.delete_visit(by, visit)

    context: dict[str, Any] = {"seen": seen, "intro": intro, "button": "Delete", "danger": True}
    return _page(request, study, person, f"Delete {visit}", form, delete, **context)


@_atomic_if_sent
def move_recording(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person = _person(request, study, visits__recordings=pk)
    recording = get_object_or_404(Holdings(study).recordings, pk=pk)
    place = {"visit": recording.visit.name, "task": recording.task}
    form = forms.MoveForm(person, request.POST or None, initial=place)

    def move(by: Author) -> None:
        given = form.cleaned_data
        corrections.move_recording(by, recording, given["visit"], given["task"])

    context: dict[str, Any] = {"seen": place, "button": "Move"}
    return _page(request, study, person, f"Move recording {pk} of {person}", form, move, **context)


@_atomic_if_sent
def rename_visits(request: HttpRequest, study: Study) -> HttpResponse:
    form = forms.RenameForm("Visit", {name: name for name in _names(study)}, request.POST or None)

    def rename(by: Author) -> None:
        corrections.rename_visits(by, form.cleaned_data["picked"], form.cleaned_data["name"])

    return _page(request, study, None, "Rename a visit for everyone", form, rename, button="Rename")


@_atomic_if_sent
def remove_covariate(request: HttpRequest, study: Study) -> HttpResponse:
    names = covariate_names(study)
    form = forms.PickForm("Covariate", {name: name for name in names}, request.POST or None)
    intro = (
        "It is removed for good from every participant, visit and recording, except where a "
        "participant answered it. Backups, exports and reports that exist keep what they hold."
    )

    def remove(by: Author) -> None:
        corrections.remove_covariate(by, form.cleaned_data["picked"])

    context: dict[str, Any] = {"intro": intro, "button": "Remove", "danger": True}
    return _page(request, study, None, "Remove a covariate everywhere", form, remove, **context)


def _page(
    request: HttpRequest,
    study: Study,
    person: Participant | None,
    title: str,
    form: Any,
    action: Callable[[Author], None],
    *,
    seen: Any = None,
    template: str = "importing/correct.html",
    **context: Any,
) -> HttpResponse:
    """Show a correction's form, or act on it. `seen` is what must not have changed meanwhile."""

    @transaction.atomic
    def act(given: dict[str, Any]) -> None:
        if person is None:
            lock(study.participants.all())
        require_seen(request, seen)
        action(Author(request.user, study, given["reason"]))

    if not attempt(form, act):
        return staff_page(request, template, title, form=form, state=seen, person=person, **context)
    messages.success(request, "The correction is saved.")
    if person:
        return redirect("importing:correct_participant", study.slug, person.pk)
    return redirect("importing:corrections", study.slug)


def _person(request: HttpRequest, study: Study, **lookup: Any) -> Participant:
    """One of the study's people, locked if a form is about to change their data."""
    person = get_object_or_404(study.participants, **lookup)
    if request.POST:
        lock(study.participants.filter(pk=person.pk))
    return get_object_or_404(study.participants, pk=person.pk)


def _visit(request: HttpRequest, study: Study, pk: int) -> tuple[Participant, Visit]:
    person = _person(request, study, visits=pk)
    return person, get_object_or_404(person.visits, pk=pk)


def _names(study: Study) -> list[str]:
    """The names of the study's visits, in the order that people have them on average."""
    places = defaultdict(list)
    for names in Holdings(study).visit_names.values():
        for place, name in enumerate(names):
            places[name].append(place)
    return sorted(places, key=lambda name: (mean(places[name]), name))


def _contents(visit: Visit) -> str:
    scores = ", ".join(f"{name} {shown(value)}" for name, value in sorted(visit.scores.items()))
    return f"{counted(visit.recordings.count(), 'recording')} and its scores ({scores or 'none'})"
