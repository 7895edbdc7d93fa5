"""The two kinds of answer that every app gives: a page of the staff site, and a file."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header


def staff_page(request: HttpRequest, template: str, context: dict[str, Any]) -> TemplateResponse:
    """With a `study` in its context, the page has that study's navigation."""
    return TemplateResponse(request, template, admin.site.each_context(request) | context)


def download(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type, headers=headers)
