"""A recording that reached staff some other way, such as by WhatsApp."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from analysis.audio import decode
from analysis.errors import UnusableAudio
from studies.access import audit
from studies.access.rights import Right, require
from studies.jobs.queue import enqueue
from studies.participants.models import Participant, Visit
from studies.recordings.intake import add_recording
from studies.recordings.jobs import analyse

CHECKED_AT_HZ = 16_000


class VoiceNoteForm(forms.Form):
    visit = forms.CharField(
        max_length=200,
        widget=forms.TextInput({"list": "visits", "autocomplete": "off"}),
        help_text="One of their visits, or a name for a new one.",
    )
    task = forms.CharField(max_length=200, initial="voice_note", help_text="What they were asked.")
    file = forms.FileField(help_text="As it arrived: Opus, M4A, MP3, WAV and the like.")

    def __init__(self, person: Participant, *args: Any) -> None:
        super().__init__(*args)
        self.person = person

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        try:
            decode(file.file, max_rate=CHECKED_AT_HZ)
        except UnusableAudio as reason:
            raise forms.ValidationError(f"{file.name} cannot be used: {reason}.") from reason
        return file

    def clean(self) -> None:
        self.person.refresh_from_db()
        if self.person.status == Participant.Status.WITHDRAWN:
            raise forms.ValidationError(f"{self.person} has withdrawn, so nothing can be added.")
        if self.person.status != Participant.Status.ENROLLED:
            raise forms.ValidationError(f"{self.person} has not consented.")


def attach(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(Participant, pk=pk)
    require(request.user, person.study, Right.COORDINATE)
    form = VoiceNoteForm(person, request.POST or None, request.FILES or None)
    if not form.is_valid():
        context = admin.site.each_context(request) | {
            "title": f"Attach a voice note to {person}",
            "opts": Participant._meta,
            "study": person.study,
            "visits": person.visits.order_by("order"),
            "form": form,
        }
        return TemplateResponse(request, "exchange/voice_note.html", context)
    file, task = form.cleaned_data["file"], form.cleaned_data["task"]
    with transaction.atomic():
        visit = _visit(person, form.cleaned_data["visit"])
        recording, is_new = add_recording(visit, file.file, name=file.name, task=task)
        if is_new:
            audit.record(request.user, "added", study=person.study, about=recording)
            enqueue(analyse, recording.pk)
    said = "is attached to" if is_new else "was already in"
    messages.success(request, f"{file.name} {said} visit {visit.name}.")
    return redirect("admin:participants_participant_change", person.pk)


def _visit(person: Participant, name: str) -> Visit:
    last = person.visits.aggregate(last=Max("order", default=-1))["last"]
    visits = person.visits.filter(name=name) or person.visits.filter(name__iexact=name)
    return visits.first() or person.visits.create(name=name, order=last + 1)
