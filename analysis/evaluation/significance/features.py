"""Every feature of a set against the label: overall, by task and by sex."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.evaluation.cohorts import Exclusion
from analysis.evaluation.confounds import confounders
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.findings import Result
from analysis.evaluation.significance import designs, durations, ranks, sentences
from analysis.evaluation.significance.designs import SPEARMAN, WILCOXON, Design
from analysis.evaluation.significance.sentences import EVERYONE, FALSE_DISCOVERY_RATE
from analysis.evaluation.significance.sets import DURATIONS, need_of
from analysis.evaluation.significance.summaries import Summaries, summarise

FORMAT = 1
PLOTTED = 6
COLUMNS = ("feature", "group", "test", "n", "effect", "low", "high", "p", "q")
COLUMNS_AFTER = ("measure", "median_0", "median_1", "medians_in", "untestable")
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
    exclusions: Sequence[Exclusion] = (),
    study: str = "",
    synthetic: bool = False,
    command: str = "",
) -> Result:
    """Test the input `name`, or "durations" from the input "marks". The result is plain JSON.

    `rule` is the label rule, whose scale is also correlated with each feature. `paired` insists on
    a comparison within people. `pooled` adds the paper's test to durations.
    """
    main = designs.main_design(data, paired=paired)
    by_score = designs.score_design(data, rule) if data.classes and not paired else None
    features, found = _features(data, name)
    tables, families = [], []
    for whole in filter(None, (main, by_score)):
        for group, design in _groups(whole):
            summaries = summarise(features, design, "median" if name == DURATIONS else "mean")
            table = _table(summaries, design).assign(group=group)
            if pooled and found is not None and design.classes:
                table["pooled_p_overstates"] = durations.pooled_p(found, design.rows["label"])
            tables.append(table.reset_index(names="feature"))
            families.append(_family(group, design, summaries, table))
    rows = pd.concat(tables)
    rows = rows[[*COLUMNS, *COLUMNS_AFTER, *rows.filter(like="pooled")]]
    result = {
        "format": FORMAT,
        "set": name,
        "study": study,
        "synthetic": synthetic,
        "rule": rule,
        "counts": {
            "participants": data.table["participant"].nunique(),
            "recordings": len(data),
            "features": features.shape[1],
        },
        "confounders": confounders(data),
        "families": families,
        "columns": list(rows),
        "rows": rows.astype(object).where(rows.notna(), None).to_dict("records"),
        "exclusions": list(exclusions),
        "command": command,
        "seed": data.seed,
        "versions": {each: version(each) for each in ("pataka", "numpy", "scipy", "pandas")},
    }
    return {"headline": sentences.headline(result), "findings": sentences.findings(result)} | result


def _features(data: Dataset, name: str) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Recordings x features, and for durations every occurrence too."""
    source = data.inputs[need_of(name)]
    if name == DURATIONS:
        found = durations.intervals(source)
        return durations.medians(found, len(data)), found
    values = source.to_numpy(float)
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=source.columns), None


def _groups(design: Design) -> Iterator[tuple[str, Design]]:
    yield EVERYONE, design
    for column in ("task", "sex"):
        for value, rows in design.rows.groupby(column):
            part = replace(design, rows=rows)
            if value and len(rows) < len(design.rows) and part.possible:
                yield f"{column}={value}", part


def _table(summaries: Summaries, design: Design) -> pd.DataFrame:
    """A row for each feature, the smallest p first."""
    values = summaries.values
    labels = values.index.get_level_values("label").to_numpy()
    table = pd.DataFrame(np.nan, values.columns, [*ranks.Tested._fields, "q"])
    for label in (0, 1):
        two = len(design.classes) == 2
        table[f"median_{label}"] = values[labels == label].median() if two else np.nan
    numbers = values.to_numpy()
    if design.test == WILCOXON:
        size = np.fmax.reduce(abs(numbers), axis=0, initial=np.finfo(float).tiny)
        # Rounded, so that equal changes tie whatever they started from.
        numbers = ((numbers[labels == 1] - numbers[labels == 0]) / size).round(10)
        labels = labels[labels == 1]
    reasons = _obstacles(numbers, labels, design)
    test, measure = TESTS[design.test]
    if (testable := reasons == "").any():
        tested = test(numbers[:, testable], labels)
        q = stats.false_discovery_control(tested.p)
        table.loc[testable, [*tested._fields, "q"]] = np.column_stack([*tested, q])
    table = table.assign(test=design.test, n=ranks.known(numbers), measure=measure)
    unit = "percentiles within task" if summaries.percentiles else "the feature's unit"
    table = table.assign(medians_in=unit if len(design.classes) == 2 else "", untestable=reasons)
    return table.sort_values("p", kind="stable")


def _obstacles(numbers: np.ndarray, labels: np.ndarray, design: Design) -> np.ndarray:
    """Why each feature cannot be tested, or ""."""
    known = ~np.isnan(numbers)
    whole = design.enough(pd.Series(labels))
    enough = [whole if has.all() else design.enough(pd.Series(labels[has])) for has in known.T]
    if design.test == WILCOXON:
        changed = (known & (numbers != 0)).sum(axis=0)
        constant, rare = changed == 0, changed < designs.FEWEST_PAIRS
    else:
        constant, rare = pd.DataFrame(numbers).nunique().to_numpy() < 2, np.zeros(len(enough), bool)
    obstacles = {
        "mostly missing": 2 * known.sum(axis=0) < len(numbers),
        "too few participants": ~np.array(enough, bool),
        "constant": constant,
        "changes in too few participants": rare,
    }
    return np.select(list(obstacles.values()), list(obstacles), "")


def _family(group: str, design: Design, each: Summaries, table: pd.DataFrame) -> dict[str, Any]:
    """What the report says of the tests that were corrected together."""
    people = each.values.index.to_frame()
    return {
        "group": group,
        "test": design.test,
        "measure": TESTS[design.test][1],
        "question": design.question,
        "classes": list(design.classes),
        "participants": people["participant"].nunique(),
        "by_class": [int((people["label"] == k).sum()) for k in range(len(design.classes))],
        "tested": int(table["p"].count()),
        "survived": int((table["q"] < FALSE_DISCOVERY_RATE).sum()),
        "notes": [design.who] * bool(design.who and group == EVERYONE) + each.notes,
        "percentiles": each.percentiles,
        "distributions": {
            feature: _distribution(each.values[feature].dropna())
            for feature in table["p"].dropna().index[: PLOTTED if group == EVERYONE else 0]
        },
    }


def _distribution(values: pd.Series) -> dict[str, list[float]]:
    """The points to plot, without the codes or the order of their participants."""
    table = values.rename("value").reset_index().sort_values(["label", "value"])
    return {"labels": table["label"].tolist(), "values": table["value"].tolist()}
