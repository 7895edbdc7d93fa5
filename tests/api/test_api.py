"""The API as a program uses it, and its token page as a person does."""

import io
from datetime import timedelta

import pytest
import schemathesis
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.specs.openapi import checks

from studies.access.limits import Limit
from studies.access.models import AuditEntry
from studies.api import common
from studies.api.models import Token
from studies.experiments import running, steps
from studies.recordings.models import Recording
from studies.recordings.stores import load_features
from tests.access.forms import fields_of
from tests.factories import make_member, make_recording, make_study, make_visit, speech_wav

ROOT = "/api/v1/studies/mood/"
JSON = "application/json"


def bearer(user):
    return {"Authorization": f"Bearer {Token.issue(user, 'script', 1)[1]}"}


@pytest.fixture
def study(db):
    study = make_study()
    for number in range(12):
        visit = make_visit(study, f"{number:03}", label=number % 2, scores={"phq9": number * 2})
        make_recording(visit, speech_wav(number))
    return study


@pytest.fixture
def owner(study):
    return make_member(study)


@pytest.fixture
def api(owner):
    return Client(headers=bearer(owner), enforce_csrf_checks=True)


def everything(api, route, limit=5):
    items, after = [], 0
    while after is not None:
        page = api.get(ROOT + route, {"after": after, "limit": limit}).json()
        items, after = items + page["items"], page["next"]
    return items


def upload(api, data, **place):
    return api.post(ROOT + "recordings", {"file": io.BytesIO(data), "participant": "007", **place})


def start(api, **asked):
    body = {"system": "landmark-ngrams", "repeats": 1, **asked}
    return api.post(ROOT + "runs", body, content_type=JSON)


@pytest.mark.parametrize("change", [{"is_active": False}, {"is_staff": False}, {"password": "new"}])
def test_a_token_dies_with_its_account(api, owner, change):
    assert api.get("/api/v1/studies").json()["items"][0]["slug"] == "mood"
    type(owner).objects.update(**change)
    assert api.get("/api/v1/studies").status_code == 401


def test_neither_an_expired_token_nor_a_session_is_let_in(api, owner):
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    api.force_login(owner)
    assert api.get("/api/v1/studies").status_code == 401


def test_nobody_revokes_a_colleagues_token(api, study, client):
    client.force_login(make_member(study, "analyst"))
    client.post("/staff/tokens/", {"revoke": Token.objects.get().pk})
    assert api.get("/api/v1/studies").status_code == 200


def test_requests_are_limited(api, monkeypatch):
    monkeypatch.setattr(common, "REQUESTS", Limit("few", most=1, window_s=10**9))
    assert [api.get("/api/v1/studies").status_code for _ in range(2)] == [200, 429]


def test_an_experiment_from_start_to_predictions(api, study, drain):
    started = start(api)
    assert started.status_code == 202, started.json()
    route = f"runs/{started.json()['id']}"
    assert api.get(f"{ROOT}{route}/result").status_code == 409
    drain()
    run = study.runs.get()
    assert everything(api, "runs") == [state := api.get(ROOT + route).json()]
    assert (state["status"], state["metrics"]) == ("done", run.result["metrics"])
    assert api.get(f"{ROOT}{route}/result").json() == run.result
    assert everything(api, f"{route}/predictions") == steps.predictions(run).to_dict("records")
    features = {row["recording"]: row["values"] for row in everything(api, "features/quality")}
    stored = load_features(Recording.objects.values_list("pk", flat=True), "quality")
    assert {pk: row["snr_db"] for pk, row in features.items()} == pytest.approx(
        {pk: row["snr_db"] for pk, row in stored.items()}
    )

    study.participants.filter(code="000").update(status="withdrawn")
    study.participants.filter(code="001").update(stage="preview")
    left = [f"{number:03}" for number in range(2, 12)]
    assert [person["code"] for person in everything(api, "participants")] == left
    for each in ("recordings", "features/quality", f"{route}/predictions"):
        assert sorted(row["participant"] for row in everything(api, each)) == left
    assert AuditEntry.objects.filter(action="exported", study=study).count() == 4

    for each in ("participants", "recordings", "features/quality", f"{route}/predictions"):
        counts = set()
        for limit in (1, 1000):
            with CaptureQueriesContext(connection) as queries:
                api.get(ROOT + each, {"limit": limit})
            counts.add(len(queries))
        assert len(counts) == 1, each
        assert api.get(ROOT + each, {"limit": 1001}).status_code == 422


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"system": "magic"}, "no system “magic”"),
        ({"options": {"x": "1"}}, "no option “x”"),
        ({"split": "x"}, "split: Choose from"),
        ({"sistem": "x"}, "sistem"),
        ({"label": "a\0"}, "label"),
        ({"where": ["\ud800"]}, "string"),
        ({"seed": 10**30}, "seed"),
        ({"seed": float("nan")}, "seed"),
    ],
)
def test_a_bad_experiment_is_refused_with_its_cause(api, study, asked, cause):
    reply = start(api, **asked)
    assert (reply.status_code, study.runs.count()) == (422, 0)
    assert cause in reply.json()["detail"]


