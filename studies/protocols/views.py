"""The staff pages on which a study is designed. Any member may look; only owners may change."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study, studies_of
from studies.access.qr import qr_svg
from studies.access.responses import download, staff_page
from studies.access.rights import Right, may, require
from studies.protocols import files, languages
from studies.protocols.drafts import draft_of, fingerprint, save_draft
from studies.protocols.editing import Section
from studies.protocols.links import PROLIFIC, join_link
from studies.protocols.models import Protocol, latest
from studies.protocols.publishing import asks_consent_again, freeze, obstacles
from studies.protocols.sections import SECTIONS, changed_sections
from studies.protocols.translating import Translation

Stage = Protocol.Stage
Recruitment = forms.modelform_factory(Study, fields=["recruiting", "quota"])


def overview(request: HttpRequest, study: Study) -> HttpResponse:
    draft, published, pilot = draft_of(study), latest(study), latest(study, Stage.PILOT)
    versions = study.protocol_set.exclude(stage=Stage.PREVIEW).select_related("consent")
    return _page(
        request,
        study,
        "protocols/overview.html",
        title="Protocol",
        sections=[(name, each.title, each.summary(draft)) for name, each in SECTIONS.items()],
        translations=languages.progress(draft),
        obstacles=list(obstacles(study, draft)),
        published=published,
        changed=changed_sections(published.definition, draft) if published else [],
        pilot_is_behind=pilot and pilot.definition != draft,
        versions=versions.defer("document").order_by("-published_at"),
    )


def section(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    kind: type[Section]
    if name in SECTIONS:
        kind, args = SECTIONS[name], []
    elif name.startswith("languages/"):
        kind, args = Translation, [name.removeprefix("languages/")]
    else:
        raise Http404
    if request.method != "POST":
        form = kind(study, None, *args)
    elif not (form := kind.submit(study, request.POST, *args)).faulty:
        return _done(request, study, f"Saved to the draft: {form.title}.")
    return _page(request, study, form.page, title=form.title, form=form)


def read(request: HttpRequest, study: Study) -> HttpResponse:
    return _page(request, study, "protocols/draft.html", title="Draft", definition=draft_of(study))


@require_POST
def preview(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect("portal:join", freeze(study, draft_of(study), Stage.PREVIEW).token)


@require_POST
def pilot(request: HttpRequest, study: Study) -> HttpResponse:
    version = freeze(study, draft_of(study), Stage.PILOT)
    return _done(request, study, f"{version} is open.", to="links")


def publish(request: HttpRequest, study: Study) -> HttpResponse:
    draft, published = draft_of(study), latest(study)
    seen = fingerprint([draft.model_dump(mode="json"), published and published.pk])
    if request.POST.get("seen") == seen:
        return _done(request, study, f"{freeze(study, draft)} is in use.", to="links")
    if request.method == "POST":
        messages.warning(request, "Nothing was published: the draft has changed. Check it again.")
    changed = changed_sections(published.definition, draft) if published else []
    return _page(
        request,
        study,
        "protocols/publish.html",
        title="Publish",
        seen=seen,
        published=published,
        obstacles=list(obstacles(study, draft)),
        changed=[SECTIONS[name].title for name in changed],
        asks_again=asks_consent_again(study, draft),
        translations=languages.progress(draft),
    )


def links(request: HttpRequest, study: Study) -> HttpResponse:
    form = Recruitment(instance=study, label_suffix="")
    if request.method == "POST":
        require(request.user, study, Right.MANAGE)
        form = Recruitment(request.POST, instance=study, label_suffix="")
        if form.is_valid():
            form.save()
            return _done(request, study, "Saved the recruitment settings.", to="links")
    shown = [
        {"stage": stage, "url": url, "prolific": url + PROLIFIC, "qr": qr_svg(url)}
        for stage in (Stage.PUBLISHED, Stage.PILOT)
        if (url := join_link(request, study, stage))
    ]
    context = {"links": shown, "form": form, "public": bool(settings.PATAKA_URL)}
    return _page(request, study, "protocols/links.html", title="Links", **context)


def qr(request: HttpRequest, study: Study, stage: str) -> HttpResponse:
    if not (url := join_link(request, study, stage)):
        raise Http404
    return _download(qr_svg(url), f"{study.slug}-{stage}-qr.svg", "image/svg+xml")


def save(request: HttpRequest, study: Study, version: int | None = None) -> HttpResponse:
    definition, name = draft_of(study), "draft"
    if version is not None:
        frozen = get_object_or_404(study.protocol_set, pk=version)
        definition, name = frozen.definition, f"{frozen.stage}-{frozen.number}"
    return _download(files.dump(definition), f"{study.slug}-{name}.json", "application/json")


def load(request: HttpRequest, study: Study) -> HttpResponse:
    fault = ""
    if request.method == "POST":
        try:
            if "file" not in request.FILES:
                raise Refused("Choose a file.")
            save_draft(study, files.load(request.FILES["file"]))  # type: ignore[arg-type]
        except Refused as reason:
            fault = str(reason)
        else:
            advice = "Check that its contact, safety plan and completion code suit this study."
            return _done(request, study, f"Loaded a file into the draft. {advice}")
    return _page(request, study, "protocols/load.html", title="Load a protocol", fault=fault)


def urls() -> list[URLPattern]:
    return [
        _door("", overview),
        _door("read/", read),
        _door("links/", links),
        _door("links/<slug:stage>.svg", qr),
        _door("save/", save),
        _door("save/<int:version>/", save),
        _door("edit/<path:name>/", section, owners_only=True),
        *(
            _door(f"{view.__name__}/", view, owners_only=True)
            for view in (preview, pilot, publish, load)
        ),
    ]


def _door(route: str, view: Callable[..., Any], *, owners_only: bool = False) -> URLPattern:
    def enter(request: HttpRequest, pk: int, **kwargs: Any) -> HttpResponse:
        study = get_object_or_404(studies_of(request.user), pk=pk)
        if owners_only:
            require(request.user, study, Right.MANAGE)
        try:
            return view(request, study, **kwargs)
        except Refused as reason:
            messages.error(request, str(reason))
            return redirect("admin:design_overview", study.pk)

    name = f"design_{view.__name__}"
    return path(f"design/<int:pk>/{route}", admin.site.admin_view(enter), name=name)


def _page(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    context |= {"study": study, "may_edit": may(request.user, study, Right.MANAGE)}
    return staff_page(request, template, context)


def _done(request: HttpRequest, study: Study, what: str, *, to: str = "overview") -> HttpResponse:
    """Say what was done, and keep it in the study's history."""
    LogEntry.objects.log_actions(request.user.pk or 0, [study], CHANGE, what)
    audit.record(request.user, "edited", study=study, about=study, detail=what)
    messages.success(request, what)
    return redirect(f"admin:design_{to}", study.pk)


def _download(content: str, name: str, kind: str) -> HttpResponse:
    return download(content, name, f"{kind}; charset=utf-8")
