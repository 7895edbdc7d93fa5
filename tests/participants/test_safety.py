import re
import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.urls import reverse

from analysis.errors import Refused
from studies.jobs.registry import PERIODS_S
from studies.jobs.scheduler import start_schedule
from studies.participants import outbox, safety
from studies.participants.alerts import send_alerts
from studies.participants.enrolment import withdraw
from studies.participants.models import Alert, Case, Participant
from studies.protocols.publishing import freeze
from tests.access.forms import fields_of
from tests.factories import make_enrolled, make_open_study, make_study

commits = pytest.mark.django_db(transaction=True)
CASES = reverse("participants:cases", args=["mood"])


def page_of(case):
    return reverse("participants:case", args=[case.study.slug, case.pk])


def press(client, case, action, page=None, **typed):
    form = fields_of(page or client.get(page_of(case)))
    return client.post(page_of(case), form | typed | {"action": action}, follow=True)


def recipients(mailbox):
    return [message["To"].partition("@")[0] for message in mailbox.messages]


@commits
def test_an_answer_opens_one_case_and_sends_one_bare_alert_with_nothing_else_running(lab, mailbox):
    lab.answer(0)
    assert not Case.objects.exists()
    safety.report_self_harm(lab.answer(2))
    mailbox.settle()
    send_alerts()

    case = Case.objects.get()
    assert (case.owner, case.deadline - case.opened_at) == (lab.nurse, timedelta(hours=4))
    (message,) = mailbox.messages
    assert message["To"] == "nurse@example.org"
    assert f"http://localhost/staff/participants/case/{case.pk}/change/" in message.get_content()
    text = message["Subject"] + message.get_content()
    assert not re.search(rf"harm|suicid|phq|safety|mood|pat@|555|{lab.person.code}", text, re.I)


@commits
def test_nothing_is_sent_for_an_answer_that_is_rolled_back(lab, mailbox):
    with transaction.atomic():
        lab.answer()
        transaction.set_rollback(True)
    assert not mailbox.messages and not Case.objects.exists()


@pytest.mark.parametrize(("stage", "cases"), [("preview", 0), ("pilot", 1)])
def test_pilots_are_followed_up_and_previews_are_not(lab, stage, cases):
    freeze(lab.study, lab.person.governing.definition, stage)
    lab.study.participants.update(stage=stage)
    lab.answer(who=lab.study.participants.get())
    assert Case.objects.count() == cases


def test_an_unmonitored_study_opens_no_case(lab):
    assert lab.answer(who=make_enrolled(make_open_study(make_study("quiet")))).self_harm_at
    assert not Case.objects.exists()


@commits
def test_a_slow_server_delays_no_answer_and_a_second_sender_leaves_the_alert(lab, mailbox):
    mailbox.answering.clear()
    lab.answer()  # returns, though the server has accepted nothing
    while not Alert.objects.get().attempts:
        threading.Event().wait(0.01)
    send_alerts()
    assert Alert.objects.get().sent_at is None
    mailbox.answering.set()
    assert recipients(mailbox) == ["nurse"]


def test_a_server_that_never_answers_is_given_up_on(lab, mailbox):
    mailbox.options["timeout"] = 0.3
    mailbox.answering.clear()
    lab.answer()
    send_alerts()
    assert Alert.objects.filter(sent_at=None).exclude(error="").exists()


@commits
def test_an_alert_outlives_a_dead_server_and_staff_see_that(lab, mailbox, clock, signed_in):
    mailbox.stop()
    case = lab.answer().case
    mailbox.settle()
    client = signed_in(lab.coordinator)
    assert "1 open safety case, 1 alert not sent" in client.get("/staff/").text
    assert "Connection refused" in client.get(page_of(case)).text

    mailbox.start()
    clock.now += timedelta(minutes=5)
    stop = threading.Event()
    threads = start_schedule(stop)
    for _ in range(200):
        if mailbox.received or stop.wait(0.05):
            break
    stop.set()
    for thread in threads:
        thread.join()
    assert recipients(mailbox) == ["nurse"]
    assert "not sent" not in client.get(CASES).text


