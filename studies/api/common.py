"""What every operation goes through: the token, the audit trail and paging."""

from typing import Any

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from ninja.errors import HttpError
from ninja.security import HttpBearer

from studies.access import audit
from studies.access.limits import Limit
from studies.access.models import Study, studies_of
from studies.access.rights import Right, require
from studies.api.models import Token
from studies.api.schemas import Cursor, Problem
from studies.work.models import BackgroundWork

REQUESTS = Limit("api", most=20_000, window_s=600)  # of one account
PROBLEMS = {frozenset({400, 401, 403, 404, 409, 422, 429}): Problem}


class Bearer(HttpBearer):
    def authenticate(self, request: Any, token: str) -> Token | None:
        if found := Token.presented(token):
            if not REQUESTS.allows(str(found.user_id)):
                raise HttpError(429, "Too many requests. Try again in ten minutes.")
            request.user = found.user
        return found


def study_for(request: Any, slug: str, *rights: Right) -> Study:
    """The study that an address names, for a member who has all these rights."""
    study = get_object_or_404(studies_of(request.user), slug=slug)
    for right in rights:
        require(request.user, study, right)
    return study


def require_done(work: BackgroundWork) -> None:
    if work.status != work.Status.DONE:
        raise HttpError(409, f"{work} has no result: its status is {work.status}. {work.error}")


def responses(schema: Any, *statuses: int) -> dict[Any, Any]:
    """An operation's responses: its own schema for these statuses, and the usual errors."""
    return dict.fromkeys(statuses or [200], schema) | PROBLEMS


def audit_request(
    request: Any, action: str, study: Study, about: Model, what: str, **more: Any
) -> None:
    detail = f"{what}, by API token {request.auth.pk}"
    audit.record(request.user, action, study=study, about=about, detail=detail, **more)


def audit_export(request: Any, study: Study, what: str, about: Model | None = None) -> None:
    """Note an export in the audit trail, once for pages that are fetched in quick succession."""
    audit_request(request, "exported", study, about or study, what, once_in=audit.REPEAT_WINDOW)


def paginate(rows: QuerySet[Any], cursor: Cursor) -> dict[str, Any]:
    """One page, in order of keys, so that rows added or erased meanwhile shift nothing."""
    found = list(rows.filter(pk__gt=cursor.after).order_by("pk")[: cursor.limit + 1])
    items = found[: cursor.limit]
    return {"items": items, "next": items[-1].pk if len(found) > len(items) else None}
