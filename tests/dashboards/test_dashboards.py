from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from studies.access.models import AuditEntry, Study
from studies.dashboards.menu import menu_for
from studies.dashboards.templatetags import dashboards as tags
from studies.participants.enrolment import withdraw
from studies.participants.models import Participant
from studies.participants.scales import add_scale
from studies.portal.links import personal_url
from studies.protocols.scales import PRESETS, Scale
from studies.protocols.starter import TASKS
from studies.recordings.jobs import analyse
from studies.recordings.models import RETAKE, Recording
from tests.access.forms import fields_of
from tests.dashboards.crowd import add_crowd, staff_pages
from tests.factories import (
    make_enrolled,
    make_member,
    make_open_study,
    make_recording,
    make_study,
    make_visit,
    speech_wav,
)


@pytest.fixture
def study(db, client):
    study = make_open_study(tasks=[TASKS[1].model_dump()], background=[], questions=[])
    client.force_login(make_member(study))
    return study


def url(name, *args):
    return reverse(f"dashboards:{name}", args=["mood", *args])


def judge(client, take, verdict, reason=""):
    seen = fields_of(client.get(url("review", take.pk)))["seen"]
    return client.post(url("review", take.pk), {"seen": seen, "verdict": verdict, "reason": reason})


def finished(study, *, seed=0, phq9=3, took_s=300, person=None, **take):
    """The take of someone who has finished their visit."""
    visit, now = make_enrolled(study, **person or {}).visits.get(), timezone.now()
    visit.responses.create(questionnaire="phq9", submitted_at=now)
    vars(visit).update(scores={"phq9": phq9}, browser="Safari", room={"noise_dbfs": -60})
    vars(visit).update(started_at=now - timedelta(seconds=took_s), completed_at=now)
    visit.save()
    take = {"task": "pataka", "captured": True, "status": "ready"} | take
    return make_recording(visit, speech_wav(seed), **take)


def stalled(study, hours):
    person = make_enrolled(study)
    person.visits.update(started_at=timezone.now() - timedelta(hours=hours), browser="Firefox")
    return person


def counts(bars):
    return {bar.label: (bar.count, bar.of) for bar in bars}


@pytest.mark.stack
def test_the_overview_counts_the_published_study_alone(client, study):
    finished(study, phq9=3, person={"sex": "F", "age": 29.9})
    finished(study, phq9=22, person={"sex": "M", "age": 30}, excluded="Noise", faults=["gaps"])
    stalled(study, 1)
    for status in ("invited", "started", "ineligible"):
        study.participants.create(code=status, status=status)
    for stage in ("pilot", "preview"):
        other = finished(study, phq9=22, excluded="Noise").visit.participant
        study.participants.filter(pk=other.pk).update(stage=stage)
    make_visit(make_study("other"), scores={"phq9": 9})

    shown = client.get(url("overview")).context
    assert [bar.count for bar in shown["funnel"]] == [5, 4, 3, 3, 2, 2]
    assert counts(shown["tasks"]) == {"PHQ-9": (2, 3), "Say it quickly": (2, 3)}
    assert counts(shown["browsers"]) == {"Safari": (2, 2), "Firefox": (0, 1)}
    assert [bar.count for bar in shown["distributions"][0]["bands"]] == [1, 0, 0, 0, 1]
    assert [(bar.label, bar.note) for bar in shown["balance"]["Age"]] == [
        ("20 to 29", "mean 3.0"),
        ("30 to 39", "mean 22.0"),
        ("Not known", ""),
    ]
    assert counts(shown["exclusions"]) == {"Minimal": (0, 1), "Severe": (1, 1)}
    assert counts(shown["faults"]) == {"Gaps in the sound": (1, 2)}
    assert counts(shown["reasons"]) == {"Noise": (1, 2)}


def test_an_imported_study_shows_its_classes_and_no_funnel(client, study):
    make_recording(make_visit(study, label=1), status="unusable")
    shown = client.get(url("overview")).context
    assert (shown["funnel"], counts(shown["exclusions"])) == ([], {"Class 1": (1, 1)})


def test_the_overview_shows_a_full_quota_and_a_study_s_own_scale(client, study):
    add_scale(study, "madrs", PRESETS["madrs"])
    make_enrolled(study).visits.update(scores={"madrs": 31})
    assert "is full" not in client.get(url("overview")).text
    Study.objects.update(quota=1)
    page = client.get(url("overview")).text
    assert ("quota of 1 is full" in page, "MADRS: mean 31.0" in page) == (True, True)


