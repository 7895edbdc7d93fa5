"""The draft's overview, its sections and its files."""

from typing import IO

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.protocols import files, languages, translation_files
from studies.protocols.drafts import draft_of, save_draft
from studies.protocols.editing import Section
from studies.protocols.instruments import NEW, Instrument
from studies.protocols.models import Protocol, latest
from studies.protocols.publishing import obstacles
from studies.protocols.sections import SECTIONS, changed_sections
from studies.protocols.translating import Translation
from studies.staff.forms import fingerprint
from studies.staff.pages import download, staff_page

JSON, CSV = "application/json; charset=utf-8", "text/csv; charset=utf-8"


def done(request: HttpRequest, study: Study, action: str, message: str, to: str) -> HttpResponse:
    """Say what was done, record it in the audit trail and go to one of the protocol's pages."""
    audit.record(request.user, action, study=study, about=study, detail=message)
    messages.success(request, message)
    return redirect(f"protocols:{to}", study.slug)


def overview(request: HttpRequest, study: Study) -> HttpResponse:
    draft, published, pilot = draft_of(study), latest(study), latest(study, Protocol.Stage.PILOT)
    versions = study.protocol_set.exclude(stage=Protocol.Stage.PREVIEW).select_related("consent")
    return staff_page(
        request,
        "protocols/overview.html",
        "Protocol",
        draft=draft,
        sections=[(name, each.title, each.summary(draft)) for name, each in SECTIONS.items()],
        translations=languages.progress(study, draft),
        obstacles=list(obstacles(study, draft)),
        published=published,
        changed=changed_sections(published.definition, draft) if published else [],
        pilot_is_behind=pilot and pilot.definition != draft,
        versions=versions.defer("document").order_by("-published_at"),
    )


def section(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    kind, args = _section_named(request, study, name)
    if request.method != "POST":
        form = kind(study, None, *args)
    elif not (form := kind.submit(study, request.POST, *args)).has_errors:
        message = f"Saved to the draft: {form.title}."
        return done(request, study, "edited the protocol", message, "overview")
    return staff_page(request, form.page, form.title, form=form)


def _section_named(
    request: HttpRequest, study: Study, name: str
) -> tuple[type[Section], list[str]]:
    """A form is taken even if its language or questionnaire has gone, so that nothing is lost."""
    if name in SECTIONS:
        return SECTIONS[name], []
    group, _, key = name.partition("/")
    draft, is_form = draft_of(study), request.method == "POST"
    if group == "languages" and (is_form or key in draft.languages):
        return Translation, [key]
    if group == "instruments" and (is_form or key in (NEW, *(i.name for i in draft.instruments))):
        return Instrument, [key]
    raise Http404


def translation_file(request: HttpRequest, study: Study, language: str) -> HttpResponse:
    """Download a language's texts, or show an uploaded file's translations ready to be saved."""
    draft = draft_of(study)
    if language not in draft.languages:
        raise Http404
    places = languages.to_translate(study, draft, language)
    known = draft.translations.get(language, {})
    if request.method != "POST":
        content = translation_files.dump(language, places, known)
        return download(content, f"{study.slug}-{language}.csv", CSV)
    loaded = translation_files.load(_uploaded(request), language, [*places, *known])
    proposed = {text: new for text, new in loaded.items() if new != known.get(text)}
    if not proposed:
        raise Refused("The file has no new or changed translations.")
    form = Translation(study, None, language, proposed)
    return staff_page(request, form.page, form.title, form=form)


def read(request: HttpRequest, study: Study) -> HttpResponse:
    return staff_page(request, "protocols/draft.html", "Draft protocol", definition=draft_of(study))


def save(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    if pk is None:
        return download(files.dump(draft_of(study)), f"{study.slug}-draft.json", JSON)
    version = get_object_or_404(study.protocol_set, pk=pk)
    name = f"{study.slug}-{version.stage}-{version.number}.json"
    return download(files.dump(version.definition), name, JSON)


def load(request: HttpRequest, study: Study) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            _replace_draft(request, study)
        except Refused as reason:
            error = str(reason)
        else:
            message = (
                "Loaded a file into the draft. Check that its contact, safety plan and completion "
                "code suit this study."
            )
            return done(request, study, "edited the protocol", message, "overview")
    seen = fingerprint(draft_of(study).dump())
    return staff_page(request, "protocols/load.html", "Load a protocol", error=error, seen=seen)


@transaction.atomic
def _replace_draft(request: HttpRequest, study: Study) -> None:
    definition = files.load(_uploaded(request))
    Study.objects.select_for_update().get(pk=study.pk)
    if request.POST.get("seen") != fingerprint(draft_of(study).dump()):
        raise Refused(
            "Someone changed the draft after you opened this page. Read or save it, then choose "
            "the file again."
        )
    save_draft(study, definition)


def _uploaded(request: HttpRequest) -> IO[bytes]:
    if "file" not in request.FILES:
        raise Refused("Choose a file.")
    return request.FILES["file"]  # type: ignore[return-value]
