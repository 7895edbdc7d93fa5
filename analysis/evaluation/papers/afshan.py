"""Table 1 of Afshan and others' paper on voice quality and i-vectors."""

from analysis.evaluation.papers.layout import Column, Paper, Row, Table

ROWS = [
    ("MFCCs", "gmm", "", (0.4070, 0.9206, 0.5645, 0.6272)),
    ("VQual", "gmm", "frames=vqual", (0.3614, 0.8692, 0.5105, 0.5792)),
    ("ComParE16", "egemaps", "features=compare", (0.8016, 0.8311, 0.8161, 0.8064)),
    (
        "Score fusion (MFCCs and VQual)",
        "gmm",
        "frames=mfcc,vqual",
        (0.3930, 0.9346, 0.5533, 0.6252),
    ),
    ("MFCC i-vectors", "ivector-mfcc", "", (0.8281, 0.9860, 0.9002, 0.8958)),
    ("VQual i-vectors", "ivector-vqual", "", (0.8807, 0.8692, 0.8749, 0.8758)),
    (
        "ComParE16 i-vectors",
        "ivector-fusion",
        "frames=compare-lld",
        (0.9018, 0.8551, 0.8778, 0.8818),
    ),
    (
        "MFCC and VQual i-vectors",
        "ivector-fusion",
        "by=concatenation",
        (0.90175, 0.91589, 0.90877, 0.90782),
    ),
    (
        "Score fusion (MFCC and VQual) i-vectors",
        "ivector-fusion",
        "",
        (0.9263, 0.9766, 0.9508, 0.9479),
    ),
    (
        "Score fusion (MFCC, VQual and ComParE16) i-vectors",
        "ivector-fusion",
        "frames=mfcc,vqual,compare-lld",
        (0.9193, 0.98131, 0.94929, 0.94589),
    ),
]

PAPER = Paper(
    citation="Afshan and others: Effectiveness of Voice Quality Features in Detecting Depression. "
    "Interspeech 2018",
    needs="two classes, and best of all a minute or two of speech from each participant. The "
    "ComParE rows need the extra `opensmile`",
    departures="The paper studied women with and without a diagnosis, and gives no fusion weight: "
    "here the weights are equal. Mixtures and i-vectors shrink from its sizes to what the training "
    "set supports.",
    label="diagnosis",
    splits=("holdout",),
    test_percent=30,
    tables=[
        Table(
            "Table 1: feature sets with and without i-vectors",
            ("Features",),
            (
                Column("Precision", "precision"),
                Column("Recall", "sensitivity"),
                Column("F1-score", "f1_positive"),
                Column("Accuracy", "accuracy"),
            ),
            [Row((name,), system, options, [figures]) for name, system, options, figures in ROWS],
            further=(Column("Specificity", "specificity"), Column("AUC", "auc")),
            note="The published precision agrees with the published accuracy only if it is read as "
            "specificity. Each run's report has Figure 1, accuracy against length, where the "
            "recordings are long enough.",
        )
    ],
)
