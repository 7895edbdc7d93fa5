"""The pages that create a study and change its settings."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import slugify

from studies.access import audit
from studies.access.models import Membership, Study
from studies.staff.forms import MergeChanges
from studies.staff.pages import staff_page


class StudyForm(MergeChanges, forms.ModelForm):
    slug = forms.SlugField(
        label="Short name",
        max_length=50,
        required=False,
        help_text="Used in web addresses and commands. If empty, it is made from the name.",
    )

    class Meta:
        model = Study
        fields = ["name", "slug", "recruiting", "quota"]

    def clean_slug(self) -> str:
        made = slugify(self.cleaned_data.get("name", ""))[:50]
        if not (slug := self.cleaned_data["slug"] or made):
            raise forms.ValidationError("Give a short name in Latin letters or digits.")
        return slug


@permission_required("access.add_study", raise_exception=True)
def new_study(request: Any) -> HttpResponse:
    form = StudyForm(request.POST or None)
    if not form.is_valid():
        return staff_page(
            request, "staff/form.html", "New study", form=form, button="Create the study"
        )
    with transaction.atomic():
        study = form.save()
        study.memberships.create(user=request.user, role=Membership.Role.OWNER)
        audit.record(request.user, "added", study=study, about=study)
    return redirect("protocols:overview", study.slug)


def settings(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return staff_page(
            request, "staff/settings.html", "Settings", form=StudyForm(instance=study)
        )
    with transaction.atomic():
        form = StudyForm(request.POST, instance=Study.objects.select_for_update().get(pk=study.pk))
        if not form.is_valid():
            return staff_page(request, "staff/settings.html", "Settings", form=form)
        saved = form.save()
        if changed := ", ".join(form.changed_data):
            audit.record(request.user, "changed settings", study=saved, about=saved, detail=changed)
    messages.success(request, "The settings are saved.")
    return redirect("staff:settings", saved.slug)
