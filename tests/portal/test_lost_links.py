"""Someone who comes back without their personal link, or with one that no longer works."""

from itertools import chain

import pytest
from django.test import Client
from django.urls import reverse

from studies.access import limits
from studies.custody import erasure
from studies.dashboards.worklist import suspicions
from studies.participants.enrolment import withdraw
from studies.participants.messages import send_link, send_messages
from studies.participants.models import Message, Participant
from studies.portal.links import join_url, personal_url
from studies.protocols.catalogue import WORDS
from tests.factories import make_definition, make_enrolled, make_open_study, make_study

pytestmark = pytest.mark.django_db
BROWSER = {"Accept": "text/html,*/*"}


@pytest.fixture(autouse=True)
def no_earlier_requests():
    limits._counts.clear()


def ask(study, address):
    return Client().post(join_url(study) + "?lost=link", {"email": address})


def translated(slug="mood", language="de"):
    texts = chain(*make_definition().own_texts().values(), WORDS.values())
    table = {text: f"XX {text}" for text in texts if text}
    return make_open_study(make_study(slug), translations={language: table})


@pytest.mark.stack
def test_another_browser_gets_the_link_by_mail_and_learns_nothing(mailbox):
    study = make_open_study()
    person = make_enrolled(study, email="Pat@example.org")
    make_enrolled(make_open_study(make_study("other")), email="other@example.org")
    withdraw(make_enrolled(study, email="left@example.org"))
    assert "?lost=link" in Client().get(join_url(study)).text
    pages = [ask(study, f"{name}@example.org") for name in ("pat", "pat", "other", "left", "new")]
    assert {(page.status_code, page.text) for page in pages} == {(200, pages[0].text)}
    assert "on its way" in pages[0].text and person.token not in pages[0].text
    send_messages()
    (mail,) = mailbox.messages
    assert mail["To"] == "Pat@example.org" and personal_url(person) in mail.get_content()
    assert study.participants.count() == 2


def test_asking_again_and_again_fills_no_inbox_and_blocks_no_new_address(mailbox):
    person = make_enrolled(make_open_study(), email="pat@example.org")
    for _ in range(5):
        ask(person.study, person.email)
        send_messages()
    assert len(mailbox.messages) == 3
    Message.objects.update(created_at="2020-01-01T00:00Z")
    for _ in range(3):
        ask(person.study, person.email)
        send_messages()
    Participant.objects.update(email="new@example.org")
    send_link(person)
    send_messages()
    assert [mail["To"] for mail in mailbox.messages][5:] == ["pat@example.org", "new@example.org"]


def test_one_network_can_ask_only_so_often(mailbox, monkeypatch):
    monkeypatch.setattr("studies.portal.joining.LOST_LINKS", limits.Limit("test", 1, 10**9))
    study = make_open_study()
    assert "Enter a valid" in ask(study, "nonsense").text
    assert [ask(study, "pat@example.org").status_code for _ in range(2)] == [200, 429]


def test_a_full_study_without_email_still_shows_the_way_back(client):
    study = make_open_study(make_study(recruiting=False), contact="Ring the lab.")
    assert "Already taking part?" in client.get(join_url(study)).text
    page = ask(study, "pat@example.org").text
    assert "staff can give it to you" in page and "<form" not in page


def test_the_open_link_knows_a_browser_in_which_the_personal_link_was_used(client):
    person = make_enrolled(make_open_study(), email="pat@example.org")
    client.get(personal_url(person))
    page = client.get(join_url(person.study))
    assert "Continue where you stopped" in page.text and person.token not in page.text
    assert client.get(page.context["resume_url"]).context["visit"] == person.visits.get()


def test_staff_see_who_joined_twice_with_one_address(mailbox):
    study = make_open_study()
    people = [make_enrolled(study, email=f"{name}@example.org") for name in ("pat", "PAT", "sam")]
    for person in people:
        send_link(person)
    (found,) = suspicions(study)
    assert found.reason == "The same email address"
    assert [pk for pk, _ in found.people] == [each.pk for each in people[:2]]


@pytest.mark.stack
@pytest.mark.parametrize(
    ("accepted", "language"), [("fr, ar-EG;q=0.8", "ar"), ("en, ar;q=0.8", "en"), ("he, *", "en")]
)
def test_a_broken_link_is_explained_in_a_language_that_a_study_offers(client, accepted, language):
    study = translated("secret-name", "ar")
    for url in ("/visit/cut-off/", "/join/cut-off/", join_url(make_study("unpublished"))):
        page = client.get(url, headers={"Accept-Language": accepted})
        assert page.status_code == 404 and f'lang="{language}"' in page.text
        assert ("XX This" in page.text) == (language == "ar") and study.name not in page.text


@pytest.mark.parametrize(
    ("invited_in", "browser", "query", "shown"),
    [("de", "en", "", "de"), ("de", "de", "?language=en", "en"), ("en", "de", "", "de")],
)
def test_an_invitation_opens_in_its_own_language(client, invited_in, browser, query, shown):
    person = translated().participants.create(code="A", status="invited", language=invited_in)
    client.post(personal_url(person) + query, headers={"Accept-Language": browser})
    assert Participant.objects.get().language == shown


def test_a_form_from_an_old_page_gets_a_page_after_withdrawal_or_erasure(client):
    person = make_enrolled(make_open_study())
    link = personal_url(person)
    answers = reverse("portal:answer", args=[person.token, person.visits.get().pk, "phq9"])
    client.post(link + "withdraw/", {"choice": "erase"})
    assert "You have left" in client.post(answers, headers=BROWSER, follow=True).text
    erasure.erase(person)
    for url in (link + "withdraw/", answers):
        assert "has been erased" in client.post(url, {"choice": "erase"}, headers=BROWSER).text
    assert client.post(answers + "?draft").json() == {"withdrawn": True}
