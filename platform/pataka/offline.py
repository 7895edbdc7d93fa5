"""The commands that work on audio files alone, without Django or a database."""

import argparse
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from analysis.audio import decode
from analysis.features import extractor
from analysis.landmarks import DEFAULT_DETECTOR, DETECTORS, RATE, detect
from analysis.spreadsheet import write_csv
from pataka.audio_files import AudioFiles

SUFFIXES = {"tsv": ".tsv", "textgrid": ".TextGrid"}


def main(argv: list[str]) -> int:
    """Run a command. The status is 1 if any file was refused, though the rest were done."""
    args = _parser().parse_args(argv)
    files = AudioFiles(args.audio)
    args.run(files, args)
    return int(bool(files.refused))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pataka")
    commands = parser.add_subparsers(required=True)
    landmarks = commands.add_parser("landmarks", description="Write each file's landmarks.")
    landmarks.add_argument("--out", type=Path, required=True, metavar="DIR")
    landmarks.add_argument("--detector", choices=DETECTORS, default=DEFAULT_DETECTOR)
    landmarks.add_argument("--format", choices=SUFFIXES, default="tsv")
    features = commands.add_parser("features", description="Write a row of features per file.")
    features.add_argument("--set", required=True, metavar="NAME[,NAME]", dest="sets")
    features.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    for command, run in ((landmarks, _landmarks), (features, _features)):
        command.add_argument("audio", type=Path, nargs="+", help="files or folders")
        command.set_defaults(run=run)
    return parser


def _landmarks(files: AudioFiles, args: argparse.Namespace) -> None:
    names = _output_names(files.paths)
    args.out.mkdir(parents=True, exist_ok=True)
    for path, text in files.each(partial(_landmark_text, args.detector, args.format)):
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


def _features(files: AudioFiles, args: argparse.Namespace) -> None:
    sets = [extractor(name.strip()).name for name in args.sets.split(",")]
    measured = files.each(partial(_measure, sets))
    if first := next(measured, None):
        args.out.parent.mkdir(parents=True, exist_ok=True)
        with args.out.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            rows = ([str(path), *values.values()] for path, values in chain([first], measured))
            write_csv(file, ["path", *first[1]], rows)


def _measure(sets: Sequence[str], path: Path) -> dict[str, float]:
    audio = decode(path)
    return {name: value for each in sets for name, value in extractor(each)(audio).items()}
