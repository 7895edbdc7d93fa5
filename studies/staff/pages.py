"""How a study's page is addressed, guarded and rendered."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, resolve
from django.utils.csp import CSP
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.views.decorators.csp import csp_override
from django.views.decorators.http import require_POST

from analysis.errors import Refused
from studies.access.models import Study
from studies.access.rights import Right, Rights, require

View = Callable[..., HttpResponseBase]


def allowing(sources: dict[str, list[str]]) -> Callable[[View], View]:
    """A decorator for views that load from these sources as well as from the site itself."""
    wider = {directive: [CSP.SELF, *more] for directive, more in sources.items()}
    return csp_override(settings.SECURE_CSP | wider)


def study_path(
    route: str, view: View, *rights: Right, name: str, post: bool = False, repeatable: bool = False
) -> URLPattern:
    """An address below /staff/<slug>/ for staff with all these rights, or for any member.

    The view is called with the request, the study and the route's arguments, and must look rows
    up within that study. A `Refused` that it raises at a form is shown on the form's page. With
    `post`, the address takes nothing but forms. A form acts once unless it is `repeatable`.
    """
    needed = rights or (Right.VIEW,)

    def guard(request: HttpRequest, slug: str, **kwargs: Any) -> Any:
        study = get_object_or_404(Study, slug=slug)
        for right in needed:
            require(request.user, study, right)
        request.study = study  # type: ignore[attr-defined]
        try:
            return (require_POST(view) if post else view)(request, study, **kwargs)
        except Refused as reason:
            if request.method != "POST":
                raise
            messages.error(request, str(reason))
            return go_back(request)

    guarded: Any = admin.site.admin_view(guard)
    guarded.rights, guarded.repeatable = needed, repeatable  # for the menu and the middleware
    return path(route, guarded, name=name)


def rights_needed(address: str) -> tuple[Right, ...]:
    """The rights that `study_path` asks for at an address; none if it is not a study's page."""
    return getattr(resolve(address).func, "rights", ())


def go_back(request: HttpRequest) -> HttpResponse:
    """Redirect to the page that a form was sent from."""
    page = request.headers.get("Referer", "")
    ours = url_has_allowed_host_and_scheme(page, request.get_host())
    return redirect(page if ours else request.get_full_path())


def study_context(request: HttpRequest) -> dict[str, Any]:
    """The `study` that the request's address names, if any, and the user's `rights` in it."""
    study = getattr(request, "study", None)
    return {"study": study, "rights": Rights(request.user, study)} if study else {}


def staff_page(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    """Render a template that extends staff/base.html."""
    common = admin.site.each_context(request) | study_context(request) | {"title": title}
    return TemplateResponse(request, template, common | context)


def download(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type, headers=headers)
