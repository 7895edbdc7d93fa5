"""What an import does with a table that the study knows something about already."""

import io
import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from django.core.management import call_command
from django.db import connection

from analysis.errors import Refused
from analysis.tables.frames import as_frame
from analysis.tables.manifest import read_manifest
from pataka.storage import encrypted_storage
from studies.access.models import AuditEntry, Study
from studies.custody import erasure
from studies.importing.planning import Options, make_plan
from studies.importing.storing import store_plan
from studies.participants.answers import save_answers
from studies.participants.models import Participant, Visit
from studies.recordings.models import Recording
from tests.factories import make_enrolled, make_open_study, make_study

UPDATE = ["--update"]


def visits(code="p"):
    own = Visit.objects.filter(participant__code=code).order_by("order")
    assert [visit.order for visit in own] == list(range(len(own)))
    return [visit.name for visit in own]


def contents():
    person = [f"visit__participant__{name}" for name in ("code", "age", "site", "covariates")]
    visit = [f"visit__{name}" for name in ("name", "order", "date", "scores", "covariates")]
    rows = Recording.objects.values_list(
        *person, *visit, "sha256", "task", "excluded", "covariates"
    )
    return sorted(rows, key=lambda row: (row[0], row[5], row[9]))


def test_visits_keep_the_order_of_the_table_which_is_shown(load):
    said = load("visit", "0,p,week 0", "1,p,week 4", "2,p,discharge")
    assert visits() == ["week 0", "week 4", "discharge"]
    assert "Order of visits: week 0, week 4, discharge (p)." in said


@pytest.mark.parametrize(
    ("header", "first", "later", "order"),
    [
        ("visit", ["0,p,week 0", "1,p,week 8"], ["2,p,week 4"], ["week 0", "week 4", "week 8"]),
        ("visit", ["0,p,a", "1,p,c"], ["0,p,a", "2,p,b", "1,p,c"], ["a", "b", "c"]),
        ("visit", ["0,p,a", "1,p,c", "3,q,b", "4,q,c"], ["2,p,b"], ["a", "b", "c"]),
        ("visit,visit_order", ["0,p,a,10", "1,p,c,30"], ["2,p,b,20"], ["a", "b", "c"]),
        ("visit,date", ["1,p,c,2026-05-01"], ["0,p,a,2 Jan 2026"], ["a", "c"]),
    ],
)
def test_a_later_table_puts_its_visits_where_they_belong(load, header, first, later, order):
    load(header, *first)
    load(header, *later)
    assert visits() == order


@pytest.mark.parametrize("later", [["2,p,baseline"], ["2,q,end", "3,q,week 6"]])
def test_an_order_that_goes_against_the_study_is_asked_about(load, later):
    load("visit", "0,p,week 6", "1,p,end")
    with pytest.raises(Refused, match=r"seems later.*--visit-order"):
        load("visit", *later)
    load("visit", *later, options=["--visit-order=baseline,week 6,end"])
    assert visits(later[0][2])[-2:] == ["week 6", "end"]


def test_a_study_in_the_wrong_order_is_mended_by_importing_it_again(load):
    rows = ["0,p,week 0,34", "1,p,discharge,35"]
    load("visit,age", *rows)
    Visit.objects.filter(name="week 0").update(order=2)
    Participant.objects.update(age=35)
    with pytest.raises(Refused, match="order of visits: discharge, week 0 → week 0, discharge"):
        load("visit,age", *rows)
    load("visit,age", *rows, options=UPDATE)
    assert (visits(), Participant.objects.get().age) == (["week 0", "discharge"], 34)


@pytest.mark.parametrize("second", ["F,51,north", "F,27,north", "F,28,south", "M,28,north"])
def test_another_person_with_the_same_id_is_refused_with_both_remedies(load, second):
    load("visit,sex,age,site", "0,001,day 1,F,28,north")
    before, row = contents(), f"1,001,later,{second}"
    with pytest.raises(Refused, match=r"(?s)'001' differs in.*--prefix.*--update"):
        load("visit,sex,age,site", row)
    assert contents() == before
    load("visit,sex,age,site", row, options=["--prefix=B-"])
    assert (visits("001"), visits("B-001")) == (["day 1"], ["later"])


def test_the_remedies_are_named_beside_any_other_doubt(load):
    load("visit,age", "0,001,week 6,28")
    with pytest.raises(Refused, match=r"(?s)seems later.*age: 28 → 51.*--prefix.*--update"):
        load("visit,age", "1,001,baseline,51")


def test_age_may_grow_and_stays_that_of_the_first_visit(load):
    load("visit,age,date", "0,p,b,30,2020-01-01")
    load("visit,age,date", "1,p,c,37,2026-06-01")
    assert Participant.objects.get().age == 30
    load("visit,age,date", "2,p,a,29,2019-01-01")
    assert Participant.objects.get().age == 29


