import csv
import shutil
import subprocess
import unicodedata
from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import Refused
from analysis.spreadsheet import write_csv
from analysis.tables.dates import parse_date
from analysis.tables.frames import as_frame
from analysis.tables.identifiers import identifying
from analysis.tables.manifest import read_manifest
from analysis.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    def read(header, *rows, saved_as="utf-8", **options):
        text = "\n".join([f"path,participant,{header}", *(f"a.wav,{row}" for row in rows)])
        (tmp_path / "manifest.csv").write_bytes(text.encode(saved_as))
        return read_manifest(tmp_path, **options)

    return read


def orders(manifest):
    return [" ".join(visit.name for visit in person.visits) for person in manifest.check()]


def test_visit_order_comes_before_dates_and_dates_before_the_listing(read):
    rows = [
        "p,b,0,2026-05-01",
        "p,a,1,2026-01-01",
        "q,b,,2026-01-01 15:00",
        "q,a,,2026-01-01 09:00",
    ]
    assert orders(read("visit,visit_order,date", *rows, "r,z,,", "r,y,,")) == ["b a", "a b", "z y"]


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        (["p,w10,", "p,w2,"], "'w10' is listed before 'w2' for p"),
        (["p,a,", "p,b,", "q,b,", "q,a,"], "listed in different orders"),
        (["p,a,", "p,b,", "q,b,", "q,c,", "r,c,", "r,a,"], "listed in different orders"),
        (["p,w10,2026-05-01", "p,w2,2026-05-01"], "'w10' is listed before 'w2' for p"),
        (["p,a,2026-05-01", "p,b,", "p,c,2026-01-01"], "'a' is listed before 'c'"),
    ],
)
def test_a_doubtful_order_is_asked_about(read, rows, doubt):
    with pytest.raises(Refused, match=doubt):
        read("visit,date", *rows).check()
    assert " ".join(orders(read("visit,date", *rows, visit_order=["listed"]))).split() == [
        row.split(",")[1] for row in rows
    ]


def test_a_row_without_a_visit_joins_none_of_the_persons_named_visits(read):
    manifest = read("visit", "p,1", "p,2", "p,", "q,")
    assert [(row.participant, row.visit) for row in manifest.rows] == [
        ("p", "1"),
        ("p", "2"),
        ("q", "1"),
    ]
    assert "line 4: a.wav: visit is empty" in manifest.problems[0]


def test_a_given_order_must_name_every_visit(read):
    assert orders(read("visit", "p,w10", "p,w2", visit_order=["W2", "w10"])) == ["w2 w10"]
    with pytest.raises(Refused, match="lacks 'w10'"):
        read("visit", "p,w10", "p,w2", visit_order=["w2"]).check()


@pytest.mark.parametrize("second", ["p,b,51,north", "p,b,27,north", "p,b,28,south", "p,a,29,north"])
def test_two_people_under_one_id_in_one_table_are_refused(read, second):
    with pytest.raises(Refused, match=r"Participant 'p'.*line 2.*line 3"):
        read("visit,age,site", "p,a,28,north", second).check()


DAY_FIRST = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%Y-%m-%dT09:30:00+11:00",
]
DAY_FIRST += [
    "%d/%m/%Y",
    "%d.%m.%y",
    "%d-%b-%y",
    "%d %B %Y",
    "%a %b %d, %Y",
    "%d%b%Y",
    "%d/%m/%y 9:30",
]


@settings(max_examples=40, derandomize=True)
@given(st.integers(0, 12_000))
def test_a_date_is_read_however_it_is_written(days):
    day = date(2000, 1, 1) + timedelta(days)
    assert {parse_date(day.strftime(form)).date() for form in DAY_FIRST} == {day}
    assert parse_date(f"{day.month}/{day.day}/{day.year} 1:05 PM", "month-first").date() == day


@pytest.mark.parametrize(
    "cell", ["March 2026", "4 March", "46085", "2026-13-01", "31/02/2026", "soon"]
)
def test_part_of_a_date_is_not_completed_by_a_guess(cell):
    with pytest.raises(Refused, match="date is"):
        parse_date(cell)


