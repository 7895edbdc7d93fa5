"""Keep what this release stores: `python -m tests.releases.record`.

It replaces the folder of the version in pyproject.toml. Never change that of a published release.
A folder holds, all from synthetic voices:

- backup.pataka, with scores.txt: a study with a protocol, and the default system's run and model;
- manifest.csv and export.json, of that study's export;
- encrypted/: a file and a column of that study, as they were stored;
- work.pataka, with work.json: every kind of document and job, and work that is still queued;
- models/, with scores.json: a model of every system, and what it said of audio/;
- features.npz: each feature set's values of audio/.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from analysis.audio.synthesis import Voice, speak
from benchmarks.harness import MANAGE, installation

KEY = "opens only the synthetic backups in these tests"
PEOPLE = 20
PROBES = {"participant": ["a", "b", "c"], "sex": ["F", "M", ""], "task": ["read", "talk", ""]}
VARIANTS = [
    *(("timing", {"classifier": name}, "") for name in ("svm", "knn", "forest", "xgboost")),
    ("landmark-durations", {"tasks": "vote"}, ""),
    ("ivector-fusion", {"by": "concatenation"}, ""),
    ("landmark-fusion", {}, "severity"),
    ("linear", {}, "bands"),
]


def record_models(kept):
    from analysis.audio import decode
    from analysis.evaluation.dataset import Dataset
    from analysis.evaluation.results import RunInfo
    from analysis.features import EXTRACTORS
    from analysis.systems import SYSTEMS, reserve

    rng = np.random.default_rng(0)
    people = range(30)
    rows = [(f"p{n}", n % 2, "FM"[n // 15], task) for n in people for task in ("read", "talk")]
    table = pd.DataFrame(rows, columns=["participant", "label", "sex", "task"])
    rates = rng.normal(5 - 1.2 * np.r_[table["label"], 0, 1, 0.5], 0.5)
    *sounds, a, b, c = (speak(Voice(syllables_per_s=rate), seconds=3, rng=rng) for rate in rates)
    for folder in ("audio", "models"):
        (kept / folder).mkdir()
    for n, audio in enumerate((a, b, c)):
        soundfile.write(kept / f"audio/{n}.flac", audio.samples, audio.rate)
    probes, scores = [decode(path) for path in sorted(kept.glob("audio/*"))], {}
    computed = cache(lambda need: (need.compute(sounds), need.compute(probes)))
    labels = {
        "": (table["label"], {}),
        "severity": (30 - 4 * rates[:-3], {"classes": ()}),
        "bands": (np.arange(len(table)) // 2 % 3, {"classes": ("low", "middle", "high")}),
    }
    defaults = [(name, {}, "") for name in SYSTEMS if name != "timing"]
    for name, options, outcome in [*defaults, *VARIANTS]:
        system, (label, kind) = SYSTEMS[name].system(options), labels[outcome]
        stem = "_".join(filter(None, [name, *options.values(), outcome]))
        inputs, of_probes = ({need: computed(need)[n] for need in system.needs} for n in (0, 1))
        data = Dataset.of(table.assign(label=label), inputs, **kind)
        model = reserve.train(system, data, reserve.divide(data, {}), RunInfo(name))
        (kept / f"models/{stem}.pataka").write_bytes(model.to_bytes())
        new = Dataset.of(pd.DataFrame(PROBES), of_probes, **kind)
        parts = {part: said.tolist() for part, said in model.system.part_scores(new).items()}
        scores[stem] = {"predictions": model.predictions(new), "parts": parts}
    (kept / "models/scores.json").write_text(json.dumps(scores))
    arrays = {}
    for name, extractor in EXTRACTORS.items():
        if name not in ("compare", "whisper-base", "whisper-small"):
            values = pd.DataFrame(map(extractor, probes), dtype=np.float32)
            arrays[name], arrays[f"{name}.names"] = values.to_numpy(), list(values)
            arrays[f"{name}.version"] = extractor.version
    np.savez_compressed(kept / "features.npz", **arrays)


def commands_on(folder):
    """A function that runs a command in this folder, on an installation of its own."""
    folder.mkdir()
    environment = installation(folder) | {"PATAKA_KEY": KEY}

    def pataka(*args):
        command = [sys.executable, MANAGE, *map(str, args)]
        subprocess.run(command, env=environment, cwd=folder, check=True)

    return pataka


def in_shell(module, call):
    return "shell", "--no-imports", "-c", f"from tests.releases.{module} import *; {call}"


def record_study(kept, folder):
    pataka = commands_on(folder)
    pataka(*in_shell("filling", "fill()"))
    pataka("experiment", "--study", "mood", "--repeats", 1, "--out", "report")
    pataka("significance", "--study", "mood", "--set", "timing", "--out", "tests")
    pataka("retrain", "--study", "mood", "--out", "model")
    pataka("export_study", "--study", "mood", "--out", "export")
    pataka("score", "model", "export/audio", "--out", "scores.csv")
    np.savetxt(kept / "scores.txt", pd.read_csv(folder / "scores.csv")["score"], "%.3f")
    for name in ("manifest.csv", "export.json"):
        shutil.copy(folder / "export" / name, kept)
    no_jobs = "Job.objects.all().delete()"  # they name the machine
    pataka(*in_shell("filling", f"keep_encrypted({str(kept / 'encrypted')!r}); {no_jobs}"))
    pataka("backup", kept / "backup.pataka")


def record_work(kept, folder):
    pataka = commands_on(folder)
    pataka(*in_shell("filling", f"fill_work({str(kept / 'work.json')!r})"))
    pataka("backup", kept / "work.pataka")
    pataka(*in_shell("opening", "finish(); check_nothing_is_missing()"))


if __name__ == "__main__":
    number = tomllib.loads(MANAGE.with_name("pyproject.toml").read_text())["project"]["version"]
    if number != version("pataka"):
        sys.exit(f"Pataka {version('pataka')} is installed, and not {number}. Run make install.")
    with tempfile.TemporaryDirectory() as scratch:
        (new := Path(scratch, number)).mkdir()
        record_work(new, Path(scratch, "work"))
        record_study(new, Path(scratch, "study"))
        record_models(new)
        shutil.rmtree(final := Path(__file__).parent / number, ignore_errors=True)
        shutil.copytree(new, final, copy_function=shutil.copyfile)