def test_participants_come_with_their_covariates(api, study):
    study.participants.update(covariates={"arm": "drug"})
    study.participants.get(code="000").visits.update(covariates={"dose": "5"}, date="2026-03-04")
    [person] = api.get(ROOT + "participants", {"limit": 1}).json()["items"]
    [visit] = person["visits"]
    assert (person["covariates"], visit["covariates"]) == ({"arm": "drug"}, {"dose": "5"})
    assert visit["date"] == "2026-03-04"


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [("prosody", 409, "has not been extracted"), ("magic", 422, "no feature set “magic”")],
)
def test_a_set_that_is_not_there_says_so(api, name, status, cause):
    reply = api.get(f"{ROOT}features/{name}")
    assert reply.status_code == status and cause in reply.json()["detail"]


def test_a_double_click_makes_one_token(db, client):
    client.force_login(make_member(make_study()))
    form = fields_of(client.get("/staff/tokens/")) | {"name": "Laptop"}
    first, second = (client.post("/staff/tokens/", form).text for _ in range(2))
    assert Token.objects.count() == AuditEntry.objects.filter(action="made a token").count() == 1
    assert first == second and "pataka_" in second


def test_a_slow_search_must_be_accepted(api, monkeypatch):
    monkeypatch.setattr(running, "SLOW_MINUTES", 0)
    assert [start(api, accept_slow=yes).status_code for yes in (False, True)] == [409, 202]


@pytest.mark.stack
def test_an_upload_is_kept_once_and_analysed(api, study, drain):
    first, again = (upload(api, speech_wav(99), task="story") for _ in range(2))
    assert (first.status_code, again.status_code, first.json()) == (201, 200, again.json())
    drain()
    assert api.get(f"{ROOT}recordings/{first.json()['id']}").json()["status"] == "ready"
    assert AuditEntry.objects.filter(action="added", key=first.json()["id"]).count() == 1
    for junk in (b"", b"not audio", speech_wav()[:5000]):
        assert "cannot be used" in upload(api, junk).json()["detail"]
    assert upload(api, speech_wav(99), task="Story").status_code == 200
    renamed = upload(api, speech_wav(99), task="diary")
    assert renamed.status_code == 409 and "story → diary" in renamed.json()["detail"]
    assert Recording.objects.count() == 13
    study.participants.update(status="withdrawn")
    assert "Nobody enrolled" in upload(api, speech_wav(98)).json()["detail"]


@pytest.mark.parametrize(
    ("role", "statuses"), [("coordinator", (201, 403)), ("analyst", (403, 202))]
)
def test_each_role_adds_only_its_own(study, role, statuses):
    api = Client(headers=bearer(make_member(study, role)))
    assert (upload(api, speech_wav(99)).status_code, start(api).status_code) == statuses


