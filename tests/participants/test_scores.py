from datetime import timedelta

import pytest
from django.utils import timezone

from analysis.errors import Refused
from studies.participants.answers import save_answers
from studies.participants.scales import add_scale
from studies.protocols.scales import PRESETS, scales_of
from tests.factories import make_member, make_recording, make_study, make_visit


@pytest.fixture
def enter(url, send):
    def enter_scores(client, visit, old=None, **typed):
        rating = {name: typed.pop(name) for name in ("rater", "rated_on") if name in typed}
        totals = {f"scale-{name}": value for name, value in typed.items()}
        page = send(client, url("scores", visit.pk), {"rater": "R1"} | rating | totals, old=old)
        visit.refresh_from_db()
        return page.text

    return enter_scores


@pytest.fixture
def imported(db, signed_in):
    """An owner's client and a visit, in a study that has no protocol."""
    study = make_study()
    return signed_in(make_member(study)), make_visit(study)


@pytest.mark.stack
def test_entered_scores_are_checked_kept_and_mirrored(lab, signed_in, url, enter):
    visit, client = lab.person.visits.get(), signed_in(lab.coordinator)
    save_answers(visit, "phq9", dict.fromkeys("1234567", 2), submit=True)
    last_month = timezone.localdate() - timedelta(days=30)

    assert "less than or equal to 63" in enter(client, visit, bdi2=64, hamd=3)
    assert "in the future" in enter(client, visit, bdi2=6, rated_on="2999-01-01")
    assert "1927 is too long ago" in enter(client, visit, bdi2=6, rated_on="1927-01-04")
    assert "more than 7 days from the visit" in enter(client, visit, bdi2=6, rated_on=last_month)
    assert "required" in enter(client, visit, bdi2=6, rater="")
    assert "Enter a total" in enter(client, visit)
    assert visit.scores == {"phq9": 18}
    enter(client, visit, bdi2=2, hamd=0, diagnosis=0)
    text = enter(client, visit, bdi2=20)
    assert visit.scores == {"phq9": 18, "bdi2": 20, "hamd": 0, "diagnosis": 0}
    assert "BDI-II: 20 (moderate)" in text and "PHQ-9: 18 (moderately severe, prorated)" in text
    text = client.post(url("take_back", visit.assessments.get(scale="hamd").pk), follow=True).text
    visit.refresh_from_db()
    assert "hamd" not in visit.scores
    assert [row.value for row in visit.assessments.all()] == [2, 0, 0, 20, None]
    for line in ("entered scores: BDI-II, HAM-D, Diagnosis", "removed a score: HAM-D"):
        assert f"mood-coordinator {line}" in text.partition("<h2>History")[2]


def test_an_old_page_neither_takes_back_nor_replaces_a_colleagues_score(lab, signed_in, url, enter):
    visit, client = lab.person.visits.get(), signed_in(lab.coordinator)
    enter(client, visit, hamd=10)
    old, mine = client.get(url("scores", visit.pk)), visit.assessments.get()
    enter(signed_in(lab.owner), visit, hamd=17)
    referer = {"Referer": f"http://testserver{url('visit', visit.pk)}"}
    assert (
        "been replaced" in client.post(url("take_back", mine.pk), headers=referer, follow=True).text
    )
    page = enter(client, visit, old, hamd=11)
    assert "nothing was done" in page and "It is now 17." in page and 'value="11"' in page
    assert visit.scores == {"hamd": 17}


def test_a_visit_that_is_not_open_yet_takes_no_score(lab, signed_in, url, enter):
    visit, client = lab.person.visits.get(), signed_in(lab.coordinator)
    old = client.get(url("scores", visit.pk))
    lab.person.visits.update(opens_at=timezone.now() + timedelta(days=2))
    assert "Enter scores" not in client.get(url("visit", visit.pk)).text
    assert "so it has no scores yet" in enter(client, visit, old, hamd=10)
    assert not visit.scores