def test_the_column_decides_whether_day_or_month_comes_first(read):
    assert read("date", "p,03/04/2026", "q,04/13/2026").rows[0].date.month == 3
    assert read("date", "p,03/04/2026", "q,13/04/2026").rows[0].date.month == 4
    assert read("date", "p,03/04/2026", dates="month-first").rows[0].date.month == 3
    with pytest.raises(Refused, match=r"03/04/2026 \(line 2\) is ambiguous"):
        read("date", "p,03/04/2026", "q,05/04/2026").check()
    with pytest.raises(Refused, match="Write all dates alike"):
        read("date", "p,13/04/2026", "q,04/13/2026").check()


def test_dates_that_may_start_with_a_short_year_are_asked_about(read):
    rows = ["p,a,26-01-20", "p,b,26-02-03"]
    with pytest.raises(Refused, match="the year may come first"):
        read("visit,date", *rows).check()
    assert orders(read("visit,date", *rows, dates="day-first")) == ["b a"]
    assert orders(read("visit,date", "p,b,20-01-26", "p,a,20-12-25")) == ["a b"]


def test_part_of_a_date_costs_its_row_only_where_it_would_order_visits(read):
    manifest = read("visit,visit_order,date", "p,,,March 2026", "q,a,0,2019", "r,a,,2019")
    assert [(row.date, row.covariates) for row in manifest.rows] == [
        (None, {"date_as_given": "March 2026"}),
        (None, {"date_as_given": "2019"}),
    ]
    assert "line 2 'March 2026', line 3 '2019'" in manifest.notes[0]
    assert "line 4: a.wav: date is" in manifest.problems[0]


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        (["2026-03-04", "2026-03-04"], False),
        (["2026-03-04", "2026-03-05"], True),
        (["2026-03-04 09:30", "2026-03-04 09:30"], True),
    ],
)
def test_an_export_keeps_what_its_dates_say_beyond_the_visits_day(read, cells, kept):
    header = "visit,visit_order,date,excluded,start_s,end_s,split,device,site"
    [person] = read(header, *(f"p,a,0,{cell}" for cell in cells)).check()
    assert person.visits[0].date.date() == date(2026, 3, 4)
    assert [row.covariates for row in person.rows] == [
        {"date_as_given": cell} if kept else {} for cell in cells
    ]


def test_an_export_gives_back_its_covariates_by_name_but_not_contact_details(read):
    header = "covariate_diagnosis,covariate_x,consent_email,email,"
    header += "visit,visit_order,excluded,start_s,end_s,split,device,site"
    manifest = read(header, "p,MDD,1,yes,p@example.org,a,0")
    assert manifest.rows[0].covariates == {
        "diagnosis": "MDD",
        "covariate_x": "1",
        "consent_email": "yes",
    }
    assert "'email' is left out" in manifest.notes[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.characters(min_codepoint=0xA1, categories=["L", "S"]), min_size=1))
def test_valid_utf8_is_always_utf8(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "t.csv").write_text(f"a,b\n1,{text}\n", "utf-8")
    table = read_table(path, encoding="cp1251")
    assert ([line.cells["b"] for line in table], table.notes) == ([text], [])


@pytest.mark.parametrize(("text", "encoding"), [("плохо спал", "cp1251"), ("睡得不好", "gbk")])
def test_an_older_encoding_is_named_with_its_cells_and_can_be_chosen(read, text, encoding):
    [note] = (garbled := read("notes", f"p,{text}", saved_as=encoding)).notes
    assert (
        "read as Windows-1252" in note and f"line 2 {garbled.rows[0].covariates['notes']!r}" in note
    )
    chosen = read("notes", f"p,{text}", saved_as=encoding, encoding=encoding)
    assert chosen.rows[0].covariates == {"notes": text}
    with pytest.raises(Refused, match="not an encoding"):
        read("notes", "p,x", encoding="rot13")


def test_a_path_finds_the_one_file_that_is_spelled_alike(tmp_path):
    (folder := tmp_path / unicodedata.normalize("NFD", "Zoë")).mkdir()
    for name in ("one.wav", "two.wav", "TWO.wav"):
        (folder / name).touch()
    (folder / "out.wav").symlink_to("/")
    names = ["ZOË\\One.WAV", "Zoë/Two.wav", "zoë/OUT.wav"]
    (tmp_path / "t.csv").write_text("path,participant\n" + ",p\n".join([*names, ""]), "utf-8")
    if len(list(folder.iterdir())) < 4:
        pytest.skip("this disk ignores capitals itself")
    manifest = read_manifest(tmp_path / "t.csv")
    assert [row.file for row in manifest.rows] == [folder / "one.wav"]
    assert "may mean" in manifest.problems[0] and "leads out" in manifest.problems[1]


