"""Previewing, piloting and publishing the draft, and reading the frozen versions."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.errors import Refused
from studies.access.models import Study
from studies.protocols import languages
from studies.protocols.drafts import draft_of
from studies.protocols.models import Protocol, latest
from studies.protocols.publishing import asks_consent_again, cautions, freeze, obstacles
from studies.protocols.sections import SECTIONS, changed_sections
from studies.protocols.views.editor import done
from studies.staff.forms import fingerprint, require_seen
from studies.staff.pages import staff_page

Stage = Protocol.Stage


def preview(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect("portal:join", freeze(study, draft_of(study), Stage.PREVIEW).token)


def pilot(request: HttpRequest, study: Study) -> HttpResponse:
    draft = draft_of(study)
    require_seen(request, draft.dump())
    version = freeze(study, draft, Stage.PILOT)
    return done(request, study, "opened a pilot", f"{version} is open.", "links")


def publish(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _publish(request, study)
    draft, published = draft_of(study), latest(study)
    changed = changed_sections(published.definition, draft) if published else []
    return staff_page(
        request,
        "protocols/publish.html",
        "Publish",
        seen=fingerprint(draft.dump(), published and published.pk),
        draft=draft,
        published=published,
        obstacles=list(obstacles(study, draft)),
        cautions=list(cautions(draft)),
        changed=[SECTIONS[name].title for name in changed],
        asks_again=asks_consent_again(study, draft),
        translations=languages.progress(study, draft),
    )


@transaction.atomic
def _publish(request: HttpRequest, study: Study) -> HttpResponse:
    Study.objects.select_for_update().get(pk=study.pk)
    draft, published = draft_of(study), latest(study)
    if published and published.definition == draft:
        messages.info(request, f"The draft is published already, as version {published.number}.")
        return redirect("protocols:links", study.slug)
    if request.POST.get("seen") != fingerprint(draft.dump(), published and published.pk):
        raise Refused("Nothing was published: the draft has changed. Check it again.")
    return done(request, study, "published", f"{freeze(study, draft)} is now in use.", "links")


def version(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.protocol_set.exclude(stage=Stage.PREVIEW), pk=pk)
    return staff_page(request, "protocols/version.html", str(found), version=found)


def consent(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    in_use = study.protocol_set.exclude(stage=Stage.PREVIEW).values("consent")
    found = get_object_or_404(study.consenttext_set.filter(pk__in=in_use), pk=pk)
    return staff_page(request, "protocols/consent.html", str(found), consent=found)