@pytest.mark.stack
def test_each_correction_is_named_and_applied_only_on_request(load):
    header = "visit,task,age,phq9,excluded,arm"
    load(header, "0,p,base,sentence,3,12,,a", "1,q,wk6,sentence,41,4,,a", "2,q,end,x,41,,,a")
    fixed = ["0,p,base,reading,30,21,,b", "1,q,week 6,sentence,41,4,a dog,a", "2,q,end,x,41,,,a"]
    before = contents()
    with pytest.raises(Refused) as refusal:
        load(header, *fixed)
    assert re.findall("differs in (.*)", str(refusal.value)) == [
        "age: 3 → 30",
        "arm: a → b",
        "phq9: 12 → 21",
        "task of line 2: sentence → reading",
        "name: wk6 → week 6",
        "excluded of line 3: nothing → a dog",
    ]
    assert "Corrections: 6" in load(header, *fixed, options=[*UPDATE, "--dry-run"])
    assert contents() == before
    assert "Corrections: 6" in load(header, *fixed, options=UPDATE)
    corrected = contents()
    assert AuditEntry.objects.filter(action="corrected").count() == 2
    Participant.objects.all().delete()
    load(header, *fixed)
    assert corrected == contents()


def test_a_take_under_another_visit_is_moved_and_not_stored_twice(load):
    load("visit", "0,p,a", "1,p,a", "2,p,b")
    load("visit", "1,p,b", options=UPDATE)
    assert sorted(Recording.objects.values_list("visit__name", flat=True)) == ["a", "b", "b"]


def test_other_capitals_mean_what_the_study_has(load):
    load("visit,task,site", "0,P08,baseline,story,Bern")
    said = load("visit,task,site", "0,p08,Baseline,Story,BERN", "1,P09,Baseline,Story,BERN")
    assert "Added 1 recording and 1 participant" in said and "'p08' as 'P08'" in said
    places = Recording.objects.values_list("visit__name", "task", "visit__participant__site")
    assert list(places) == [("baseline", "story", "Bern")] * 2


def test_visits_and_sites_that_lost_their_zeros_in_a_spreadsheet_are_the_studys(load):
    load("visit,site", "0,p,00,02", "1,p,01,02")
    said = load("visit,site", "2,p,0,2", "3,p,1,2", "4,p,10,2")
    assert "Read as the study spells them: '0' as '00', '1' as '01', '2' as '02'." in said
    assert visits() == ["00", "01", "10"]


def test_ids_that_lost_their_zeros_in_a_spreadsheet_are_not_new_people(load):
    load("visit", "0,007,a")
    with pytest.raises(Refused, match="may mean the study's '007'"):
        load("visit", "1,7,b")


def test_a_covariate_that_starts_to_vary_moves_to_the_visits_unless_it_was_a_fact(load):
    load("visit,arm,madrs", "0,p,a,drug,30", "1,q,a,drug,20", "2,q,b,drug,9")
    assert "'madrs' no longer has one value for p" in load("visit,arm,madrs", "3,p,b,drug,12")
    assert Participant.objects.get(code="p").covariates == {"arm": "drug"}
    with pytest.raises(Refused, match="arm: drug → several values"):
        load("visit,arm", "4,p,c,placebo")


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        ("invited", "has not consented"),
        ("started", "has not consented"),
        ("ineligible", "was screened out"),
    ],
)
def test_nothing_is_taken_for_someone_who_is_not_enrolled(load, status, cause):
    make_study().participants.create(code="p", status=status)
    assert f"line 2: p {cause}" in load("phq9", "0,p,3", "1,q,4")
    assert visits() == []


def test_someone_who_was_erased_does_not_come_back(load):
    load("phq9", "0,gone,3", "1,q,4")
    erasure.request(person := Participant.objects.get(code="gone"))
    erasure.erase(person)
    assert "line 2: Gone was erased" in load("phq9", "0,Gone,3", "1,q,4")
    assert [person.code for person in Participant.objects.all()] == ["q"]


def test_what_a_participant_answered_is_never_overwritten(load):
    person = make_enrolled(make_open_study(), code="p")
    visit = person.visits.earliest("order")
    save_answers(visit, "background", {"age": 40, "smokes": "no"}, submit=True)
    save_answers(visit, "phq9", {str(item): int(item < 5) for item in range(1, 10)}, submit=True)
    said = load("visit,age,phq9,smokes", f"0,p,{visit.name},41,9,yes", options=UPDATE)
    assert said.count("the participant answered it") == 3
    person.refresh_from_db(), visit.refresh_from_db()
    assert (person.age, person.covariates, visit.scores) == (40, {"smokes": "no"}, {"phq9": 4})
    assert Recording.objects.get().covariates == visit.covariates == {}


