"""What every request to the staff site goes through."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.csp import CSP

from studies.access.sign_in import needs_second_factor
from studies.staff.pages import View, allowing
from studies.staff.submissions import submit_once

BEFORE_THE_CODE = {"access:two_factor", "admin:logout"}
FOR_PLOTLY: dict[str, list[str]] = {
    "style-src": [CSP.UNSAFE_INLINE],
    "img-src": ["data:", "blob:"],
}


class StaffMiddleware:
    """Demands the second factor, lets each form act once, and allows the styles of figures."""

    def __init__(self, get_response: Callable[..., Any]) -> None:
        self.plain = get_response
        self.with_figures = allowing(FOR_PLOTLY)(get_response)

    def __call__(self, request: HttpRequest) -> Any:
        return (self.with_figures if request.path.startswith("/staff/") else self.plain)(request)

    def process_view(
        self, request: Any, view: View, args: Any, kwargs: Any
    ) -> HttpResponseBase | None:
        match = request.resolver_match
        if match.namespace == "portal":
            return None
        if match.view_name not in BEFORE_THE_CODE and needs_second_factor(request.user):
            return redirect_to_login(request.get_full_path(), "access:two_factor")
        if not (request.path.startswith("/staff/") and "csrfmiddlewaretoken" in request.POST):
            return None
        if not request.user.is_authenticated:
            is_study_form = hasattr(view, "rights")
            return render(request, "staff/signed_out.html", status=403) if is_study_form else None
        if getattr(view, "repeatable", False):
            return None
        return submit_once(request, partial(view, request, *args, **kwargs))