def test_an_imported_study_adds_the_madrs_and_staff_enter_it(imported, url, send, enter):
    client, visit = imported
    send(client, url("new_scale") + "?preset=madrs")
    assert scales_of(visit.participant.study)["madrs"] == PRESETS["madrs"]
    assert "less than or equal to 60" in enter(client, visit, madrs=61)
    assert "MADRS: 22 (moderate)" in enter(client, visit, madrs=22)
    assert visit.scores == {"madrs": 22}


def test_an_entry_keeps_the_imported_score_that_it_replaces(imported, enter):
    client, visit = imported
    visit.scores = {"hamd": 12.5}
    visit.save()
    page = enter(client, visit, hamd=14)
    assert "HAM-D: 12.5" in page and visit.scores == {"hamd": 14}


def test_a_scale_is_checked_changed_and_removed_only_while_it_has_no_scores(
    imported, url, send, enter
):
    client, visit = imported
    client.defaults["HTTP_REFERER"] = "http://testserver" + url("scales")
    study, scale = visit.participant.study, {"title": "CGI-S", "lowest": 1, "highest": 7}
    for change, said in [
        ({"highest": 1}, "above the lowest"),
        ({"bands": "mild from 3"}, "as in “10 = moderate”"),
        ({"bands": "9 = severe"}, "a total from 1 to 7"),
        ({"remission": 7}, "Totals run from 1 to 7"),
        ({"name": "age"}, "is taken"),
        ({"name": "PHQ9"}, "is taken"),
        ({"name": "a b"}, "cannot name a scale"),
        ({"bands": "3 = mild\r\n5 = marked"}, "Staff can now enter CGI-S"),
    ]:
        assert said in send(client, url("new_scale"), scale | change).text
    row = study.scales.get(name="cgi_s")
    removal, unscored = url("remove_scale", row.pk), client.get(url("scales"))
    assert "CGI-S: 6 (marked)" in enter(client, visit, cgi_s=6)
    assert (
        "has scores, so it cannot be removed"
        in send(client, removal, marker=removal, old=unscored).text
    )
    assert "p1, visit 1 has 6" in send(client, url("scale", row.pk), {"highest": 5}).text
    send(client, url("scale", row.pk), {"title": "CGI"})
    assert scales_of(study)["cgi_s"].title == "CGI"
    add_scale(study, "qids", PRESETS["qids"])
    qids, old = study.scales.get(name="qids"), client.get(url("scales"))
    removal = url("remove_scale", qids.pk)
    send(client, url("scale", qids.pk), {"remission": 6})
    assert "nothing was done" in send(client, removal, marker=removal, old=old).text
    send(client, url("scales"), marker=removal, to=removal)
    assert list(study.scales.all()) == [row]


@pytest.mark.stack
def test_a_new_scale_takes_over_the_imported_column_of_its_name(imported):
    _, first = imported
    study = first.participant.study
    take = make_recording(first, covariates={"MADRS": "31", "room": "a"})
    second = make_visit(study, name="2", covariates={"MADRS": "NA"})
    constant = make_visit(study, "p2", covariates={"MADRS": "8"})
    study.participants.filter(code="p2").update(covariates={"MADRS": "8"})
    wrong = make_visit(study, "p3")
    for value, said in (("high", "not a number"), ("99", "p3, visit 1 has 99")):
        wrong.covariates = {"MADRS": value}
        wrong.save()
        with pytest.raises(Refused, match=said):
            add_scale(study, "madrs", PRESETS["madrs"])
    wrong.delete()

    assert add_scale(study, "madrs", PRESETS["madrs"]) == 2
    for row in (first, second, constant, take):
        row.refresh_from_db()
    assert [each.scores for each in (first, second, constant)] == [{"madrs": 31}, {}, {"madrs": 8}]
    assert (take.covariates, constant.covariates) == ({"room": "a"}, {})
    assert not any(person.covariates for person in study.participants.all())
