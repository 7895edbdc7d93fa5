"""Every feature of a set against the label: overall, by task and by sex."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.evaluation import background
from analysis.evaluation.adjustment import FALSE_DISCOVERY_RATE, Covariates, false_discovery
from analysis.evaluation.confounds import confounders
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.labels import column_name
from analysis.evaluation.schema import Exclusion
from analysis.evaluation.significance import adjusted, designs, durations, ranks, sentences
from analysis.evaluation.significance.designs import SPEARMAN, WILCOXON, Design
from analysis.evaluation.significance.schema import (
    EVERYONE,
    Distribution,
    Family,
    SignificanceResult,
)
from analysis.evaluation.significance.sources import Source, provenance, records, source_of
from analysis.evaluation.significance.summaries import Summaries, summarise

PLOTTED = 6
COLUMNS = (
    *("feature", "group", "test", "n", "effect", "low", "high", "p", "q"),
    *("measure", "median_0", "median_1", "medians_in", "untestable", "pooled_p_overstates"),
    *adjusted.COLUMNS.values(),
)
TESTS = {
    designs.MANN_WHITNEY: (ranks.mann_whitney, "Cliff's delta"),
    designs.KRUSKAL_WALLIS: (ranks.kruskal_wallis, "rank eta squared"),
    WILCOXON: (lambda differences, _: ranks.wilcoxon(differences), "rank-biserial correlation"),
    SPEARMAN: (ranks.spearman, "Spearman's rho"),
}


def significance(
    data: Dataset,
    name: str,
    *,
    rule: str = "",
    paired: bool = False,
    pooled: bool = False,
    adjust: Sequence[str] = (),
    where: Sequence[str] = (),
    exclusions: Sequence[Exclusion] = (),
    study: str = "",
    synthetic: bool = False,
    command: str = "",
) -> dict[str, Any]:
    """Test the feature set `name`, or "durations" from the landmarks.

    Gives a `SignificanceResult` as plain JSON.

    `rule` is the label rule, whose scale is also correlated with each feature. `paired` says that
    the labels are two visits of the same people. `pooled` adds the paper's test to durations.
    `adjust` names covariates beside sex, age and visit order, or "none" to leave those out. The
    other arguments are only recorded.
    """
    main = designs.main_design(data, paired=paired)
    by_score = designs.score_design(data, rule) if data.classes and not paired else None
    source = source_of(data, name)
    covariates = adjusted.covariates(data, rule, adjust, paired=paired)
    tested = [
        _test_family(source, group, design, covariates, pooled=pooled)
        for whole in filter(None, (main, by_score))
        for group, design in _groups(whole)
    ]
    rows = pd.concat(table for table, _ in tested).reset_index(names="feature").filter(COLUMNS)
    result = SignificanceResult(
        **provenance(data, name, source.features),
        study=study,
        synthetic=synthetic,
        rule=rule,
        where=list(where),
        counts={
            "participants": data.table["participant"].nunique(),
            "recordings": len(data),
            "features": source.features.shape[1],
        },
        varying_score=_varying_score(data, rule),
        confounders=confounders(data) | ({} if paired else adjusted.drift(data)),
        background=background.check(data, source.features),
        families=[family for _, family in tested],
        columns=list(rows),
        rows=records(rows),
        exclusions=list(exclusions),
        command=command,
    )
    result.headline, result.findings = sentences.headline(result), sentences.findings(result)
    return result.dump()


def _groups(design: Design) -> Iterator[tuple[str, Design]]:
    yield EVERYONE, design
    for column in ("task", "sex"):
        for value in sorted(set(design.rows[column]) - {""}):
            part = design.where(column, value)
            if len(part.rows) < len(design.rows) and part.possible:
                yield f"{column}={value}", part


def _test_family(
    source: Source, group: str, design: Design, covariates: Covariates, *, pooled: bool
) -> tuple[pd.DataFrame, Family]:
    """The rows of one test in one group, and what the report says of them together."""
    summaries = summarise(source.features, design, source.average)
    table = _rank_tests(summaries, design).assign(group=group)
    if pooled and source.occurrences is not None and design.classes:
        table["pooled_p_overstates"] = durations.pooled_p(source.occurrences, design.rows["label"])
    testable = table["p"].dropna().index
    effects, adjustment = adjusted.adjusted_effects(source, testable, design, covariates)
    plotted = effects["adjusted_p"].dropna().nsmallest(PLOTTED if group == EVERYONE else 0).index
    people = summaries.values.index.to_frame()
    return table.join(effects), Family(
        group=group,
        test=design.test,
        measure=TESTS[design.test][1],
        question=design.question,
        classes=list(design.classes),
        participants=people["participant"].nunique(),
        by_class=[int((people["label"] == k).sum()) for k in range(len(design.classes))],
        tested=len(testable),
        survived=int((table["q"] < FALSE_DISCOVERY_RATE).sum()),
        notes=[design.note] * bool(design.note and group == EVERYONE) + summaries.notes,
        percentiles=summaries.percentiles,
        distributions={name: _distribution(summaries.values[name].dropna()) for name in plotted},
        adjustment=adjustment,
    )


def _varying_score(data: Dataset, rule: str) -> str:
    """The name of the label's scale, if it varies in enough people for a change analysis."""
    for column in designs.score_columns(data, rule)[:1]:
        varies = data.visits.groupby("participant")[column].nunique() > 1
        if varies.sum() >= designs.FEWEST_PAIRS:
            return column_name(column)
    return ""


