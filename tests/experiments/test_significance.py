import pandas as pd
import pytest
from django.core.management import call_command
from django.urls import reverse

from analysis.errors import Refused
from analysis.evaluation.report.significance import FILES
from studies.experiments.jobs.significance import start
from studies.experiments.models import Significance
from studies.jobs.models import Job
from studies.recordings.models import Recording
from tests.factories import make_member, make_study


def at(view, *args):
    return reverse(f"experiments:{view}", args=["voices", *args])


NEW = at("new_significance")
ASKED = {
    "feature_set": "durations",
    "pooled": "on",
    "kind": "cutoff",
    "scale": "phq9",
    "cutoff": 10,
    "adjust": ["device"],
}


@pytest.fixture
def insider(client, voiced_study):
    client.force_login(make_member(voiced_study, "analyst"))
    return client


@pytest.mark.stack
def test_the_site_and_the_command_agree_and_outsiders_see_nothing(insider, drain, tmp_path):
    assert b"Test the features" in insider.get(NEW).content
    page = insider.post(NEW, ASKED).url
    pk = Significance.objects.get().pk
    files = {name: at("significance_file", pk, name) for name in FILES}
    assert insider.get(files["result.json"]).status_code == 404
    drain()
    assert "adjusted for sex, age and device" in insider.get(page).text
    assert "significant after correction" in insider.get(at("significances")).text
    asked = ["--set", "durations", "--pooled", "--adjust", "device", "--out", tmp_path]
    call_command("significance", "--study", "voices", *asked)
    for name, address in files.items():
        assert insider.get(address).content == (tmp_path / name).read_bytes()
    table = pd.read_csv(tmp_path / "significance.csv")
    assert {"all", "task=rainbow", "task=free_speech"} <= set(table["group"])
    assert set(table["test"]) == {"Mann-Whitney", "Spearman"}

    insider.force_login(make_member(make_study("other")))
    for address in (NEW, page, f"{page}?progress", at("significances"), *files.values()):
        assert insider.get(address).status_code == 404
    assert insider.post(NEW, ASKED).status_code == 404
    assert insider.get(page.replace("voices", "other")).status_code == 404


def test_bad_requests_are_refused_before_any_work(insider, tmp_path):
    jobs = Job.objects.count()
    assert "0 with PHQ-9 ≥ 99" in insider.post(NEW, ASKED | {"cutoff": 99}).text
    for options, message in [
        ({"set": "nothing"}, "Choose from durations"),
        ({"set": "quality", "pooled": True}, "pooled test is for"),
        ({"set": "quality", "visits": ["a", "b"]}, "two different visits"),
        ({"set": "quality", "visits": ["a", "b"], "label": "phq9"}, "not both"),
        ({"set": "quality", "adjust": ["bmi"]}, "no column “bmi”"),
    ]:
        with pytest.raises(Refused, match=message):
            call_command("significance", study="voices", out=tmp_path, **options)
    assert (Significance.objects.count(), Job.objects.count()) == (0, jobs)


def test_a_cohort_that_shrinks_meanwhile_fails_readably(insider, voiced_study, drain):
    work = start(Significance(study=voiced_study, feature_set="quality"))
    first = Recording.objects.first().visit
    Recording.objects.exclude(visit=first).update(excluded="too noisy")
    drain()
    assert "Too few participants to test" in insider.get(work.get_absolute_url()).text
