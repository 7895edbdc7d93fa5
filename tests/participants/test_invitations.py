from datetime import timedelta

import pytest
from django.urls import reverse

from analysis.errors import Refused
from studies.participants.invitations import parse_addresses
from studies.participants.messages import send_messages
from studies.participants.models import Message


@pytest.mark.parametrize("asked", [{"count": 2}, {"codes": " 007\r\n\r\nB 2 \r\n"}])
def test_an_invitation_sent_twice_gives_one_set_of_working_links(
    lab, signed_in, client, url, send, asked
):
    staff = signed_in(lab.coordinator)
    page = staff.get(url("invite"))
    text = [send(staff, url("invite"), asked, old=page).text for _ in range(2)][-1]
    invited = lab.study.participants.filter(status="invited").order_by("pk")
    assert len(invited) == text.count("<title>QR code") == 2
    assert "count" in asked or [each.code for each in invited] == ["007", "B 2"]
    for each in invited:
        link = reverse("portal:resume", args=[each.token])
        assert f"http://localhost{link}" in text
        assert client.get(link).status_code == 200


def test_a_bad_invitation_makes_nobody_and_keeps_what_was_typed(lab, signed_in, url, send):
    lab.study.participants.update(code="Taken")
    client = signed_in(lab.owner)
    for asked, message in [
        ({}, "Give a number"),
        ({"codes": "a\nb\nA"}, "Listed twice: a, A"),
        ({"codes": "a\ntaken"}, "Already in this study: Taken"),
        ({"codes": "a", "count": "2"}, "the list has 1"),
        ({"codes": "a" * 201}, "at most 200"),
        ({"count": "1", "stage": "pilot"}, "no pilot protocol"),
        ({"codes": "kim@example.org"}, "Analysts see codes"),
        ({"codes": "+44 20 7946 0000"}, "Analysts see codes"),
        ({"emails": "a@example.org\nb@example"}, "Not an email address: b@example."),
        ({"emails": "PAT@example.org"}, "in this study already"),
        ({"emails": "a@example.org b@example.org", "codes": "x"}, "a code for each of the 2"),
        ({"note": "Hello from us", "count": "1"}, "Enter the addresses"),
    ]:
        text = send(client, url("invite"), asked).text
        assert message in text and all(typed in text for typed in asked.values())
    assert lab.study.participants.count() == 1


@pytest.mark.parametrize(
    "pasted",
    [
        "a@example.org\r\n\r\no'b@example.org\r\n",
        "a@example.org, o'b@example.org;",
        '"Ng, A." <a@example.org>; o.brien <o\'b@example.org>',
        "Name\tE-mail\nA Ng\ta@example.org\nB\t'o'b@example.org'",
        "\ufeffa@example.org<mailto:a@example.org>\u00a0o'b@example.org",
    ],
)
def test_a_list_is_read_as_people_paste_it(pasted):
    assert parse_addresses(pasted) == ["a@example.org", "o'b@example.org"]


@pytest.mark.parametrize(
    "pasted", ["a@x.org\nKim Ng", "a@x.org, kim.x.org", "kim.gmail.com\na@x.org"]
)
def test_no_mistyped_address_is_dropped_without_a_word(pasted):
    with pytest.raises(Refused, match=r"Not an email address: [Kk]im"):
        parse_addresses(pasted)


@pytest.mark.stack
def test_people_are_invited_by_email_and_staff_see_each_mails_state(
    lab, signed_in, url, send, mailbox, clock
):
    client = signed_in(lab.coordinator)
    listed = "Kim <kim@example.org>\npat@example.org\nlee@example.org\nKIM@example.org"
    page = send(client, url("invite"), {"emails": listed, "note": "From the voice lab."}).text
    assert "Invited 2 people by email. Skipped 2 (listed twice or already in the study)" in page
    assert "0 sent, 2 waiting, 0 failed" in page
    kim, lee = lab.study.participants.filter(status="invited").order_by("pk")

    def deliver():
        clock.now += timedelta(minutes=5)
        send_messages()
        return client.get(url("invitations")).text

    Message.objects.filter(participant=lee).update(try_at=clock.now + timedelta(minutes=6))
    deliver()
    mailbox.refusal = "550 5.1.1 No such user"
    page = deliver()
    assert "1 sent, 0 waiting, 1 failed" in page and "550 5.1.1 No such user" in page
    mailbox.refusal = None
    send(client, url("contact", lee.pk), {"email": "leigh@example.org"})
    send(client, url("participant", lee.pk), marker="Email their", to=url("mail", lee.pk))
    assert "2 sent, 0 waiting, 0 failed" in deliver()

    for person, mail in zip((kim, lee), mailbox.messages, strict=True):
        person.refresh_from_db()
        assert mail["To"] == person.email
        assert "From the voice lab." in mail.get_content()
        assert f"/visit/{person.token}/" in mail.get_content()
    assert "@" not in kim.code
    assert "kim@" not in signed_in(lab.analyst).get(url("participant", kim.pk)).text


def test_addresses_need_the_permission_and_a_place_in_the_study(lab, signed_in, url, send):
    asked = {"emails": "kim@example.org"}
    send(signed_in(lab.owner), url("invite"), asked)
    lab.study.memberships.update(contacts=False)
    client, kim = signed_in(lab.coordinator), lab.study.participants.last()
    for page in (url("invitations"), url("participant", kim.pk), url("cards", 1, kim.pk)):
        assert "kim@" not in (text := client.get(page).text) and kim.token not in text
    assert "you need the permission" in send(client, url("invite"), {"emails": "a@x.org"}).text
    lab.study.quota = 1
    lab.study.save()
    assert "could not join" in send(signed_in(lab.owner), url("invite"), {"emails": "a@x.org"}).text
    assert Message.objects.count() == 1


def test_a_link_that_went_to_a_mistyped_address_stops_working(lab, signed_in, url, send, client):
    staff = signed_in(lab.coordinator)
    send(staff, url("invite"), {"emails": "stranger@example.org"})
    send_messages()
    kim = lab.study.participants.last()
    assert "no longer works" in send(staff, url("contact", kim.pk), {"email": "kim@x.org"}).text
    assert client.get(f"/visit/{kim.token}/").status_code == 404
    assert "0 sent, 0 waiting, 1 failed" in staff.get(url("invitations")).text
