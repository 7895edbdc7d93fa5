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
from studies.participants.models import Alert, Case
from studies.protocols.publishing import freeze
from tests.factories import make_enrolled, make_open_study, make_study

commits = pytest.mark.django_db(transaction=True)
CASES = reverse("admin:participants_case_changelist")


def page_of(case):
    return reverse("admin:participants_case_change", args=[case.pk])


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
    assert f"http://localhost{page_of(case)}" in message.get_content()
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


def test_a_server_that_never_answers_is_given_up_on(lab, mailbox, settings):
    settings.EMAIL_TIMEOUT = 0.3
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


def test_open_cases_come_first_by_deadline(lab, signed_in):
    closed, late, soon = (lab.answer(who=make_enrolled(lab.study)).case for _ in range(3))
    safety.close(closed, outcome="other", summary="A test.", by=lab.nurse)
    Case.objects.filter(pk=late.pk).update(deadline=late.deadline + timedelta(hours=1))
    assert list(signed_in(lab.nurse).get(CASES).context["cl"].result_list) == [soon, late, closed]


def test_staff_log_reassign_and_close(lab, mailbox, signed_in):
    case, client = lab.answer().case, signed_in(lab.nurse)

    def post(action, **data):
        return client.post(page_of(case), {"action": action, **data})

    post("log", kind="tried", text="<b>No answer</b>")
    assert post("reassign", owner=lab.analyst.pk).status_code == 200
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
