"""What a researcher may ask for. The staff site and the command line share these checks."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from typing import Any

from django import forms

from analysis.systems import DEFAULT_SYSTEM, SYSTEMS
from studies.access.models import Study
from studies.experiments.models import Partition, Run

MOST_REPEATS, MOST_SHUFFLES = 100, 10_000
WEIGHTS = {
    "equal": "Equal weights",
    "tuned": "Weights tuned inside the folds",
    "vote": "Majority vote",
}


def add_system_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--system", default=DEFAULT_SYSTEM, metavar="NAME")
    parser.add_argument(
        "--option",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="of the system",
    )


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” is not NAME=VALUE")
    return name.strip(), value.strip()


class SystemForm(forms.Form):
    """Render it as `choice` with experiments/system.html. Once valid, read its properties."""

    name = forms.ChoiceField(
        label="System", initial=DEFAULT_SYSTEM, choices=lambda: [(n, n) for n in SYSTEMS]
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for recipe in SYSTEMS.values():
            for option, values in recipe.options.items():
                choices = [(value, value.replace("_", " ")) for value in values]
                self.fields[f"{recipe.name}.{option}"] = forms.ChoiceField(
                    label=option.replace("_", " ").capitalize(), choices=choices, required=False
                )

    def recipes(self) -> Iterator[tuple[Any, list[forms.BoundField]]]:
        for recipe in SYSTEMS.values():
            yield recipe, [self[f"{recipe.name}.{option}"] for option in recipe.options]

    @property
    def system(self) -> str:
        return self.cleaned_data["name"]

    @property
    def options(self) -> dict[str, str]:
        """Those that differ from the system's defaults."""
        defaults = {option: values[0] for option, values in SYSTEMS[self.system].options.items()}
        given = {option: self.cleaned_data[f"{self.system}.{option}"] for option in defaults}
        return {
            option: value for option, value in given.items() if value not in ("", defaults[option])
        }


class RunForm(forms.ModelForm):
    split = forms.ChoiceField()
    repeats = forms.IntegerField(
        min_value=1,
        max_value=MOST_REPEATS,
        required=False,
        help_text="Empty for the system's default.",
    )
    shuffles = forms.IntegerField(
        label="Permutation test",
        min_value=0,
        max_value=MOST_SHUFFLES,
        required=False,
        help_text="How many runs on shuffled labels. Each takes as long as a repeat.",
    )

    class Meta:
        model = Run
        fields = ["split", "repeats", "optimism", "shuffles", "seed"]
        labels = {"optimism": "Optimism check"}
        help_texts = {
            "seed": "The same seed gives the same result.",
            "optimism": "Also show what choosing on the test set would have claimed.",
        }

    def __init__(self, study: Study, data: Any = None, **kwargs: Any) -> None:
        super().__init__(data, instance=Run(study=study), **kwargs)
        self.initial.update(repeats=None, shuffles=None)
        names = study.partitions.order_by("-pk").values_list("name", flat=True)
        self.splits = [*Partition.Scheme.choices, *((name, f"Partition: {name}") for name in names)]
        split: Any = self.fields["split"]
        split.choices = self.splits
        split.error_messages["invalid_choice"] = f"Choose from {', '.join(dict(self.splits))}."

    def clean_repeats(self) -> int:
        return self.cleaned_data["repeats"] or 0

    def clean_shuffles(self) -> int:
        return self.cleaned_data["shuffles"] or 0


class PartitionForm(forms.ModelForm):
    fold_count = forms.IntegerField(label="Folds", min_value=2, max_value=20, initial=5)
    repeats = forms.IntegerField(min_value=1, max_value=MOST_REPEATS, initial=5)
    test_percent = forms.IntegerField(label="Held out (%)", min_value=5, max_value=75, initial=25)

    class Meta:
        model = Partition
        fields = ["name", "scheme", "fold_count", "repeats", "test_percent", "seed"]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if name in Partition.Scheme.values or self.instance.study.partitions.filter(name=name):
            raise forms.ValidationError("That name is taken.")
        return name
