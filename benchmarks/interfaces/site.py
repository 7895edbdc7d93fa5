"""What staff do on the site, from opening a form to seeing its result.

`benchmarks.pages` times the pages that only show a study, and `benchmarks.load` the participants'.
"""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.interfaces.client import Client, signed_in
from benchmarks.interfaces.lab import Lab, Timings

STUDY = "staff/main/"
REASON = {"reason": "A benchmark"}
# Each page, and what is typed into its form. These are followed until their work is done.
WORK = {
    "New experiment": ("runs/new/", {"name": "acoustic", "repeats": 1}),
    "Compare and fuse: fuse": ("leaderboard/", {"run": [1, 2], "fuse": "", "weights": "tuned"}),
    "New significance test": ("significances/new/", {}),
    "New change analysis": ("changes/new/", {}),
    "Retrain": ("models/new/", {}),
    "Validate on another study": ("models/1/validate/", {}),
}
FORMS = {
    "Compare and fuse: compare": ("leaderboard/", {"run": [1, 2]}),
    "New partition": ("partitions/new/", {"name": "folds"}),
    "Correct a participant": ("corrections/participants/5/", {"age": 99} | REASON),
    "Correct a visit": ("corrections/visits/5/", {"score_phq9": 27} | REASON),
    "Move a recording": ("corrections/recordings/5/", {"task": "story"} | REASON),
    "Delete a visit": ("corrections/visits/6/delete/", REASON),
    "Order everyone's visits": ("corrections/order/", {"place_0": 2.5} | REASON),
    "Rename a visit for everyone": ("corrections/rename/", {"picked": 3, "name": "end"} | REASON),
    "Remove a covariate everywhere": ("corrections/covariates/", {"picked": "arm"} | REASON),
    "Withdraw a participant": ("participants/7/withdraw/", {}),
}
PAGES = {
    "An experiment's report": "runs/1/",
    "Download report.html": "runs/1/files/report.html",
    "A replication's tables": "replications/1/",
    "A model's card": "models/1/",
    "A recording": "recordings/1/",
    "Its figure": "recordings/1/figure.json?start_s=0&end_s=1",
    "Its audio": "recordings/1/audio.wav",
    "Its landmarks": "recordings/1/landmarks.TextGrid",
}


def actions(lab: Lab) -> Timings:
    corpus = Path(shutil.make_archive(str(lab.folder / "other"), "zip", lab.folder / "other"))
    with signed_in(lab) as client:
        steps: dict[str, Callable[[], object]] = {
            **{name: partial(client.ask, "GET", STUDY + url) for name, url in PAGES.items()},
            **{name: partial(_work, client, *form) for name, form in WORK.items()},
            "Export, and download": partial(_export, client),
            "Import a ZIP of the other study": partial(_import, client, corpus),
            **{
                name: partial(client.submit, STUDY + url, fields)
                for name, (url, fields) in FORMS.items()
            },
        }
        for title, step in steps.items():
            yield title, client.timed(step)


def _work(client: Client, url: str, fields: dict[str, object]) -> str:
    return client.result(client.submit(STUDY + url, fields)).url


def _export(client: Client) -> None:
    client.ask("GET", _work(client, "exports/new/", {"purpose": "own"}) + "study.zip")


def _import(client: Client, corpus: Path) -> None:
    client.submit("staff/new-study/", {"name": "Uploaded", "slug": "uploaded"})
    files = {"corpus": (corpus.name, corpus.read_bytes())}
    preview = client.result(client.submit("staff/uploaded/imports/new/", {}, files=files))
    client.result(client.submit(preview.url, {"import": ""}))