def test_an_empty_study_says_what_to_do(db, client):
    client.force_login(make_member(make_study()))
    assert "Start here" in client.get(url("overview")).text
    assert "No visit is overdue" in client.get(url("worklist")).text
    assert "Nothing is left" in client.get(url("review")).text


def test_retry_analyses_this_study_s_failed_takes(client, study, drain):
    failed = {"status": "pending", "problem": "the analysis failed: no memory"}
    finished(study, **failed)
    make_recording(make_visit(make_study("other")), **failed)
    assert "no memory" in client.get(url("overview")).text
    client.post(url("retry"))
    drain()
    statuses = Recording.objects.order_by("pk").values_list("status", flat=True)
    assert list(statuses) == ["ready", "pending"]


@pytest.mark.stack
def test_the_worklist_names_those_behind_and_those_suspected(client, study):
    late, _just_begun = stalled(study, 3), stalled(study, 1)
    twins = [finished(study, seed=1) for _ in range(2)]
    again = [finished(study, seed=n, person={"prolific": {"PROLIFIC_PID": "a1"}}) for n in (2, 3)]
    hurried = [finished(study, seed=4, took_s=10)]
    finished(study, seed=5, took_s=15, person={"prolific": {"PROLIFIC_PID": "b2"}})
    shown = client.get(url("worklist")).context
    assert [visit.participant for visit in shown["behind"]] == [late]
    assert [[pk for pk, _ in each.people] for each in shown["suspicions"]] == [
        [take.visit.participant_id for take in takes] for takes in (twins, again, hurried)
    ]


@pytest.mark.stack
def test_a_retake_reopens_that_step_and_can_be_taken_back(client, study):
    take = finished(study)
    link = personal_url(take.visit.participant)
    judge(client, take, "retake", "A door slammed.")
    assert take.visit.retakes.get().reason == "A door slammed."
    assert client.get(link).context["step"] == "pataka-0"
    assert "Retake requested" in client.get(url("worklist")).text
    assert AuditEntry.objects.filter(model="recordings.recording", key=take.pk).exists()
    judge(client, take, "accept")
    assert not take.visit.retakes.exists()
    assert "No visit is overdue" in client.get(url("worklist")).text


def test_a_replaced_take_stays_out(client, study):
    take = finished(study, excluded=RETAKE)
    make_recording(take.visit, speech_wav(1), task="pataka", captured=True)
    assert "has replaced" in judge(client, take, "accept").text


@pytest.mark.parametrize(
    ("verdict", "reason"),
    [("", ""), ("retake", ""), ("exclude", " "), ("exclude", RETAKE), ("exclude", "x" * 201)],
)
def test_a_bad_verdict_changes_nothing(client, study, verdict, reason):
    take = finished(study)
    take.visit.participant.visits.update(closes_at=timezone.now())
    page = judge(client, take, verdict, reason)
    take.refresh_from_db()
    assert ('class="error"' in page.text, take.excluded, take.reviewed_at) == (True, "", None)


def test_each_page_asks_for_its_rights(client, study):
    take = finished(study)
    assert (
        client.get(url("review", make_recording(make_visit(make_study("x"))).pk)).status_code == 404
    )
    deaf = make_member(study, "coordinator")
    deaf.memberships.update(audio=False)
    for user, expected in [
        (deaf, [200, 200, 403, 302]),
        (make_member(study, "analyst"), [200, 403, 403, 302]),
        (make_member(make_study("other")), [404] * 4),
    ]:
        client.force_login(user)
        pages = [client.get(url("overview")), client.get(url("worklist"))]
        pages += [client.post(url("review", take.pk))]
        assert [page.status_code for page in (*pages, client.post(url("retry")))] == expected


@pytest.mark.parametrize("role", ["owner", "coordinator", "analyst"])
def test_every_link_in_the_menu_opens(db, client, role):
    client.force_login(make_member(make_open_study(), role))
    entries = client.get("/staff/mood/", follow=True).context["entries"]
    assert ("Audit trail" in [entry.title for entry in entries]) == (role == "owner")
    for entry in entries:
        assert f'aria-current="page">{entry.title}<' in client.get(entry.url).text


def test_a_verdict_from_an_old_page_leaves_a_colleague_s_alone(client, study):
    take = finished(study)
    old = fields_of(client.get(url("review", take.pk))) | {"verdict": "accept"}
    judge(client, take, "exclude", "Another voice")
    assert "nothing was done" in client.post(url("review", take.pk), old).text
    assert Recording.objects.get().excluded == "Another voice"
    assert AuditEntry.objects.get(model="recordings.recording").action == "excluded a recording"