def test_a_refusal_names_missing_and_broken_files_too(load, folder):
    (folder / "a/5.wav").write_text("words")
    with pytest.raises(
        Refused, match=r"(?s)9.wav: the file is missing.*5.wav.*more than one label"
    ):
        load("label", "0,p,0", "1,p,1", "9,q,1", "5,r,1")


def test_contact_columns_are_left_out_unless_kept(load):
    said = load(
        "email,name,town", "0,p,p@example.org,Rex,Bern", options=["--keep=Name", "--leave-out=town"]
    )
    assert "'email' is left out" in said and "example.org" not in said
    assert Recording.objects.get().covariates == {"name": "Rex"}


def test_an_outcome_becomes_a_scale_of_the_study(load):
    options = ["--outcome=MADRS", "--outcome=responder"]
    load("madrs,responder", "0,p,31,yes", options=options)
    assert "outside 0 to 60" in load("madrs,responder", "1,q,12,no", "2,r,61,no")
    assert [visit.scores for visit in Visit.objects.order_by("pk")] == [
        {"madrs": 31, "responder": 1},
        {"madrs": 12, "responder": 0},
    ]


def test_an_export_of_the_first_release_imports_whole_whatever_it_held(load):
    header = "file_name,visit,visit_order,label,sex,age,site,split,task,device,"
    header += "start_s,end_s,excluded,date"
    rows = [
        "0,P8,x,week 10,0,,,30,,,old,,0.0,,,03/04/2026",
        "0,P8,x,week 10,0,,,30,,,new,,0.0,,,spring",
        "1,P8,x,Week 10,1,,,30,,,old,,0.0,,,",
        "2,p8,x,week 2,0,,,51,,,old,,0.0,,,",
    ]
    assert "Added 4 recordings and 2 participants" in load(header, *rows)
    assert "Already there: 4" in load(header, *rows)
    assert visits("P8") == ["week 10", "Week 10"]


def test_what_changes_between_plan_and_storing_is_not_overwritten(load, folder):
    load("phq9", "0,p,3")
    (folder / "manifest.csv").write_text("path,participant,phq9\na/0.wav,p,4\na/1.wav,q,4\n")
    plan = make_plan(Study.objects.get(), read_manifest(folder), Options(update=True))
    Visit.objects.update(scores={"phq9": 5})
    report = store_plan(plan)
    assert "p was changed by someone else" in report.left_out[0]
    assert (report.counts.corrections, report.counts.recordings) == (0, 1)
    assert Visit.objects.earliest("pk").scores == {"phq9": 5}


@pytest.mark.stack
def test_two_imports_into_one_new_study_store_everything_once(transactional_db, load, folder):
    rows = "".join(f"a/{number}.wav,p{number % 3},v{number}\n" for number in range(6))
    (folder / "manifest.csv").write_text(f"path,participant,visit\n{rows}")

    def run(_):
        try:
            call_command("import_corpus", folder, "--study=mood", stdout=(out := io.StringIO()))
            return int(re.search(r"Added (\d+)", out.getvalue())[1])
        finally:
            connection.close()

    before = set(encrypted_storage.walk("audio"))
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(run, range(3))) == Recording.objects.count() == 6
    assert len(set(encrypted_storage.walk("audio")) - before) == 6


@pytest.mark.parametrize("seed", range(8))
def test_a_table_in_shuffled_parts_gives_what_it_gives_whole_and_what_the_library_reads(
    load, folder, seed
):
    rng, header = random.Random(seed), "visit,date,age,phq9,site,mood"
    rows = [
        f"{take},{code},{name},{date(2024 + at, 3, 4)},{30 + at},{at + 5},s{code},{mood}"
        for code in "pq"
        for at, name in enumerate(rng.sample("xyz", 3))
        for mood in [rng.randrange(9) + 10 * at]
        for take in (2 * at, 2 * at + 1)
    ]
    rng.shuffle(rows)
    planned = load(header, *rows, options=["--dry-run"]).splitlines()[-1]
    assert planned.replace("Would add", "Added") in load(header, *rows)
    whole, frame = contents(), as_frame(read_manifest(folder))
    facts = frame[["participant", "visit", "visit_order", "age"]].itertuples(index=False)
    assert set(map(tuple, facts)) == {(row[0], row[4], row[5], row[1]) for row in whole}
    Participant.objects.all().delete()
    for start in range(0, len(rows), 4):
        load(header, *rows[start : start + 4])
    assert contents() == whole