def test_another_studys_rows_are_not_found_under_ours(api):
    other = make_study("other")
    recording, run = make_recording(make_visit(other)), other.runs.create(status="done")
    for route in (f"recordings/{recording.pk}", f"runs/{run.pk}", f"runs/{run.pk}/result"):
        assert api.get(ROOT + route).status_code == 404


def test_commands_do_not_load_the_api(pataka):
    imported = pataka("check", env={"PYTHONPROFILEIMPORTTIME": "1"}, check=True).stderr
    assert "django.urls" in imported
    assert "ninja" not in imported


def test_a_token_is_made_tried_in_the_docs_and_revoked(live_server, owner, open_page, tmp_path):
    owner.set_password("correct horse")
    owner.save()
    page, asked = open_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{live_server.url}/staff/tokens/")
    page.fill("[name=username]", owner.username)
    page.fill("[name=password]", "correct horse")
    page.keyboard.press("Enter")
    page.get_by_label("Name:", exact=True).fill("Laptop")
    page.get_by_role("button", name="Make a token").click()
    secret = page.inner_text("#secret")
    page.screenshot(path=tmp_path / "tokens.png")
    assert secret not in str([*Token.objects.values(), *AuditEntry.objects.values()])

    page.get_by_role("link", name="API's documentation").click()
    page.get_by_role("button", name="Authorize").click()
    page.fill(".modal-ux input", secret)
    page.click(".modal-ux .authorize")
    page.click(".modal-ux .btn-done")
    page.get_by_text("List Studies").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    assert '"Mood"' in page.inner_text(".live-responses-table .highlight-code")
    page.screenshot(path=tmp_path / "docs.png", full_page=True)
    assert [url for url in asked if not url.startswith((live_server.url, "data:", "blob:"))] == []

    page.goto(f"{live_server.url}/staff/tokens/")
    assert secret not in page.content()
    assert "Never" not in page.inner_text("table")
    page.get_by_role("button", name="Revoke Laptop").click()
    page.get_by_text("“Laptop” no longer works").wait_for()
    assert Token.presented(secret) is None


def test_power_takes_the_conditions_of_a_cohort(api):
    def people(**query):
        return api.get(ROOT + "power", query).json()["question"]["people"]

    assert (people(), people(where=["phq9>=4", "phq9<=18"])) == (12, 8)


@pytest.mark.stack
def test_generated_requests_get_the_documented_responses(live_server, study, owner, api, drain):
    for number in range(12):
        scored = {"label": number % 2, "scores": {"phq9": number * 7 % 20}}
        visit = make_visit(study, f"{number:03}", name="2", order=1, **scored)
        make_recording(visit, speech_wav(number + 12))
    ids = {"runs": start(api).json()["id"], "recordings": Recording.objects.earliest("pk").pk}
    for kind in ("significances", "changes"):
        ids[kind] = api.post(ROOT + kind, {"set": "timing"}, content_type=JSON).json()["id"]
    drain()
    assert [everything(api, kind)[0]["error"] for kind in ids if kind != "recordings"] == [""] * 3
    schema = schemathesis.openapi.from_url(f"{live_server.url}/api/v1/openapi.json")
    headers, answered = bearer(owner), set()
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in operations:
        row_id = next((pk for kind, pk in ids.items() if f"/{kind}/" in operation.path), None)
        real = {"slug": "mood", "feature_set": "quality", "id": row_id}
        real = {name: value for name, value in real.items() if f"{{{name}}}" in operation.path}

        def send(case, real=real):
            case.path_parameters = {**(case.path_parameters or {}), **real}
            if case.call_and_validate(headers=headers, checks=wanted).status_code < 300:
                answered.add(case.operation.label)

        quick = settings(max_examples=8, phases=[Phase.generate], suppress_health_check=HealthCheck)
        for mode in schemathesis.GenerationMode:
            quick(
                given(case=operation.as_strategy(generation_mode=mode))(lambda case: send(case))
            )()
        for odd in ("\0", 10**30, float("nan")):
            for name in real:
                send(operation.Case(), real | {name: odd})
            send(operation.Case(query={"after": odd}))
    assert answered >= {each.label for each in operations if each.method == "get"}