def test_a_participant_s_page_draws_their_scores(client, study):
    person = make_visit(study, scores={"phq9": 27}).participant
    make_visit(study, name="2", order=1, scores={"phq9": 0})
    page = client.get(reverse("participants:participant", args=["mood", person.pk]))
    assert '<line x1="25%" y1="15%" x2="75%" y2="80%"/>' in page.text
    assert reverse("custody:erase", args=["mood", person.pk]) in page.text


def test_no_page_asks_more_queries_of_a_larger_study(client, study):
    def queries(address):
        with CaptureQueriesContext(connection) as asked:
            client.get(address)
        return len(asked)

    add_crowd(study, 10)
    for address in staff_pages(study):  # fills the process's caches
        client.get(address)
    few = {address: queries(address) for address in staff_pages(study)}
    add_crowd(study, 210)
    assert {address: queries(address) for address in few} == few


def test_takes_are_reviewed_by_keyboard(live_server, client, study, open_page):
    takes = [
        finished(study, seed=n, faults=["gaps"] * (n == 2), status="pending") for n in range(4)
    ]
    for take in takes:
        analyse(take.pk)
    page = open_page()
    session = client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(live_server.url + url("worklist"))
    page.get_by_role("link", name="Review recordings").click()

    def at(number):
        expect(page.locator(".review h2")).to_contain_text(takes[number].visit.participant.code)
        page.wait_for_load_state()

    at(2)
    expect(page.locator("audio")).to_have_js_property("paused", False)
    page.keyboard.press("Space")
    expect(page.locator("audio")).to_have_js_property("paused", True)
    page.keyboard.type("eA car passes\n")
    for number, keys in [(0, "s"), (1, "rToo quiet\n"), (3, "a"), (0, "b")]:
        at(number)
        page.keyboard.type(keys)
    at(3)
    verdicts = Recording.objects.order_by("pk").values_list("excluded", "reviewed_at")
    assert [(why, bool(when)) for why, when in verdicts] == [
        ("", False),
        (RETAKE, True),
        ("A car passes", True),
        ("", True),
    ]


def test_someone_who_was_only_imported_or_invited_and_withdrawn_is_not_in_the_funnel(client, study):
    withdraw(make_visit(study).participant, by="owner")
    withdraw(study.participants.create(code="A", status="invited"), by="owner")
    assert client.get(url("overview")).context["funnel"] == []
    withdraw(make_enrolled(study), by="owner")
    withdraw(study.participants.create(code="B", status="started"), by=Participant.THEMSELVES)
    assert [bar.count for bar in client.get(url("overview")).context["funnel"]][:3] == [2, 2, 1]


def test_a_very_wide_scale_has_a_histogram_of_ranges(client, study):
    add_scale(study, "steps", Scale("Steps", 100_999))
    for code, steps in enumerate([0, 999.5, 1000, 100_999]):
        make_visit(study, str(code), scores={"steps": steps})
    columns = client.get(url("overview")).context["distributions"][0]["columns"]
    assert len(columns) == 101
    filled = {bar.label: bar.count for bar in columns if bar.count}
    assert filled == {"0 to 999": 2, "1000 to 1999": 1, "100000 to 100999": 1}


def test_a_page_builds_its_menu_once(client, study, monkeypatch):
    built = []
    monkeypatch.setattr(tags, "menu_for", lambda *given: built.append(1) or menu_for(*given))
    page = client.get(url("review")).text
    assert (len(built), page.count(f'href="{url("worklist")}"')) == (1, 3)


@pytest.mark.stack
def test_the_overview_shows_how_many_finished_each_visit_that_has_opened(client, settings, study):
    settings.PATAKA_SENDS_EMAIL = True
    windows = [{"name": f"week {week}", "day": 7 * week} for week in (0, 2, 10, 12)]
    make_open_study(study, windows=windows)
    first, second, gone = (make_enrolled(study) for _ in range(3))
    for person in (first, second, gone):
        person.visits.filter(order__lte=1).update(opens_at=timezone.now())
    first.visits.filter(order=2).update(opens_at=timezone.now())
    first.visits.filter(order__lte=1).update(completed_at=timezone.now())
    withdraw(gone)
    page = client.get(url("overview"))
    shown = [(bar.label, bar.count, bar.of) for bar in page.context["visits"]]
    assert shown == [("week 0", 1, 2), ("week 2", 1, 2), ("week 10", 0, 1)]
    assert "week 10" in page.text


def test_an_experiment_is_suggested_only_with_enough_people(client, study):
    finished(study)
    assert "Next: find participants" in client.get(url("overview")).text
    for number in range(9):
        make_visit(study, str(number))
    assert "Next: run an experiment" in client.get(url("overview")).text
