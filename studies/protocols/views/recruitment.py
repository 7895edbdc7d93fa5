"""The page of a study's links, with its recruitment settings and its waves on Prolific."""

from django import forms
from django.conf import settings
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse

from analysis.errors import Refused
from studies.access.models import Study
from studies.access.qr import qr_svg
from studies.access.rights import Right, require
from studies.protocols.links import PROLIFIC, join_link
from studies.protocols.models import Protocol
from studies.protocols.views.editor import done
from studies.protocols.waves import WaveForm
from studies.staff.forms import MergeChanges
from studies.staff.pages import download, staff_page


class RecruitmentForm(MergeChanges, forms.ModelForm):
    class Meta:
        model = Study
        fields = ["recruiting", "quota"]


def links(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return _page(request, study)
    require(request.user, study, Right.MANAGE)
    with transaction.atomic():
        locked = Study.objects.select_for_update().get(pk=study.pk)
        if "prolific_id" in request.POST:
            if not (wave := WaveForm(locked, request.POST)).is_valid():
                return _page(request, study, wave_form=wave)
            return done(request, study, "added a wave", f"Registered the {wave.save()}.", "links")
        form = RecruitmentForm(request.POST, instance=locked, label_suffix="")
        if not form.is_valid():
            return _page(request, study, form=form)
        form.save()
        return done(
            request, study, "changed recruitment", "Saved the recruitment settings.", "links"
        )


def _page(request: HttpRequest, study: Study, **bound: forms.BaseForm) -> HttpResponse:
    shown = [
        {"stage": stage, "url": url, "prolific": url + PROLIFIC, "qr": qr_svg(url)}
        for stage in (Protocol.Stage.PUBLISHED, Protocol.Stage.PILOT)
        if (url := join_link(request, study, stage))
    ]
    blank = {"form": RecruitmentForm(instance=study, label_suffix=""), "wave_form": WaveForm(study)}
    return staff_page(
        request,
        "protocols/links.html",
        "Links and recruitment",
        links=shown,
        public=settings.PATAKA_URL.startswith("https:"),
        **blank | bound,
    )


def remove_wave(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if not (wave := study.waves.filter(pk=pk).first()):
        raise Refused("That wave is removed already.")
    wave.delete()
    return done(request, study, "removed a wave", f"Removed the {wave}.", "links")


def qr(request: HttpRequest, study: Study, stage: str) -> HttpResponse:
    if stage == Protocol.Stage.PREVIEW or not (url := join_link(request, study, stage)):
        raise Http404
    return download(qr_svg(url), f"{study.slug}-{stage}-qr.svg", "image/svg+xml; charset=utf-8")
