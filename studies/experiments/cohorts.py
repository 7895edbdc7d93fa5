"""The form and the command-line arguments that ask for a label rule and a cohort."""

from argparse import ArgumentParser
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef

from analysis.evaluation.criteria import Criteria
from studies.access.models import Study
from studies.experiments.outcomes import Columns
from studies.participants.models import Visit
from studies.recordings.models import Recording

# Each kind of label: its title, and its rule in terms of the form's fields.
KINDS = {
    "label": ("The imported class", "label"),
    "cutoff": ("Two groups, by a cut-off", "{scale}>={cutoff:f}"),
    "extremes": ("Extreme groups, with a gap between", "{scale}<={lower:f},{scale}>={cutoff:f}"),
    "bands": ("Severity bands", "{scale}:{edges}"),
    "score": ("The score itself", "{scale}"),
    "change": ("Change in the score since the first visit", "change:{scale}"),
    "response": ("Response: a fall of half from the first visit", "response:{scale}"),
    "remission": ("Remission at a return visit", "remission:{scale}"),
    "column": ("A column with two values", "{column}"),
    "rule": ("A rule that I write", "{rule}"),
}
OVER_TIME = ("change", "response", "remission")
OF_VISITS = {
    "sex": "participant__sex",
    "device": "device",
    "site": "participant__site",
    "visit": "name",
    "split": "participant__split",
}
CATEGORIES = ("task", *OF_VISITS)
FIELD_NAMES = {"split": "given_split"}  # an experiment's form has a `split` of its own
BOUNDS = {
    "min_age": ("age>=", "Youngest age"),
    "max_age": ("age<=", "Oldest age"),
    "min_duration_s": ("duration_s>=", "Shortest recording (s)"),
    "min_snr_db": ("snr_db>=", "Lowest signal-to-noise ratio (dB)"),
    "max_clipped": ("clipped_fraction<=", "Largest share of clipped samples (0 to 1)"),
}
MOST_CHOICES = 60
LONGEST_RULE = 150


def add_cohort_arguments(
    parser: ArgumentParser, default_label: str = "the imported label, or else 'phq9>=10'"
) -> None:
    parser.add_argument(
        "--label",
        default="",
        metavar="RULE",
        help="label, 'phq9>=10', 'phq9<=5,phq9>=16,diagnosis', phq9:5,10,15,20, phq9, any column "
        "of numbers or of two values, response:phq9, remission:phq9 or change:phq9 "
        f"(default: {default_label})",
    )
    add_where_argument(parser)


def add_where_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="such as task=vowel,pataka or 'age>=30'; may be repeated",
    )


def categories_of(study: Study) -> dict[str, list[str]]:
    """The values that each category has among the study's recordings."""
    recordings = Recording.objects.filter(visit__participant__study=study)
    recorded = Exists(Recording.objects.filter(visit=OuterRef("pk")))
    visits = Visit.objects.filter(recorded, participant__study=study)
    rows = visits.values_list(*OF_VISITS.values()).distinct()
    tasks = recordings.values_list("task", flat=True).distinct()
    seen = {name: {row[at] for row in rows} for at, name in enumerate(OF_VISITS)}
    return {name: sorted(values) for name, values in ({"task": set(tasks)} | seen).items()}


def conditions_in(text: str) -> list[str]:
    """Split conditions that were typed with semicolons between them."""
    return [condition.strip() for condition in text.split(";") if condition.strip()]


class CohortForm(forms.Form):
    """Render it with experiments/cohort.html. Once valid, it gives `criteria`.

    The label's fields are not sent while they are hidden, and the rule is then empty. Without
    `labelled`, the form has only the conditions.
    """

    kind = forms.ChoiceField(label="Label", required=False)
    scale = forms.ChoiceField(required=False)
    column = forms.ChoiceField(required=False)
    rule = forms.CharField(
        required=False, max_length=LONGEST_RULE, help_text="Such as arm=drug or remission:hamd<=6."
    )
    cutoff = forms.DecimalField(
        label="The upper group starts at", initial=10, required=False, max_digits=20
    )
    lower = forms.DecimalField(
        label="The lower group ends at", initial=4, required=False, max_digits=20
    )
    diagnosed = forms.BooleanField(label="The upper group needs a diagnosis too", required=False)
    edges = forms.RegexField(
        r"^\d+(\.\d+)?( *, *\d+(\.\d+)?)*$",
        label="Each higher band starts at",
        initial="5, 10, 15, 20",
        required=False,
        max_length=LONGEST_RULE // 2,
        error_messages={"invalid": "Give numbers with commas between them."},
    )

    def __init__(self, study: Study, data: Any = None, *, labelled: bool = True) -> None:
        super().__init__(data)
        self.labelled, self.columns = labelled, Columns(study)
        if labelled:
            self._offer_labels(study)
        else:
            self.fields.clear()
        for name, values in categories_of(study).items():
            if 1 < len(values) <= MOST_CHOICES:
                self.fields[FIELD_NAMES.get(name, name)] = forms.MultipleChoiceField(
                    label=name.capitalize(),
                    choices=[(value, value) for value in values if value],
                    required=False,
                    widget=forms.CheckboxSelectMultiple,
                )
        for name, (_, title) in BOUNDS.items():
            self.fields[name] = forms.DecimalField(label=title, required=False, max_digits=20)
        self.fields["conditions"] = forms.CharField(
            label="Other conditions",
            required=False,
            max_length=2000,
            help_text="On any covariate or score, with semicolons between: arm=drug; bmi<30",
        )

    def _offer_labels(self, study: Study) -> None:
        visits = Visit.objects.filter(participant__study=study)
        scales, columns = self.columns.outcomes(), self.columns.classes()
        imported, returns = visits.exclude(label=None).exists(), visits.filter(order__gt=0).exists()
        offered = {kind: bool(scales) and (returns or kind not in OVER_TIME) for kind in KINDS}
        offered |= {"label": imported, "column": bool(columns), "rule": True}
        offered["cutoff"] |= not (imported or columns)
        fields: Any = self.fields
        fields["kind"].choices = [(kind, KINDS[kind][0]) for kind in KINDS if offered[kind]]
        fields["scale"].choices = list(scales.items()) or [("phq9", "PHQ-9")]
        fields["column"].choices = list(columns.items())

    def clean(self) -> None:
        rule = KINDS.get(self.cleaned_data.get("kind", ""), ("", ""))[1]
        for name, value in list(self.cleaned_data.items()):
            if f"{{{name}" in rule and value in (None, ""):
                self.add_error(name, "This kind of label needs it.")

    def filters(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.base_fields]

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.label, tuple(self.where))

    @property
    def label(self) -> str:
        given = self.cleaned_data
        if not (kind := given.get("kind")):
            return ""
        rule = KINDS[kind][1].format(**given | {"edges": given["edges"].replace(" ", "")})
        return rule + ",diagnosis" * (kind == "extremes" and given["diagnosed"])

    @property
    def where(self) -> list[str]:
        given = self.cleaned_data
        ticked = {name: given.get(FIELD_NAMES.get(name, name)) for name in CATEGORIES}
        listed = {n: [v.replace(",", "\\,") for v in each] for n, each in ticked.items() if each}
        return [
            *(f"{name}={','.join(values)}" for name, values in listed.items()),
            *(f"{start}{given[n]:f}" for n, (start, _) in BOUNDS.items() if given[n] is not None),
            *conditions_in(given["conditions"]),
        ]
