"""What a researcher may ask for. The staff site and the command line share this check."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from analysis.systems import DEFAULT_SYSTEM, SYSTEMS
from studies.experiments.models import Run

MOST_REPEATS = 100


class RunForm(forms.ModelForm):
    system = forms.ChoiceField(
        choices=lambda: [(name, name) for name in SYSTEMS], initial=DEFAULT_SYSTEM
    )
    split = forms.ChoiceField(
        choices=[("cv", "5-fold cross-validation"), ("given", "The corpus's own split")]
    )
    repeats = forms.IntegerField(
        min_value=1,
        max_value=MOST_REPEATS,
        required=False,
        help_text="Of cross-validation. Leave it empty for the system's default.",
    )

    class Meta:
        model = Run
        fields = ["study", "system", "split", "repeats", "seed"]
        help_texts = {"seed": "The same seed gives the same folds and the same result."}

    def __init__(self, *args: Any, studies: QuerySet, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["study"] = forms.ModelChoiceField(studies, empty_label=None)

    def clean_repeats(self) -> Any:
        return self.cleaned_data["repeats"] or 0
