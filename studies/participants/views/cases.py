"""The list of a study's safety cases, and each case's page."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, may
from studies.participants import safety, scores, staff
from studies.participants.models import Case, CaseEntry
from studies.participants.views.people import ContactForm, PhoneForm, edit_contact, local_time
from studies.protocols.scales import scales_of
from studies.staff.forms import attempt, require_seen
from studies.staff.pages import staff_page
from studies.staff.submissions import acted

PER_PAGE = 50
UNCHOSEN = ("", "Choose")
KINDS = (CaseEntry.Kind.REACHED, CaseEntry.Kind.TRIED, CaseEntry.Kind.NOTE)
# Each button's required fields, its words in the audit trail, and its message.
ACTIONS = {
    "log": (("kind", "text"), "wrote in a case's log", "Saved in the case's log."),
    "take": ((), "took a case", "The case is yours."),
    "reassign": (("owner",), "reassigned a case", "The case is reassigned."),
    "close": (("outcome", "summary"), "closed a case", "The case is closed."),
}


def cases(request: HttpRequest, study: Study) -> HttpResponse:
    """Open cases by their deadlines, then closed ones, newest first."""
    wanted = request.GET.get("q", "").replace("\0", "").strip()
    rows = (
        safety.listed_cases(study)
        .filter(response__visit__participant__code__icontains=wanted)
        .prefetch_related("log")
        .order_by(F("closed_at").desc(nulls_first=True), "deadline", "pk")
    )
    page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
    return staff_page(request, "participants/cases.html", "Safety cases", page=page, wanted=wanted)


def _paragraphs(label: str) -> forms.CharField:
    return forms.CharField(label=label, max_length=20_000, widget=forms.Textarea({"rows": 3}))


class CaseForm(forms.Form):
    """The page's one form, so that a typed note is saved whichever button is pressed."""

    use_required_attribute = False

    kind = forms.ChoiceField(choices=[UNCHOSEN, *((each.value, each.label) for each in KINDS)])
    text = _paragraphs("What happened")
    outcome = forms.ChoiceField(choices=[UNCHOSEN, *Case.Outcome.choices])
    summary = _paragraphs("What was done")
    owner: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label="New owner", empty_label=UNCHOSEN[1], help_text="They get an email."
    )

    def __init__(self, case: Case, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        self.action = data.get("action", "") if data else ""
        required = ACTIONS[self.action][0] if self.action in ACTIONS else ()
        for name, field in self.fields.items():
            field.required = name in required
        others = staff.responders(case.study).exclude(pk=case.owner_id or 0)
        self.fields["owner"].queryset = others  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.action not in ACTIONS:
            raise forms.ValidationError("Press one of the buttons.")


def case(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    form = CaseForm(get_object_or_404(study.cases, pk=pk), request.POST or None)
    if not attempt(form, lambda given: _act(request, study, pk, form.action, given)):
        return _case_page(request, study.cases.get(pk=pk), form)
    note = " Your note is in the log." if form.cleaned_data["text"] and form.action != "log" else ""
    messages.success(request, ACTIONS[form.action][2] + note)
    if form.action == "close" or not form.cleaned_data["summary"]:
        return redirect(request.path)
    found = study.cases.get(pk=pk)  # the page comes back with the summary that is not sent yet
    unsent = {name: form.cleaned_data[name] for name in ("outcome", "summary")}
    return acted(_case_page(request, found, CaseForm(found, initial=unsent)))


@transaction.atomic
def _act(request: HttpRequest, study: Study, pk: int, action: str, given: dict[str, Any]) -> None:
    found, user = study.cases.select_for_update().get(pk=pk), cast(User, request.user)
    if action != "log":
        if found.closed_at:
            raise Refused("This case is closed already. You can still add to its log.")
        require_seen(request, found.state)
    if given["text"]:
        found.log.create(kind=given["kind"] or CaseEntry.Kind.NOTE, text=given["text"], author=user)
    if action == "close":
        safety.close(found, outcome=given["outcome"], summary=given["summary"], by=user)
    elif action != "log":
        safety.reassign(found, owner=user if action == "take" else given["owner"], by=user)
    audit.record(user, ACTIONS[action][1], study=study, about=found)


def _case_page(request: HttpRequest, case: Case, form: CaseForm) -> HttpResponse:
    audit.record(request.user, "viewed", study=case.study, about=case, once_in=audit.REPEAT_WINDOW)
    person = case.participant
    current = (person.governing or case.protocol).definition.safety
    return staff_page(
        request,
        "participants/case.html",
        f"{case}: {person}",
        case=case,
        participant=person,
        local_time=local_time(person),
        totals=scores.totals(case.response.visit, scales_of(case.study)),
        safety=current if current.plan else case.protocol.definition.safety,
        log=case.log.select_related("author"),
        alerts=case.alerts.select_related("to").order_by("pk"),
        form=form,
        may_see_contact=staff.may_see_contact(request.user, case),
        **_self_harm_answers(case),
    )


def _self_harm_answers(case: Case) -> dict[str, str]:
    """The question, its highest answer and, if that has changed, the one that the form holds."""
    response, instrument = case.response, case.response.instrument
    assert instrument and instrument.self_harm_item
    item = instrument.self_harm_item
    choices, highest = instrument.choices_of(item), response.self_harm_answer
    latest = response.answers.get(item)
    held = "no answer" if latest is None else choices[latest]
    asked = {"question": instrument.numbered[item], "questionnaire": instrument.title}
    if instrument.self_harm_level(latest) == highest:
        return asked | {"answer": held}
    at_level = (text for n, text in enumerate(choices) if instrument.self_harm_level(n) == highest)
    return asked | {"answer": " or ".join(at_level), "later_answer": held}


def contact(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.cases, pk=pk)
    if not staff.may_see_contact(request.user, found):
        raise PermissionDenied("Take the case first.")
    has_all = all(may(request.user, study, right) for right in (Right.COORDINATE, Right.CONTACTS))
    then = redirect("participants:case", study.slug, pk)
    return edit_contact(
        request, study, found.participant.pk, ContactForm if has_all else PhoneForm, then
    )