@pytest.mark.stack
@commits
def test_senders_that_race_send_each_alert_once(lab, mailbox):
    case = lab.answer().case
    for _ in range(8):
        case.alerts.create(to=lab.owner)

    def send():
        send_alerts()
        connection.close()

    threads = [threading.Thread(target=send) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(mailbox.messages) == 9


def test_an_alert_whose_sender_died_is_sent_when_its_claim_runs_out(lab, mailbox, clock):
    lab.answer()
    Alert.objects.update(attempts=1, try_at=clock.now + outbox.LEASE)
    send_alerts()
    assert not mailbox.messages
    clock.now += outbox.LEASE
    send_alerts()
    assert recipients(mailbox) == ["nurse"]


def test_an_overdue_case_escalates_once_and_a_closed_one_never(lab, mailbox, clock):
    assert safety.escalate_overdue in PERIODS_S
    case, closed = lab.answer().case, lab.answer(who=make_enrolled(lab.study)).case
    safety.close(closed, outcome="referred", summary="Seen today.", by=lab.nurse)
    seen = []
    for hours in (3.9, 0.2, 24):
        clock.now += timedelta(hours=hours)
        safety.escalate_overdue()
        send_alerts()
        seen.append(recipients(mailbox)[:])
    assert seen == [["nurse"], ["nurse", "doctor"], ["nurse", "doctor"]]
    assert case.log.get().kind == "escalated"


@pytest.mark.parametrize("change", [{"is_active": False}, {"email": ""}])
def test_others_are_alerted_when_the_owner_cannot_be(lab, mailbox, change):
    vars(lab.nurse).update(change)
    lab.nurse.save()
    lab.answer()
    send_alerts()
    assert sorted(recipients(mailbox)) == ["coordinator", "doctor", "owner"]


def test_only_owners_coordinators_and_the_team_reach_a_case(lab, signed_in):
    case = lab.answer().case
    for user in (lab.owner, lab.coordinator, lab.nurse, lab.doctor):
        client = signed_in(user)
        assert "1 open safety case" in client.get("/staff/").text
        assert "555 0199" in client.get(page_of(case)).text
    for user in (lab.analyst, lab.outsider):
        client = signed_in(user)
        assert "open safety case" not in client.get("/staff/").text
        assert lab.person.code not in client.get(CASES).text
        assert client.get(page_of(case)).status_code in (403, 404)
        client.post(page_of(case), {"action": "close", "outcome": "other", "summary": "x"})
    assert Case.objects.get().closed_at is None


def test_a_case_survives_a_changed_answer_and_withdrawal(lab, signed_in):
    lab.answer(3)
    case = lab.answer(0).case
    withdraw(lab.person)
    text = signed_in(lab.nurse).get(page_of(case)).text
    for expected in ("Nearly every day", "Not at all", "Ring them first", "Withdrawn", "Open, "):
        assert expected in text


@pytest.mark.stack
def test_a_higher_answer_reopens_a_closed_case_and_a_repeated_one_does_not(lab, mailbox, clock):
    case = lab.answer(1).case
    send_alerts()
    Case.objects.update(escalated_at=clock.now)
    safety.close(case, outcome="no_further_action", summary="They are well.", by=lab.nurse)
    clock.now += timedelta(days=2)
    lab.answer(1)
    assert Case.objects.get().closed_at

    lab.answer(3)
    send_alerts()
    case.refresh_from_db()
    assert (case.closed_at, case.escalated_at, case.outcome) == (None, None, "")
    assert case.deadline == clock.now + timedelta(hours=4)
    assert "open again" in case.log.last().text
    assert recipients(mailbox) == ["nurse", "nurse"]


def test_open_cases_come_first_by_deadline(lab, signed_in):
    closed, late, soon = (lab.answer(who=make_enrolled(lab.study)).case for _ in range(3))
    safety.close(closed, outcome="other", summary="A test.", by=lab.nurse)
    Case.objects.filter(pk=late.pk).update(deadline=late.deadline + timedelta(hours=1))
    assert list(signed_in(lab.nurse).get(CASES).context["page"]) == [soon, late, closed]


@pytest.mark.stack
def test_staff_log_reassign_and_close(lab, mailbox, signed_in):
    case, client = lab.answer().case, signed_in(lab.nurse)

    def post(action, **data):
        return press(client, case, action, **data)

    post("log", kind="tried", text="<b>No answer</b>")
    assert "Select a valid choice" in post("reassign", owner=lab.analyst.pk).text
    post("reassign", owner=lab.coordinator.pk)
    send_alerts()
    assert "required" in post("close", summary="Spoke to them.").text
    post("close", outcome="referred", summary="Spoke to them.")
    again = post("close", outcome="other", summary="From an old tab.").text

    assert "closed already" in again and "From an old tab." in again
    assert "&lt;b&gt;No answer" in again
    case.refresh_from_db()
    assert (case.owner, case.outcome) == (lab.coordinator, "referred")
    assert [entry.kind for entry in case.log.all()] == ["tried", "reassigned", "closed"]
    assert "coordinator" in recipients(mailbox)
    with pytest.raises(Refused):
        case.log.first().save()


def test_the_link_of_an_alert_leads_to_its_case_for_those_who_may_see_it(lab, signed_in, client):
    case = lab.answer().case
    link = f"/staff/participants/case/{case.pk}/change/"
    assert signed_in(lab.nurse).get(link).url == page_of(case)
    assert signed_in(lab.analyst).get(link).status_code == 404
    assert client.get(link).url == f"/staff/login/?next={link}"


def test_a_note_that_is_sent_twice_is_logged_once(lab, signed_in):
    case, client = lab.answer().case, signed_in(lab.nurse)
    page = client.get(page_of(case))
    for _ in range(2):
        assert (
            len(press(client, case, "log", page, kind="tried", text="Busy.").context["messages"])
            == 1
        )
    assert case.log.count() == 1


@pytest.mark.parametrize("action", ["take", "reassign", "close"])
def test_a_typed_note_is_logged_whichever_button_is_pressed(lab, signed_in, action):
    case, client = lab.answer().case, signed_in(lab.coordinator)
    typed = {"owner": lab.owner.pk, "outcome": "referred", "summary": "Sent to their doctor."}
    page = press(client, case, action, text="We spoke for an hour.", **typed)
    assert case.log.values_list("kind", "text").first() == ("note", "We spoke for an hour.")
    assert "Sent to their doctor." in page.text  # in the log, or still in its box


@pytest.mark.parametrize("action", ["take", "close"])
def test_an_old_page_cannot_take_or_close_what_a_colleague_is_working_on(lab, signed_in, action):
    case, client = lab.answer().case, signed_in(lab.coordinator)
    old = client.get(page_of(case))
    press(signed_in(lab.owner), case, "take", text="Ambulance called.")
    page = press(client, case, action, old, text="My note.", outcome="other", summary="Mine.")
    case.refresh_from_db()
    assert (case.owner, case.closed_at) == (lab.owner, None)
    assert all(text in page.text for text in ("nothing was done", "Ambulance", "My note.", "Mine."))
    assert "Your note is in the log" in press(client, case, action, page).text


def test_taking_a_case_shows_how_to_reach_them_but_never_lets_their_mail_be_diverted(
    lab, signed_in
):
    lab.study.memberships.update(contacts=False)
    case, client = lab.answer().case, signed_in(lab.coordinator)
    contact = reverse("participants:case_contact", args=["mood", case.pk])
    assert "555 0199" not in client.get(page_of(case)).text
    assert client.get(contact).status_code == 403
    assert 'href="tel:5550199"' in press(client, case, "take").text
    typed = {"phone": "+44 20 7946 0000", "email": "mine@example.org"}
    client.post(contact, fields_of(client.get(contact)) | typed)
    person = Participant.objects.get()
    assert (person.phone, person.email) == ("+44 20 7946 0000", "pat@example.org")


@pytest.mark.parametrize("how", ["removed", "made an analyst", "deactivated"])
def test_a_case_is_handed_on_when_its_owner_can_no_longer_open_it(lab, mailbox, how):
    case = lab.answer().case
    safety.reassign(case, owner=lab.coordinator, by=lab.coordinator)
    send_alerts()
    member = lab.coordinator.memberships.get()
    if how == "removed":
        member.delete()
    elif how == "deactivated":
        lab.coordinator.is_active = False
        lab.coordinator.save()
    else:
        member.role = "analyst"
        member.save()
    send_alerts()
    assert Case.objects.get().owner == lab.nurse
    assert "can no longer open this case" in case.log.last().text
    assert recipients(mailbox) == ["nurse", "nurse"]


def test_an_erasure_that_waits_for_a_case_says_so(lab, signed_in):
    case, client = lab.answer().case, signed_in(lab.owner)
    Participant.objects.update(erasing=True)
    person = reverse("participants:participant", args=["mood", lab.person.pk])
    assert "Erasure waits for an open safety case" in client.get(person).text
    assert "stay until you close the case" in client.get(page_of(case)).text
    assert "Being erased" in client.get(reverse("participants:list", args=["mood"])).text


def test_a_case_can_be_taken_from_the_list(lab, signed_in):
    case, client = lab.answer().case, signed_in(lab.coordinator)
    press(client, case, "take", client.get(CASES))
    assert Case.objects.get().owner == lab.coordinator
    assert "Take this case" not in client.get(CASES).text


@pytest.mark.stack
def test_others_are_alerted_once_when_the_server_refuses_the_owners_address(lab, mailbox, clock):
    def keep_trying():
        for _ in range(4):
            send_alerts()
            clock.now += timedelta(minutes=6)

    mailbox.unknown = {"nurse@example.org", "owner@example.org"}
    case = lab.answer(1).case
    keep_trying()
    assert sorted(recipients(mailbox)) == ["coordinator", "doctor"]
    safety.close(case, outcome="referred", summary="Seen today.", by=lab.doctor)
    lab.answer(3)
    keep_trying()
    assert sorted(recipients(mailbox)) == ["coordinator", "coordinator", "doctor", "doctor"]