@pytest.mark.parametrize(
    ("column", "cell", "identifies"),
    [
        *((name, "Ann", True) for name in ("name", "surname", "patient's_name", "name_of_carer")),
        *((name, "x", True) for name in ("e-mail", "home_address", "postcode", "dob", "phone_no")),
        ("contact", "07700900123", True),
        *(
            ("notes", cell, True)
            for cell in ("ann@example.org", "(020) 7946 0000", "12 High Street")
        ),
        *((name, "x", False) for name in ("drug_name", "task_name", "microphone", "email_sent")),
        *((name, "x", True) for name in ("address1", "homeaddress", "street", "home_zip")),
        *((name, "Ann", True) for name in ("next_of_kin", "emergency_contact", "patient_initials")),
        *(("x", cell, True) for cell in ("020 7946 0000", "030-12345678", "06.12.34.56.78")),
        *((name, "often", False) for name in ("street_noise", "street_drugs", "zip_file")),
        *((name, "Yes", False) for name in ("consent_email", "address_changed", "dob_known")),
        *((name, "3", False) for name in ("contact_no", "phone_num", "nombre")),
        *(("x", cell, False) for cell in ("001-123456", "012-20260304", "04.03.26 09.30")),
        ("phone", "Pixel 8", False),
        ("cell_count", "4500000.25", False),
        *(
            ("x", cell, False)
            for cell in ("2026-03-04", "04.03.2026", "+0.1234567891", "1234567890")
        ),
    ],
)
def test_what_looks_like_contact_details(column, cell, identifies):
    assert bool(identifying(column, [cell])) == identifies


def test_a_data_frame_reads_as_its_file(read, tmp_path):
    manifest = read(
        "visit,age,excluded,mood", "7,2,30,,-1.5", "7,1,,noise,2.5", visit_order=["1", "2"]
    )
    table = pd.read_csv(tmp_path / "manifest.csv")
    assert as_frame(read_manifest(table, tmp_path, visit_order=["1", "2"])).equals(
        as_frame(manifest)
    )
    assert as_frame(manifest)[["visit_order", "age"]].values.tolist() == [[1, 30], [0, 30]]


def written(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["site", "change"], rows)
    return path


def test_only_a_table_with_accents_gets_the_mark_that_excel_needs(tmp_path):
    assert (
        written(tmp_path / "t.csv", [["Bern", "-1.5"]]).read_bytes()
        == b"site,change\r\nBern,-1.5\r\n"
    )
    rows = [["Bern", "1"], ["São Paulo", "-1.5"], ["Bern", "2"]]
    data = written(tmp_path / "t.csv", rows).read_bytes()
    assert data.startswith(b"\xef\xbb\xbfsite")
    assert list(csv.reader(data.decode("utf-8-sig").splitlines()))[1:] == rows


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_reads_accents_and_negative_covariates(tmp_path):
    written(tmp_path / "t.csv", [["São Paulo", "-1.5"]])
    script = 't <- read.csv("t.csv"); cat(names(t), t$site, t$change * 2)'
    command = ["env", "LC_ALL=C.UTF-8", "Rscript", "--vanilla", "-e", script]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert said.stdout == "site change São Paulo -3"


def test_a_weekday_before_a_date_does_not_decide_its_order(read):
    with pytest.raises(Refused, match="ambiguous"):
        read("date", "p,Fri 03/04/2026").check()
    rows = read("date", "p,Fri 03/04/2026", 'q,"Monday, 13/04/2026"').rows
    assert [row.date.date() for row in rows] == [date(2026, 4, 3), date(2026, 4, 13)]


def test_a_no_in_the_column_excluded_excludes_nothing(read):
    rows = read("excluded", "p,0", "q,FALSE", "r,No", "s,1", "t,noisy").rows
    assert [row.excluded for row in rows] == ["", "", "", "1", "noisy"]


def test_na_is_a_gap_among_numbers_but_a_value_among_words(read):
    rows = read("bmi,region,dose", "p,21.5,EU,10", "q,NA,NA,none", "r,.,,").rows
    assert [row.covariates for row in rows] == [
        {"bmi": "21.5", "region": "EU", "dose": "10"},
        {"region": "NA", "dose": "none"},
        {},
    ]
