"""Asking for a label rule and a cohort, on a staff page or on the command line."""

from argparse import ArgumentParser
from typing import Any

from django import forms

from studies.access.models import Study
from studies.participants.models import Visit
from studies.protocols.questionnaires import SCALES
from studies.recordings.models import Recording

KINDS = {
    "cutoff": "Two groups, by a cut-off",
    "extremes": "Extreme groups, with a gap between",
    "bands": "Severity bands",
    "score": "Predict the score itself",
}
CATEGORIES = {
    "task": "task",
    "sex": "visit__participant__sex",
    "device": "visit__device",
    "site": "visit__participant__site",
    "visit": "visit__name",
}
BOUNDS = {
    "min_age": ("age>=", "Youngest age"),
    "max_age": ("age<=", "Oldest age"),
    "min_duration_s": ("duration_s>=", "Shortest recording (s)"),
    "min_snr_db": ("snr_db>=", "Lowest signal-to-noise ratio (dB)"),
    "max_clipped": ("clipped_fraction<=", "Largest share of clipped samples (0 to 1)"),
}
MOST_CHOICES = 60


def add_cohort_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--label",
        default="",
        metavar="RULE",
        help="label, 'phq9>=10', 'phq9<=5,phq9>=16,diagnosis', phq9:5,10,15,20 or phq9 "
        "(default: the imported label, or else 'phq9>=10')",
    )
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="such as task=vowel,pataka or 'age>=30'; may be repeated",
    )


class CohortForm(forms.Form):
    """Render it with experiments/cohort.html. Once valid, it gives `label` and `where`."""

    kind = forms.ChoiceField(label="Label")
    scale = forms.ChoiceField(required=False)
    cutoff = forms.DecimalField(label="The upper group starts at", initial=10, required=False)
    lower = forms.DecimalField(label="The lower group ends at", initial=4, required=False)
    diagnosed = forms.BooleanField(label="The upper group needs a diagnosis too", required=False)
    edges = forms.RegexField(
        r"^\d+(\.\d+)?( *, *\d+(\.\d+)?)*$",
        label="Each higher band starts at",
        initial="5, 10, 15, 20",
        required=False,
        error_messages={"invalid": "Give numbers with commas between them."},
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        visits = Visit.objects.filter(participant__study=study)
        scales = [
            name for name in (*SCALES, "score") if visits.filter(scores__has_key=name).exists()
        ]
        kinds = {"label": "The imported class"} if visits.exclude(label=None).exists() else {}
        kinds |= KINDS if scales or not kinds else {}
        fields: Any = self.fields
        fields["kind"].choices = list(kinds.items())
        fields["scale"].choices = [
            (n, SCALES[n].title if n in SCALES else n) for n in scales or ["phq9"]
        ]
        recordings = Recording.objects.filter(visit__participant__study=study)
        for name, path in CATEGORIES.items():
            seen = recordings.order_by(path).values_list(path, flat=True).distinct()
            if 1 < len(values := list(seen[: MOST_CHOICES + 1])) <= MOST_CHOICES:
                fields[name] = forms.MultipleChoiceField(
                    choices=[(value, value) for value in values if value],
                    required=False,
                    widget=forms.CheckboxSelectMultiple,
                )
        for name, (_, title) in BOUNDS.items():
            fields[name] = forms.DecimalField(label=title, required=False)

    def clean(self) -> None:
        needed = {"cutoff": ["cutoff"], "extremes": ["cutoff", "lower"], "bands": ["edges"]}
        for name in needed.get(self.cleaned_data.get("kind", ""), []):
            if self.cleaned_data.get(name, 0) in (None, ""):
                self.add_error(name, "This kind of label needs it.")

    def filters(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in CATEGORIES or field.name in BOUNDS]

    @property
    def label(self) -> str:
        rules = {
            "label": "label",
            "cutoff": "{scale}>={cutoff:f}",
            "extremes": "{scale}<={lower:f},{scale}>={cutoff:f}",
            "bands": "{scale}:{edges}",
            "score": "{scale}",
        }
        given = self.cleaned_data
        diagnosed = given["kind"] == "extremes" and given["diagnosed"]
        return rules[given["kind"]].format(**given).replace(" ", "") + ",diagnosis" * diagnosed

    @property
    def where(self) -> list[str]:
        given = self.cleaned_data
        listed = {n: [v.replace(",", "\\,") for v in given[n]] for n in CATEGORIES if given.get(n)}
        bounds = [
            f"{start}{given[n]:f}" for n, (start, _) in BOUNDS.items() if given[n] is not None
        ]
        return [f"{name}={','.join(values)}" for name, values in listed.items()] + bounds
