"""Tables 1 and 2 of Sturim and others' paper on mixtures with factor analysis."""

from analysis.evaluation.papers.layout import Column, Paper, Row, Table

FRAMES = {"Cepstral + delta": "cepstra-rasta", "SDC": "sdc-rasta"}
COLUMNS = (Column("EER, men", "eer", sex="M"), Column("EER, women", "eer", sex="F"))
FURTHER = (
    Column("EER, everyone", "eer"),
    Column("EER with a session left out (not valid)", "eer", optimism="sessions"),
    Column("AUC", "auc"),
)


def _table(title: str, system: str, published: list[tuple[float, float]]) -> Table:
    designs = [(features, classes) for classes in (2, 5) for features in FRAMES]
    rows = [
        Row((name, str(classes)), system, f"frames={FRAMES[name]}", [figures], bands=classes > 2)
        for (name, classes), figures in zip(designs, published, strict=True)
    ]
    note = "With five classes, the EER is the mean of each class against the rest."
    return Table(title, ("Features", "Classes"), COLUMNS, rows, further=FURTHER, note=note)


PAPER = Paper(
    citation="Sturim and others: Automatic Detection of Depression in Speech Using Gaussian "
    "Mixture Modeling with Factor Analysis. Interspeech 2011",
    needs="two classes, a severity for the five-class rows, each participant's sex, and repeated "
    "visits to show what leaving out a session claims",
    departures="The paper's text leaves out one speaker, and its figure one session. Training on a "
    "speaker's other sessions lets a system recognise them, so that figure is shown only beside "
    "the valid one. The split `speaker` leaves out one at a time as the paper did, and takes "
    "longer than five folds.",
    label="hamd>=18",
    bands="hamd:6,11,16,21",
    leaves_session_out=True,
    tables=[
        _table("Table 1: MMI", "gmm-mmi", [(0.40, 0.42), (0.30, 0.48), (0.35, 0.45), (0.51, 0.40)]),
        _table(
            "Table 2: MMI after Wiener compensation",
            "gmm-mmi-wiener",
            [(0.19, 0.13), (0.18, 0.17), (0.37, 0.35), (0.42, 0.38)],
        ),
    ],
)