def _rank_tests(summaries: Summaries, design: Design) -> pd.DataFrame:
    """A row for each feature, the smallest p first."""
    values = summaries.values
    labels = values.index.get_level_values("label").to_numpy()
    table = pd.DataFrame(np.nan, values.columns, ranks.Tested._fields)
    for label in (0, 1):
        two = len(design.classes) == 2
        table[f"median_{label}"] = values[labels == label].median() if two else np.nan
    numbers = values.to_numpy()
    if design.test == WILCOXON:
        size = np.fmax.reduce(abs(numbers), axis=0, initial=np.finfo(float).tiny)
        # Rounded, so that equal changes tie whatever they started from.
        numbers = ((numbers[labels == 1] - numbers[labels == 0]) / size).round(10)
        labels = labels[labels == 1]
    reasons = _untestable(numbers, labels, design)
    test, measure = TESTS[design.test]
    if (testable := reasons == "").any():
        tested = test(numbers[:, testable], labels)
        table.loc[testable, list(tested._fields)] = np.column_stack(tested)
    table["q"] = false_discovery(table["p"])
    table = table.assign(test=design.test, n=ranks.known(numbers), measure=measure)
    unit = "percentiles within task" if summaries.percentiles else "the feature's unit"
    table = table.assign(medians_in=unit if len(design.classes) == 2 else "", untestable=reasons)
    return table.sort_values("p", kind="stable")


def _untestable(numbers: np.ndarray, labels: np.ndarray, design: Design) -> np.ndarray:
    """Why each feature cannot be tested, or ""."""
    known = ~np.isnan(numbers)
    whole = design.enough(pd.Series(labels))
    enough = [whole if has.all() else design.enough(pd.Series(labels[has])) for has in known.T]
    if design.test == WILCOXON:
        changed = (known & (numbers != 0)).sum(axis=0)
        constant, rare = changed == 0, changed < designs.FEWEST_PAIRS
    else:
        constant, rare = pd.DataFrame(numbers).nunique().to_numpy() < 2, np.zeros(len(enough), bool)
    reasons = {
        "mostly missing": 2 * known.sum(axis=0) < len(numbers),
        "too few participants": ~np.array(enough, bool),
        "constant": constant,
        "changes in too few participants": rare,
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _distribution(values: pd.Series) -> Distribution:
    """The points to plot, without the codes or the order of their participants."""
    table = values.rename("value").reset_index().sort_values(["label", "value"])
    return {"labels": table["label"].tolist(), "values": table["value"].tolist()}
