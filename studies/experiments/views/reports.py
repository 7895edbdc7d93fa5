"""The page and the files of a finished report."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse

from analysis.evaluation.report import page
from studies.access import audit
from studies.experiments import corrections
from studies.experiments.feature_analyses import report_of
from studies.experiments.models.work import Work
from studies.staff.pages import download, staff_page
from studies.work.models import StudyRecord


def report_page(
    request: HttpRequest, record: StudyRecord, template: str, sections: page.Sections, **more: Any
) -> HttpResponse:
    """Render a template that extends experiments/report.html."""
    context = {"report": page.fragment(sections), "notice": corrections.notice(record)}
    return staff_page(request, template, str(record), **context, **more)


def report_file(request: HttpRequest, work: Work, name: str) -> HttpResponse:
    """One of the files that the result alone gives, as a download."""
    if name not in (report := report_of(work)).FILES:
        raise Http404
    audit.record(request.user, "downloaded", study=work.study, about=work, detail=name)
    content = report.content(name, work.result, corrections.notice(work))
    return download(content, name, report.FILES[name])
