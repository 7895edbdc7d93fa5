"""The commands that work on audio files alone, without Django or a database."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from analysis.audio import decode
from analysis.errors import Refused
from analysis.features import EXTRACTORS, Extractor
from analysis.features.inputs import highest_rate, prepare, resolve, stamps
from analysis.landmarks import DEFAULT_DETECTOR, DETECTORS, RATE, detect
from analysis.spreadsheet import write_csv
from pataka.audio_files import Batch, audio_in, say

SUFFIXES = {"tsv": ".tsv", "textgrid": ".TextGrid"}
WEIGHTS = ("whisper-tiny", "whisper-base", "whisper-small")
FETCH_HELP = "Download Whisper's weights, into the folder PATAKA_WEIGHTS if that is set."
SET_HELP = "feature sets, such as prosody,vqual; an unknown name lists them all"
FROM_MANIFEST = ("participant", "visit", "task", "start_s", "end_s")


def main(argv: list[str]) -> int:
    """Run a command. The status is 1 if any file was refused, though the rest were done."""
    args, batch = _parser().parse_args(argv), Batch()
    args.run(batch, args)
    return int(bool(batch.refused))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pataka")
    commands = parser.add_subparsers(required=True)
    landmarks = commands.add_parser("landmarks", description="Write each file's landmarks.")
    landmarks.add_argument("--out", type=Path, required=True, metavar="DIR")
    landmarks.add_argument("--detector", choices=DETECTORS, default=DEFAULT_DETECTOR)
    landmarks.add_argument("--format", choices=SUFFIXES, default="tsv")
    features = commands.add_parser("features", description="Write a row of features per file.")
    features.add_argument("--set", required=True, metavar="NAME[,NAME]", dest="sets", help=SET_HELP)
    features.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    features.add_argument("--frames", action="store_true", help="a row for every 10 ms instead")
    score = commands.add_parser("score", description="Write a trained model's score per file.")
    score.add_argument("model", type=Path, help="from pataka retrain --out, or the staff site")
    score.add_argument("--sex", type=str.upper, choices=("F", "M"), default="")
    score.add_argument("--task", help="as named in the study (default: the model's, if it has one)")
    score.add_argument("--out", type=Path, metavar="FILE.csv", help="default: standard output")
    fetch = commands.add_parser("fetch_weights", description=FETCH_HELP)
    fetch.add_argument("model", nargs="?", choices=WEIGHTS, default="whisper-tiny")
    fetch.set_defaults(run=_fetch_weights)
    for command, run in ((landmarks, _landmarks), (features, _features), (score, _score)):
        places = "files, folders or manifests" if command is score else "files or folders"
        command.add_argument("audio", type=Path, nargs="+", help=places)
        command.set_defaults(run=run)
    return parser


def _landmarks(batch: Batch, args: argparse.Namespace) -> None:
    names = _output_names(paths := audio_in(args.audio))
    args.out.mkdir(parents=True, exist_ok=True)
    for path, text in batch.each(partial(_landmark_text, args.detector, args.format), paths):
        target = args.out / (names[path] + SUFFIXES[args.format])
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, "utf-8")


def _landmark_text(detector: str, form: str, path: Path) -> str:
    marks = detect(decode(path, max_rate=RATE), detector)
    return marks.to_tsv() if form == "tsv" else marks.to_textgrid()


def _output_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's stem or, where stems clash, its whole path below the files' common folder."""
    stems = Counter(path.stem.casefold() for path in paths)
    root = os.path.commonpath([os.path.abspath(path.parent) for path in paths])  # noqa: PTH100
    return {p: p.stem if stems[p.stem.casefold()] == 1 else os.path.relpath(p, root) for p in paths}


