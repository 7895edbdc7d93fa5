import pytest
from django.urls import reverse

from studies.protocols.publishing import freeze
from studies.recordings.jobs import analyse
from tests.factories import make_definition, make_member, make_recording, make_study, make_visit

NOTICE = "voices are synthetic"


def pages_of(study):
    """The list and the page of one row of every kind."""
    protocol, visit = (
        freeze(study, make_definition()),
        make_visit(study, code=f"{study.slug}-person"),
    )
    recording = make_recording(visit)
    analyse(recording.pk)
    response = visit.responses.create(questionnaire="phq9")
    consent = study.consenttext_set.get()
    for row in (study, protocol, consent, visit.participant, visit, response, recording):
        name = f"admin:{row._meta.app_label}_{row._meta.model_name}"
        yield reverse(f"{name}_changelist"), reverse(f"{name}_change", args=[row.pk])


@pytest.mark.parametrize("synthetic", [True, False])
def test_every_page_of_a_synthetic_study_says_so(db, client, synthetic):
    study = make_study(synthetic=synthetic)
    client.force_login(make_member(study))
    empty = reverse("admin:experiments_partition_changelist") + "?study=mood"
    for url in ["/staff/", empty, *(url for pair in pages_of(study) for url in pair)]:
        page = client.get(url)
        assert (page.status_code, NOTICE in page.text) == (200, synthetic), url


def test_staff_reach_nothing_of_another_study(db, client):
    client.force_login(make_member(make_study("ours")))
    for listing, row in pages_of(make_study("theirs")):
        assert client.get(listing).context["cl"].result_count == ("/access/" in listing)
        assert client.get(row).status_code in (302, 404)
        assert "theirs" not in client.get(row, follow=True).text.lower()


def test_a_missing_page_leads_back_and_an_empty_list_leads_on(db, client):
    client.force_login(make_member(make_study()))
    assert "Your studies" in client.get("/staff/nothing/").text
    assert "New experiment" in client.get(reverse("admin:experiments_run_changelist")).text
