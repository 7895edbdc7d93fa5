"""MODMA's audio (Cai et al. 2022): 29 recordings a person, and one workbook."""

from typing import Any

from analysis.audio import decode
from analysis.errors import Refused, UnusableAudio
from analysis.tables.manifest import OLDEST
from analysis.tables.reading import Line
from analysis.tables.sexes import SEXES
from studies.importing.layouts.corpus import LAYOUTS, PHQ_POSITIVE, Corpus, Layout, keyed

TABLE = r"subjects_information_audio[^/]*\.(xlsx|csv)"
AUDIO = r"(\d{7,8})/(0[1-9]|[12]\d)\.wav"
LAST_OF_TASK = {18: "interview", 19: "passage", 25: "words", 29: "pictures"}
LABELS = {"HC": 0, "MDD": 1}
DAMAGED = {("02010004", take) for take in range(24, 29)}


def read(corpus: Corpus) -> None:
    if (table := corpus.one(TABLE)) is None:
        raise Refused("MODMA's subjects_information_audio_lanzhou_2015.xlsx is missing.")
    people = keyed(corpus.lines(table, required=["subject_id", "type"]), _id, table.name)
    damaged = []
    for match in corpus.matching(AUDIO):
        name, code, take = match.string, match[1].zfill(8), int(match[2])
        if (code, take) in DAMAGED and not _decodes(corpus, name):
            damaged.append(name)
            continue
        with corpus.leaving_out(name):
            if code not in people:
                raise Refused(f"{table.name} does not list {code}")
            task = next(task for last, task in LAST_OF_TASK.items() if take <= last)
            corpus.add(name, participant=code, task=task, **_facts(people[code]))
    corpus.note("Left out files that are known to be damaged", damaged)
    corpus.note(
        f"The label is the diagnosis, which differs from PHQ-9 >= {PHQ_POSITIVE} for",
        (
            row.participant
            for row in corpus.rows
            if "phq9" in row.scores and (row.scores["phq9"] >= PHQ_POSITIVE) != row.label
        ),
    )
    corpus.note(
        "Listed, but without recordings", set(people) - {r.participant for r in corpus.rows}
    )


def _id(line: Line) -> str:
    code = line.text("subject_id").strip("'").removesuffix(".0")
    return code and code.zfill(8)


def _facts(line: Line) -> dict[str, Any]:
    if (label := LABELS.get(line.text("type").upper())) is None:
        raise Refused(f"type is {line.text('type')!r}, not MDD or HC")
    gad7 = line.decimal("gad7", 0, 21)
    scores = {"phq9": line.decimal("phq9", 0, 27), "gad7": gad7, "diagnosis": label}
    education = line.text("education(years)")
    return {
        "label": label,
        "scores": {scale: score for scale, score in scores.items() if score is not None},
        "sex": SEXES.get(line.text("gender").lower(), ""),
        "age": line.decimal("age", 0, OLDEST),
        "covariates": {"education_years": education} if education else {},
    }


def _decodes(corpus: Corpus, name: str) -> bool:
    try:
        decode(corpus.files[name])
    except UnusableAudio:
        return False
    return True


LAYOUTS.add("MODMA", Layout(rf"{TABLE}|0\d{{7}}/01\.wav", "02010001/01.wav", read))
