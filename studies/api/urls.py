"""The API's addresses, its errors and its documentation page."""

from pathlib import Path
from typing import Any

import ninja
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.generic import TemplateView
from django.views.static import serve
from ninja.errors import AuthenticationError, ValidationError

from analysis.errors import Refused
from studies.api import data, runs, statistics
from studies.api.common import Bearer
from studies.staff.pages import allowing

SWAGGER = Path(ninja.__file__).parent / "static" / "ninja"
SWAGGER_FILES = ["swagger-ui.css", "swagger-ui-bundle.js", "swagger-ui-init.js", "favicon.svg"]
with_icons = allowing({"img-src": ["data:"]})

api = ninja.NinjaAPI(
    title="Pataka",
    version="1",
    description="Make a token on the staff site, under API tokens. It has your own rights.",
    auth=Bearer(),
    docs_url=None,  # ninja's own page would load its scripts from another site
)
api.add_decorator(never_cache, mode="view")
api.add_router("studies", data.router)
api.add_router("studies", runs.router)
api.add_router("studies", statistics.router)


def problem(status: int, detail: object) -> HttpResponse:
    return JsonResponse({"detail": str(detail)}, status=status)


def handler400(request: HttpRequest, exception: Any) -> HttpResponse:
    return problem(400, "The request is malformed or too large.")


def handler404(request: HttpRequest, exception: Any) -> HttpResponse:
    return problem(404, "Not found in your studies. See /api/v1/docs.")


def invalid(request: HttpRequest, error: Any) -> HttpResponse:
    return problem(422, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors))


def unknown(request: HttpRequest, error: Any) -> HttpResponse:
    response = problem(401, "Send a working token as “Authorization: Bearer TOKEN”.")
    response["WWW-Authenticate"] = "Bearer"
    return response


api.add_exception_handler(AuthenticationError, unknown)
api.add_exception_handler(PermissionDenied, lambda request, reason: problem(403, reason))
api.add_exception_handler(Http404, handler404)
api.add_exception_handler(ValidationError, invalid)
api.add_exception_handler(Refused, lambda request, reason: problem(422, reason))

urlpatterns = [
    path("api/v1/docs", with_icons(TemplateView.as_view(template_name="api/api.html"))),
    *(
        path(f"api/v1/docs/{name}", serve, {"path": name, "document_root": SWAGGER})
        for name in SWAGGER_FILES
    ),
    path("api/v1/", api.urls),
]
