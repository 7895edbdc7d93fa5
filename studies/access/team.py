"""The page on which an owner manages a study's staff."""

from typing import Any

from django import forms
from django.apps import apps
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Membership, Study
from studies.access.responses import staff_page
from studies.access.rights import Right, may, require, studies_with

GRANTS = ["contacts", "audio", "export"]
RightsForm = forms.modelform_factory(Membership, fields=["role", *GRANTS])


class NewMemberForm(forms.ModelForm):
    username = forms.CharField(max_length=150, validators=[UnicodeUsernameValidator()])
    email = forms.EmailField(required=False, help_text="Safety alerts go there.")
    field_order = ["username", "email"]

    class Meta:
        model = Membership
        fields = ["role", *GRANTS]

    def clean(self) -> None:
        """An account must be named by both, so that a namesake is not let in by mistake."""
        if self.errors:
            return
        name = User.normalize_username(self.cleaned_data["username"])
        email = self.cleaned_data["email"]
        known = User.objects.filter(username__iexact=name).first()
        if known and known.email.lower() != email.lower():
            self.add_error("username", "This name is taken, and its email address is another.")
        elif known and self.instance.study.memberships.filter(user=known).exists():
            self.add_error("username", "They are on this study's staff already.")
        elif not known and not email:
            self.add_error("email", "A new account needs an email address.")
        self.account = known or User(username=name, email=email, is_staff=True)


def team(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    require(request.user, study, Right.MANAGE)
    asked = request.POST.get("do")
    adding = request.POST if asked == "add" else None
    form = NewMemberForm(adding, instance=Membership(study=study), label_suffix="")
    context: dict[str, Any] = {"title": "Staff", "study": study, "form": form}
    try:
        member = _add(request, form) if form.is_valid() else _act(request, study, asked)
    except Refused as reason:
        messages.error(request, str(reason))
        return redirect(request.path)
    if member and asked in ("add", "link") and _may_set_up(request.user, member.user):
        audit.record(request.user, "made a set-password link", study=study, detail=str(member.user))
        context |= {"invited": member.user, "link": _welcome_link(request, member.user)}
        context["form"] = NewMemberForm(label_suffix="")
    elif member:
        messages.success(request, "The study's staff are updated.")
        return redirect(request.path if may(request.user, study, Right.MANAGE) else "admin:index")
    context["members"] = [
        (each, RightsForm(instance=each, auto_id=False))
        for each in study.memberships.select_related("user").order_by("user__username")
    ]
    return staff_page(request, "access/team.html", context)


@transaction.atomic
def _add(request: HttpRequest, form: NewMemberForm) -> Membership:
    if form.account.pk is None:
        form.account.set_unusable_password()
        form.account.save()
    form.instance.user = form.account
    return _note(request, "added staff", form.save())


@transaction.atomic
def _act(request: HttpRequest, study: Study, asked: str | None) -> Membership | None:
    if asked not in ("save", "remove", "link"):
        return None
    members = {str(each.pk): each for each in study.memberships.select_for_update()}
    if (member := members.get(request.POST.get("member", ""))) is None:
        raise Refused("They are no longer on this study's staff.")
    if asked == "link":
        if not _may_set_up(request.user, member.user):
            raise Refused("This account is not yours alone to set up. Ask an administrator.")
        return member
    was_owner = member.role == Membership.Role.OWNER
    if asked == "remove":
        _remove(request, member)
    elif (form := RightsForm(request.POST, instance=member)).is_valid():
        _note(request, "changed rights", form.save())
    else:
        raise Refused("Choose a role.")
    if was_owner and not study.memberships.filter(role=Membership.Role.OWNER).exists():
        raise Refused("A study needs an owner. Make someone else one first.")
    return member


def _remove(request: HttpRequest, member: Membership) -> None:
    teams = apps.get_model("protocols", "SafetyTeam").objects.filter(study=member.study)
    if teams.filter(Q(owner=member.user) | Q(escalate_to=member.user)).exists():
        raise Refused("They get this study's safety alerts. Replace them in its safety plan first.")
    _note(request, "removed staff", member).delete()


def _note(request: HttpRequest, action: str, member: Membership) -> Membership:
    detail = ", ".join([str(member), *(name for name in GRANTS if getattr(member, name))])
    audit.record(request.user, action, study=member.study, about=member, detail=detail)
    return member


def _may_set_up(owner: Any, user: User) -> bool:
    """A link opens the whole account, so that must be unused and reach no further than they do."""
    elsewhere = user.memberships.exclude(study__in=studies_with(owner, Right.MANAGE))
    powers = user.is_superuser or user.user_permissions.exists()
    return not (user.has_usable_password() or user.last_login or powers or elsewhere.exists())


def _welcome_link(request: HttpRequest, user: User) -> str:
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return request.build_absolute_uri(settings.PATAKA_URL + reverse("access:welcome", args=parts))
