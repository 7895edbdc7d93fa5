"""The columns of a study that a form can offer as an outcome, a group or a covariate."""

import json
import math
from collections import defaultdict
from functools import cached_property
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from analysis.spreadsheet import MISSING
from studies.access.models import Study
from studies.participants.enrolment import analysed
from studies.participants.models import Visit
from studies.protocols.scales import SCALES, scales_of

MOST_GROUPS = 6
OF_EVERY_STUDY = {
    "site": "site",
    "device": "device",
    "duration_s": "recording length",
    "level_dbfs": "recording level",
    "noise_dbfs": "noise level",
}


class Columns:
    """A study's scores and covariates. They are read once, when first needed."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._visits = Visit.objects.filter(participant__in=analysed(study))

    def outcomes(self) -> dict[str, str]:
        """The name and title of each column of numbers, with the scales first."""
        titles, values, classes = self._titles | {"score": "score"}, self._values, self.classes()
        scales = [name for name in titles if name in values and name not in classes]
        numbers = [name for name in values if len(values[name]) > 2 and _numeric(values[name])]
        return {name: titles.get(name, name) for name in scales + numbers}

    def classes(self) -> dict[str, str]:
        """The name and title of each column that has two values and is no built-in scale."""
        two_valued = (name for name, values in self._values.items() if len(values) == 2)
        return {name: name for name in two_valued if name not in (*SCALES, "score")}

    def groups(self) -> list[str]:
        """The covariates that have a few values."""
        return [name for name, seen in self._covariates.items() if 1 < len(seen) <= MOST_GROUPS]

    def covariates(self) -> dict[str, str]:
        """The name and title of each column that varies, beside those that every study has."""
        own = [name for name, values in self._values.items() if len(values) > 1 and "," not in name]
        return OF_EVERY_STUDY | {name: self._titles.get(name, name) for name in own}

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {name: scale.title for name, scale in scales_of(self.study).items()}

    @cached_property
    def _covariates(self) -> dict[str, set[str]]:
        return _values_in(self._visits, "covariates", "participant__covariates")

    @cached_property
    def _values(self) -> dict[str, set[str]]:
        scores, covariates = _values_in(self._visits, "scores"), self._covariates
        names = sorted({*scores, *covariates})
        return {name: scores.get(name, set()) | covariates.get(name, set()) for name in names}


def _values_in(rows: QuerySet[Any], *fields: str) -> dict[str, set[str]]:
    """The different values under each name in these JSON fields."""
    found = defaultdict(set)
    for field in fields:
        for stored in rows.values_list(Cast(field, TextField()), flat=True).distinct():
            for name, value in json.loads(stored).items():
                text = "".join(str(value).split()).lower().removesuffix(".0")
                if value is not None and text not in MISSING:
                    found[name].add(text)
    return dict(sorted(found.items()))


def _numeric(values: set[str]) -> bool:
    try:
        return all(math.isfinite(float(value)) for value in values)
    except ValueError:
        return False
