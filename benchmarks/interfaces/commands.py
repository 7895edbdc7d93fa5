"""The commands, each timed from start to exit."""

import subprocess
import sys
from collections.abc import Sequence

from benchmarks.harness import MANAGE
from benchmarks.installation import timed
from benchmarks.interfaces.lab import USERNAME, Lab, Timings

STUDY, OUT = "--study main", "--out {}/out"  # {} is the lab's folder
QUICK = "--repeats 1"

# A row's title, then the rest of its command line. Later rows use what earlier ones made.
ANALYSES = [
    ("migrate", ""),
    ("createsuperuser", f"--noinput --username {USERNAME} --email researcher@example.org"),
    ("landmarks", f"{{}}/main {OUT}"),
    ("features --set timing,prosody", f"{{}}/main {OUT}/features.csv"),
    ("features --set mfcc --frames", f"{{}}/other {OUT}/frames.csv"),
    ("import_corpus --dry-run", f"{{}}/main/manifest.csv {STUDY}"),
    ("import_corpus", f"{{}}/main/manifest.csv {STUDY}"),
    ("import_corpus --update", f"{{}}/main/corrected.csv {STUDY}"),
    ("import_corpus --study other", "{}/other/manifest.csv"),
    ("import_features", f"{{}}/own.csv --set own {STUDY}"),
    ("import_redcap", f"{{}}/redcap.csv --scale gad7 --fields gad7_# {STUDY}"),
    ("extract", STUDY),
    ("extract --set acoustic,prosody", STUDY),
    ("experiment --system acoustic", f"{QUICK} {STUDY} {OUT}"),
    ("experiment --system linear", f"--option features=own {QUICK} {STUDY} {OUT}"),
    ("fuse", f"1 2 {STUDY} {OUT}"),
    ("significance", f"--set prosody {STUDY} {OUT}"),
    ("change", f"--set prosody --outcome phq9 --by arm {STUDY} {OUT}"),
    ("power --effect 0.5", ""),
    ("power --study main", OUT),
    ("replicate huang-bigrams", f"--split holdout {STUDY} {OUT}"),
    ("retrain --system acoustic --promote", f"{STUDY} --out {{}}/model"),
    ("score", f"{{}}/model {{}}/main/manifest.csv {OUT}/scores.csv"),
    ("validate", f"{{}}/model --study other {OUT}"),
    ("export_study", f"{STUDY} --out {{}}/export"),
    ("export_study --bids --parquet", f"{STUDY} --out {{}}/bids"),
]
CUSTODY = [
    ("verify", ""),
    ("backup", "{}/backup"),
    ("erase", f"1 {STUDY}"),
    ("restore --dry-run", "{}/backup"),
    ("restore --repair", "{}/backup"),
    ("restore --overwrite", "{}/backup"),
    ("reset_sign_in", USERNAME),
]
RESTORE_ELSEWHERE = [("restore", "{}/backup")]
UNDER_A_NEW_KEY = [("rotate_key", "")]
TIMED_ELSEWHERE = {
    "demo": "benchmarks.waits",
    "serve": "the API's and the site's rows, and benchmarks.load",
    "worker": "the same, as serve runs it",
    "scheduler": "the same, as serve runs it",
    "fetch_weights": "nothing: it takes as long as its download",
    "changepassword": "nothing: it needs a terminal, and hashes a password as createsuperuser does",
}


def analyses(lab: Lab) -> Timings:
    return run(ANALYSES, lab)


def custody(lab: Lab) -> Timings:
    old_key = lab.environment["PATAKA_KEY"]
    yield from run(CUSTODY, lab)
    yield from run(RESTORE_ELSEWHERE, lab, PATAKA_DATA=str(lab.folder / "elsewhere"))
    yield from run(UNDER_A_NEW_KEY, lab, PATAKA_KEY=old_key[::-1], PATAKA_OLD_KEYS=old_key)


def run(rows: Sequence[tuple[str, str]], lab: Lab, **variables: str) -> Timings:
    for title, rest in rows:
        words = (word.format(lab.folder) for word in f"{title} {rest}".split())
        yield title, timed(lab.environment | variables, *words)


def untimed() -> list[str]:
    """The commands in `pataka --help` that have neither a row nor a stated reason."""
    overview = subprocess.check_output([sys.executable, MANAGE, "--help"], text=True)
    listed = {line.split()[0] for line in overview.splitlines() if line.startswith("  ")}
    rows = (*ANALYSES, *CUSTODY, *RESTORE_ELSEWHERE, *UNDER_A_NEW_KEY)
    return sorted(listed - {title.split()[0] for title, _ in rows} - set(TIMED_ELSEWHERE))
