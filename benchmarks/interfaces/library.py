"""The library, as a notebook calls it. Each time includes the imports."""

from benchmarks.installation import timed
from benchmarks.interfaces.lab import Lab, Timings

START = """
import os, sys
from pathlib import Path
os.chdir(sys.argv[1])
manifest, files = "main/manifest.csv", sorted(Path("main").glob("*.wav"))
"""
CALLS = {
    "load": """
from analysis.notebook import load
from analysis.systems.stored import Model
model = Model.load(open("model", "rb"))
model.predictions(load(manifest, model.needs).data)""",
    "experiment": """
from analysis.notebook import experiment
experiment(manifest, "landmark-durations", repeats=1).save("out")""",
    "experiment, own estimator and features": """
import pandas as pd
from sklearn.naive_bayes import GaussianNB
from analysis.notebook import experiment
experiment(manifest, GaussianNB(), features=pd.read_csv("own.csv"), repeats=1)""",
    "significance": """
from analysis.notebook import significance
significance(manifest, "timing")""",
    "change": """
from analysis.notebook import change
change(manifest, "timing", outcome="phq9", by="arm")""",
    "plan": """
from analysis.evaluation.power import Question, plan
plan(Question(auc=0.75, width=0.1))""",
    "decode, detect_speech, detect, extractor": """
from analysis.audio import decode
from analysis.audio.activity import detect_speech
from analysis.features import extractor
from analysis.features.definitions import define
from analysis.landmarks import detect
for audio in map(decode, files):
    detect_speech(audio), detect(audio), [define(name) for name in extractor("timing")(audio)]""",
    "figure, of one file in 50": """
from analysis.audio import decode
from analysis.landmarks import detect
from analysis.landmarks.picture import figure
for audio in map(decode, files[::50]):
    figure(audio, detect(audio)).to_json()""",
}


def calls(lab: Lab) -> Timings:
    for title, code in CALLS.items():
        yield title, timed(lab.environment, START + code, lab.folder, program="-c")


def untimed() -> list[str]:
    from analysis import notebook

    return [f"analysis.notebook.{name}" for name in notebook.__all__ if name not in CALLS]
