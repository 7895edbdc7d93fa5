from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from studies.access import audit
from studies.access.responses import staff_page
from studies.access.rights import Right, require
from studies.custody import erasure
from studies.participants.models import Participant


def erase(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(Participant, pk=pk)
    require(request.user, person.study, Right.MANAGE)
    if request.POST.get("code", "").strip() == person.code:
        audit.record(request.user, "asked_to_erase", study=person.study, about=person)
        erasure.request(person)
        messages.success(request, f"{person} will be erased within a minute.")
        return redirect("admin:index")
    context = {"title": f"Erase {person}?", "person": person, "study": person.study}
    return staff_page(request, "custody/erase.html", context)
