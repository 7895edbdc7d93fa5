"""What the reports of significance and of change share: effects by feature, and their files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from analysis.evaluation.report import files, page, plots
from analysis.evaluation.report.experiment import exclusion_blocks
from analysis.evaluation.report.page import Block, Code, Figure, Sections, Table
from analysis.evaluation.schema import Estimate
from analysis.evaluation.significance.schema import FeatureAnalysis

MOST_DRAWN = 15
Q_NOTE = "q is p corrected for the number of features. Below 0.05, a feature is significant."
ROBUST = (
    "Standard errors were cluster-robust by participant (CR2) and at least three quarters of the "
    "model's own, with Satterthwaite degrees of freedom. A missing covariate was a category of its "
    "own, or the mean with an indicator."
)


def html(kind: str, result: FeatureAnalysis, sections: Sections, notice: str) -> bytes:
    title = " in ".join(filter(None, (f"{kind} of {result.set}", result.study)))
    return page.document(title, sections, notice).encode()


def csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    return files.as_csv(columns, ([row.get(column) for column in columns] for row in rows))


def closing_sections(result: FeatureAnalysis, methods: str) -> Sections:
    rows = [[name, each["unit"], each["definition"]] for name, each in result.definitions.items()]
    meanings: list[Block] = [Table("Features", ["Feature", "Unit", "Definition"], rows)]
    return {
        "What the features mean": meanings if rows else [],
        "Who was left out": exclusion_blocks(result.exclusions),
        "Methods": [methods],
        "To run it again": [Code(result.command)] if result.command else [],
    }


def opening(result: FeatureAnalysis) -> str:
    """The first sentence of a methods paragraph."""
    counts, cohort = result.counts, f" with {' and '.join(result.where)}" if result.where else ""
    return (
        f"We analysed {counts['features']} features ({result.set}) of {counts['recordings']} "
        f"recordings{cohort} with Pataka {result.versions['pataka']}."
    )


def forest(effects: Sequence[tuple[str, Estimate, float]], per: str) -> Figure:
    """The first effects, each with its name and its feature's standard deviation."""
    scaled = {
        name: {key: value / spread for key, value in dict[str, Any](effect).items()}
        for name, effect, spread in effects[:MOST_DRAWN]
        if spread
    }
    note = "Being the best of many, these look larger than they are. Intervals are uncorrected."
    plot = plots.forest(scaled, f"Standard deviations {per}", 0)
    return Figure("Effects with the smallest p", plot, note)


def feature_table(
    result: FeatureAnalysis,
    title: str,
    columns: Mapping[str, str],
    rows: Iterable[Mapping[str, Any]],
    note: str = "",
) -> Table:
    """`columns` are keys and headings. The key `unit` gives the feature's, where any is known."""
    columns = {key: text for key, text in columns.items() if key != "unit" or result.definitions}
    cells = [
        [result.unit(row["feature"]) if key == "unit" else row.get(key) for key in columns]
        for row in rows
    ]
    return Table(title, list(columns.values()), cells, note)


def estimate(row: Mapping[str, Any], value: str, prefix: str = "") -> Estimate:
    return Estimate(value=row[value], low=row[f"{prefix}low"], high=row[f"{prefix}high"])


def with_unit(result: FeatureAnalysis, feature: str, text: str) -> str:
    return f"{text} ({unit})" if (unit := result.unit(feature)) else text


def caption(result: FeatureAnalysis, feature: str, text: str) -> str:
    """A figure's note, after the definition of its feature."""
    known = result.definitions.get(feature)
    return f"{known['definition'].rstrip('.')}. {text}" if known else text
