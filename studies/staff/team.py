"""The page on which an owner manages a study's staff."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import connection, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Membership, Study
from studies.access.rights import Right, may, studies_with
from studies.staff.forms import require_seen
from studies.staff.pages import staff_page
from studies.staff.submissions import acted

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
            self.add_error("username", "This username has a different email address.")
        elif known and self.instance.study.memberships.filter(user=known).exists():
            self.add_error("username", "They are on this study's staff already.")
        elif not known and not email:
            self.add_error("email", "A new account needs an email address.")
        self.account = known or User(username=name, email=email, is_staff=True)


def team(request: HttpRequest, study: Study) -> HttpResponse:
    action = request.POST.get("do")
    form = NewMemberForm(
        request.POST if action == "add" else None, instance=Membership(study=study)
    )
    if action == "save":
        return _change_rights(request, study)
    if action == "link":
        return _with_link(request, study, _member(study, request.POST.get("member")).user)
    if not form.is_valid():
        return _page(request, study, form=form)
    if _may_set_up(request.user, user := _add(request, form).user):
        return _with_link(request, study, user)
    messages.success(request, f"{user} is now on this study's staff.")
    return redirect("staff:team", study.slug)


def remove(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if request.method != "POST":
        member = get_object_or_404(study.memberships, pk=pk)
        return staff_page(request, "staff/remove.html", f"Remove {member.user}?", member=member)
    try:
        member = _remove(request, study, pk)
    except Refused as reason:
        messages.error(request, str(reason))
        return redirect("staff:team", study.slug)
    return _done(request, study, f"{member.user} is no longer on this study's staff.")


def _page(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    members = [
        (each, RightsForm(instance=each, auto_id=False), _rights(each))
        for each in study.memberships.select_related("user").order_by("user__username")
    ]
    context = {"form": NewMemberForm(), "members": members} | context
    return staff_page(request, "staff/team.html", "Staff", **context)


def _done(request: HttpRequest, study: Study, message: str) -> HttpResponse:
    messages.success(request, message)
    if may(request.user, study, Right.MANAGE):
        return redirect("staff:team", study.slug)
    return redirect("admin:index")


def _with_link(request: HttpRequest, study: Study, user: User) -> HttpResponse:
    if not _may_set_up(request.user, user):
        raise Refused("Only an administrator can set this account's password.")
    user.set_unusable_password()  # a new random value, which ends the earlier links
    user.save(update_fields=["password"])
    audit.record(request.user, "made a set-password link", study=study, detail=str(user))
    return acted(_page(request, study, invited=user, link=_welcome_link(request, user)))


def _member(study: Study, pk: object) -> Membership:
    """One member. In a transaction it locks them all, so that the study keeps an owner."""
    members = study.memberships.all()
    locked = members.select_for_update() if connection.in_atomic_block else members
    if (member := {str(each.pk): each for each in locked}.get(str(pk))) is None:
        raise Refused("They are no longer on this study's staff.")
    return member


@transaction.atomic
def _add(request: HttpRequest, form: NewMemberForm) -> Membership:
    if form.account.pk is None:
        form.account.set_unusable_password()
        form.account.save()
    form.instance.user = form.account
    return _note(request, "added staff", form.save())


@transaction.atomic
def _change_rights(request: HttpRequest, study: Study) -> HttpResponse:
    member = _member(study, request.POST.get("member"))
    require_seen(request, _rights(member))
    was_owner = member.role == Membership.Role.OWNER
    if not (form := RightsForm(request.POST, instance=member)).is_valid():
        raise Refused("Choose a role.")
    _note(request, "changed rights", form.save())
    if was_owner:
        _require_owner(study)
    return _done(request, study, f"Saved the role and permissions of {member.user}.")


@transaction.atomic
def _remove(request: HttpRequest, study: Study, pk: int) -> Membership:
    member = _member(study, pk)
    alerted = Q(safety_team__owner=member.user) | Q(safety_team__escalate_to=member.user)
    if Study.objects.filter(alerted, pk=study.pk).exists():
        raise Refused("They get this study's safety alerts. Replace them in its safety plan first.")
    _note(request, audit.REMOVED_STAFF, member).delete()
    if member.role == Membership.Role.OWNER:
        _require_owner(study)
    return member


def _require_owner(study: Study) -> None:
    if not study.memberships.filter(role=Membership.Role.OWNER).exists():
        raise Refused("A study needs an owner. Make someone else one first.")


def _rights(member: Membership) -> str:
    return ", ".join([str(member), *(name for name in GRANTS if getattr(member, name))])


def _note(request: HttpRequest, action: str, member: Membership) -> Membership:
    audit.record(request.user, action, study=member.study, about=member, detail=_rights(member))
    return member


def _may_set_up(owner: Any, user: User) -> bool:
    """Whether an owner may make a set-password link: the account is unused, and only theirs."""
    elsewhere = user.memberships.exclude(study__in=studies_with(owner, Right.MANAGE))
    powers = user.is_superuser or user.user_permissions.exists()
    return not (user.has_usable_password() or user.last_login or powers or elsewhere.exists())


def _welcome_link(request: HttpRequest, user: User) -> str:
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return request.build_absolute_uri(settings.PATAKA_URL + reverse("access:welcome", args=parts))