def _features(batch: Batch, args: argparse.Namespace) -> None:
    from analysis.features.framewise import frame_extractor

    find = frame_extractor if args.frames else EXTRACTORS.named
    sets = list(dict.fromkeys(find(name.strip()) for name in args.sets.split(",")))
    stamps(names := [each.name for each in sets])  # refuses a set whose package is not installed
    paths = audio_in(args.audio)
    prepare(names)
    measured = batch.each(partial(_each_frame if args.frames else _summary, sets), paths)
    if first := next(measured, None):
        with _new_table(args.out) as file:
            tables = chain([first], measured)
            rows = ([str(path), *row] for path, (_, own) in tables for row in own)
            write_csv(file, ["path", *first[1][0]], rows)


def _summary(sets: Sequence[Extractor], path: Path) -> tuple[list[str], Any]:
    """The columns and their one row. Missing values are explained on standard error."""
    rate = highest_rate(resolve(each.name) for each in sets)
    audio, values = decode(path, max_rate=rate), dict[str, float]()
    for each in sets:
        own, gaps = each.explained(audio)
        values |= own
        if gaps:
            say(f"{path}: {each.name} has missing values: {gaps}")
    return list(values), [list(values.values())]


def _each_frame(sets: Sequence[Any], path: Path) -> tuple[list[str], Any]:
    from analysis.features.framewise import HOP_S, side_by_side

    table = side_by_side(sets, decode(path))
    times_s = np.arange(len(table), dtype=np.float32) / np.float32(1 / HOP_S)
    columns = ["time_s", *(column for each in sets for column in each.columns)]
    return columns, np.column_stack([times_s, table])


def _score(batch: Batch, args: argparse.Namespace) -> None:
    from analysis.systems import scoring
    from analysis.systems.stored import Model

    with args.model.open("rb") as stored:
        model = Model.load(stored)
    if imported := [need for need in model.needs if not need.computable]:
        raise Refused(
            f"The model reads the imported set “{imported[0]}”, which Pataka cannot compute from "
            "audio. Import the recordings and their features into a study, and score them there."
        )
    takes = list(dict.fromkeys(_takes(batch, args, model.card["tasks"])))
    prepare(model.needs)
    measured = batch.each(partial(scoring.measure, model.needs), takes)
    extra = FROM_MANIFEST if any(map(_is_table, args.audio)) else ()
    rows = [
        (take.path, *said, *(getattr(take, name) for name in extra))
        for take, said in scoring.predictions(model, measured)
    ]
    if rows:
        with _new_table(args.out) if args.out else nullcontext(sys.stdout) as file:
            write_csv(file, ["path", "score", "predicted", "probability", *extra], rows)


def _takes(batch: Batch, args: argparse.Namespace, tasks: Sequence[str]) -> Iterator[Any]:
    from analysis.systems.scoring import Take, known_task, listed_in

    only_task = tasks[0] if len(tasks) == 1 else ""
    task = only_task if args.task is None else known_task(args.task, tasks)
    if places := [place for place in args.audio if not _is_table(place)]:
        yield from (Take(str(file), file, args.sex, task) for file in audio_in(places))
    for path in filter(_is_table, args.audio):
        takes, manifest = listed_in(path, tasks, sex=args.sex, task=task)
        for note in manifest.notes:
            say(note)
        for problem in manifest.problems:
            batch.refuse(f"{path}, {problem}")
        yield from takes


def _is_table(place: Path) -> bool:
    return place.suffix.lower() in (".csv", ".tsv", ".xlsx") and not place.is_dir()


def _fetch_weights(batch: Batch, args: argparse.Namespace) -> None:
    from analysis.features.whisper.weights import CHECKPOINTS

    checkpoint = CHECKPOINTS[args.model]
    path = checkpoint.fetch()
    checkpoint.encoder()  # refuses a damaged file that was there already
    sys.stdout.write(f"{path}\nSHA-256: {checkpoint.digest()}\n")


def _new_table(path: Path) -> TextIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("w", encoding="utf-8", errors="surrogateescape", newline="")
