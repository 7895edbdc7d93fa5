"""A mixed model of every feature of a set over visits, with what the report draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.evaluation import adjustment, labels, mixed
from analysis.evaluation.adjustment import VISIT_ORDER, Covariates, Model
from analysis.evaluation.background import FALSE_ALARM_RATE
from analysis.evaluation.baselines import BACKGROUND, with_missing_share
from analysis.evaluation.change import sentences
from analysis.evaluation.change import visits as followed
from analysis.evaluation.change.reliability import reliability
from analysis.evaluation.change.schema import (
    BETWEEN,
    GROUP_BY_TIME,
    RESPONSE_BY_TIME,
    TIME,
    WITHIN,
    ChangeResult,
    Changes,
    Grouping,
    Line,
)
from analysis.evaluation.change.visits import FEWEST_IN_GROUP
from analysis.evaluation.corrections import holm
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.schema import Exclusion
from analysis.evaluation.significance.sources import Source, provenance, records, source_of

DRAWN = 3
Hidden = dict[str, list[str]]


def change(
    data: Dataset,
    name: str,
    *,
    outcome: str = "",
    by: str = "",
    adjust: Sequence[str] = (),
    where: Sequence[str] = (),
    exclusions: Sequence[Exclusion] = (),
    study: str = "",
    synthetic: bool = False,
    command: str = "",
) -> dict[str, Any]:
    """Model the feature set `name` on the column `outcome` and on time. Labels are not read.

    Gives a `ChangeResult` as plain JSON. If the dataset has the input `background`, the same
    models are fitted to it, to find effects that the room or the microphone could explain.

    `by` is a column of groups whose courses are compared. `adjust` names covariates beside sex and
    age, or "none" to leave those out. The other arguments are only recorded.
    """
    rows, source = data.table.reset_index(drop=True), source_of(data, name)
    outcome = outcome or labels.default_scale(rows)
    visits = followed.visits_of(rows, outcome, by)
    covariates = followed.covariates(rows, outcome, adjust)
    responders = min(_sizes(visits, "response").values()) >= FEWEST_IN_GROUP
    groups = {"group": GROUP_BY_TIME} if by else {}
    groups |= {"response": RESPONSE_BY_TIME} if responders else {}

    def fit(features: Source) -> tuple[pd.DataFrame, Hidden]:
        fits = [_score_effects(features, rows, visits, covariates)]
        fits += [_group_effects(features, rows, visits, covariates, *g) for g in groups.items()]
        hidden = {effect: names for _, own in fits for effect, names in own.items()}
        return pd.concat([table for table, _ in fits], ignore_index=True), hidden

    effects, inseparable = fit(source)
    background = {}
    if BACKGROUND in data.inputs and name != BACKGROUND:
        rooms = with_missing_share(source_of(data, BACKGROUND).features)
        background = _shown_by(fit(Source(rooms, "mean"))[0])
    means = adjustment.visit_means(source.features, rows).loc[visits.index]

    def clearest(*kinds: str) -> pd.DataFrame:
        tested = effects[effects["effect"].isin(kinds)].dropna(subset="p")
        return means[tested.sort_values("p", kind="stable")["feature"].unique()[:DRAWN]]

    tolerance = followed.tolerance(visits, outcome)
    result = ChangeResult(
        **provenance(data, name, source.features),
        study=study,
        synthetic=synthetic,
        where=list(where),
        counts={
            "participants": visits["participant"].nunique(),
            "returning": int((visits.groupby("participant")["score"].count() > 1).sum()),
            "visits": len(visits),
            "unscored": int(visits["score"].isna().sum()),
            "ungrouped": int((visits.groupby("participant")["group"].count() == 0).sum()),
            "recordings": len(rows),
            "features": source.features.shape[1],
        },
        outcome=labels.title(str(labels.find_column(rows, outcome))),
        by=by,
        time_unit="week" if visits["weeks"].notna().any() else "visit",
        covariates=Model(rows, visits[["score"]], covariates).adjusted_for,
        inseparable=inseparable,
        background=background,
        effects=records(effects),
        spreads=means.std().dropna().to_dict(),
        groups=_grouping(clearest(*[GROUP_BY_TIME] if by else [WITHIN, TIME]), visits, "group"),
        responders=_grouping(clearest(RESPONSE_BY_TIME), visits, "response")
        if responders
        else None,
        changes={name: _changes(each, visits) for name, each in clearest(WITHIN).items()},
        tolerance=tolerance,
        reliability=records(reliability(source.features, rows, visits, tolerance)),
        exclusions=list(exclusions),
        command=command,
    )
    result.headline, result.findings = sentences.headline(result), sentences.findings(result)
    return result.dump()


def _shown_by(effects: pd.DataFrame) -> dict[str, float]:
    """The effects that any of these features shows, each with its p.

    An effect's smallest q is Simes's test of all its features. Holm's correction over the effects
    then keeps false alarms to one analysis in twenty.
    """
    p = effects.groupby("effect", sort=False)["q"].min().dropna()
    adjusted = pd.Series(holm(p), p.index)
    return adjusted[adjusted <= FALSE_ALARM_RATE].to_dict()


def _score_effects(
    source: Source, rows: pd.DataFrame, visits: pd.DataFrame, covariates: Covariates
) -> tuple[pd.DataFrame, Hidden]:
    """Within, between and time, from the visits that have a score.

    Each visit may depart from the straight line in time, or the effect of practice, which is
    largest at first, would pass for an effect of a score that also falls fastest at first.
    """
    visits = visits.dropna(subset="score")
    rows, time = rows[rows["visit_id"].isin(visits.index)], visits[["time"]]
    order = adjustment.visit_order(visits[["rank", "position", "weeks"]])
    departures = mixed.residuals(order[VISIT_ORDER].to_numpy(), time.to_numpy()).round(9)
    curved = covariates | {VISIT_ORDER: pd.DataFrame(departures, visits.index)}
    mean = visits.groupby("participant")[["score"]].transform("mean")
    hidden = {
        WITHIN: Model(rows, visits[["score"]], covariates | order).inseparable_from(within=True),
        BETWEEN: Model(rows, mean, covariates).inseparable_from(),
        TIME: Model(rows, time, covariates).inseparable_from(within=True),
    }
    if VISIT_ORDER in hidden[WITHIN]:
        hidden[TIME] = ["the score"]
    model = Model(rows, visits[["score", TIME]], curved, split=True)
    table = model.fit(source.features, source.average).reset_index(names=["effect", "feature"])
    return _without(hidden, table.assign(group=""))


def _group_effects(
    source: Source,
    rows: pd.DataFrame,
    visits: pd.DataFrame,
    covariates: Covariates,
    column: str,
    effect: str,
) -> tuple[pd.DataFrame, Hidden]:
    """How much faster each group changes than the first, from a model without the score."""
    visits = visits.dropna(subset=column)
    rows = rows[rows["visit_id"].isin(visits.index)]
    groups = pd.get_dummies(visits[column], drop_first=True, dtype=float)
    order = adjustment.visit_order(visits[["rank", "position", "weeks"]])
    model = Model(rows, groups.mul(visits["time"], axis=0), covariates | order | {"": groups})
    table = model.fit(source.features, source.average).reset_index(names=["group", "feature"])
    table = table.assign(effect=effect, q=adjustment.false_discovery(table["p"]))
    return _without({effect: model.inseparable_from(within=True)}, table)


def _without(hidden: Hidden, table: pd.DataFrame) -> tuple[pd.DataFrame, Hidden]:
    """Blank the effects that cannot be told apart from something else."""
    hidden = {effect: [n for n in names if n] for effect, names in hidden.items() if any(names)}
    table.loc[table["effect"].isin(hidden), ["estimate", "low", "high", "p", "q"]] = np.nan
    return table, hidden


def _sizes(visits: pd.DataFrame, column: str) -> dict[str, int]:
    return visits.groupby(column, observed=False)["participant"].nunique().to_dict()


def _grouping(means: pd.DataFrame, visits: pd.DataFrame, column: str) -> Grouping:
    start = means[visits["position"] == visits["position"].min()].groupby(visits["participant"])
    since = means - start.first().reindex(visits["participant"]).to_numpy()
    return Grouping(
        sizes=_sizes(visits, column),
        score=_lines(visits["score"], visits, column),
        features={name: _lines(values, visits, column) for name, values in since.items()},
    )


def _lines(values: pd.Series, visits: pd.DataFrame, column: str) -> dict[str, Line]:
    """Each group's mean and its 95% interval, at the visits that enough of them made."""
    times = visits.groupby("position")["time"].median()
    table = values.groupby([visits[column], visits["position"]], observed=True)
    table = table.agg(["mean", "sem", "count"]).query(f"count >= {FEWEST_IN_GROUP}")
    mean, margin = table["mean"], table["sem"] * stats.t.ppf(0.975, table["count"] - 1)
    table = pd.DataFrame({"value": mean, "low": mean - margin, "high": mean + margin})
    return {
        group: Line(times=times[own.index.get_level_values(1)].tolist(), means=records(own))
        for group, own in table.groupby(level=0, observed=True)
    }


def _changes(values: pd.Series, visits: pd.DataFrame) -> Changes:
    both = pd.DataFrame({"score": visits["score"], "feature": values}).dropna()
    own = both.groupby(visits["participant"])
    table = (own.last() - own.first())[own.size() > 1].sort_values(["score", "feature"])
    return Changes(score=table["score"].tolist(), feature=table["feature"].tolist())
