"""The scales whose totals a visit can hold: the built-in ones, and each study's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studies.access.models import Study

# A visit's scores share their columns with these in manifests, exports and label rules.
RESERVED_NAMES = frozenset(
    {"participant", "visit", "visit_order", "date", "task", "path", "label", "score", "diagnosis"}
    | {"sex", "age", "site", "split", "device", "browser", "start_s", "end_s", "excluded"}
    | {"background", "questions", "response", "remission", "microphone"}
)


@dataclass(frozen=True, slots=True)
class Scale:
    title: str
    highest: int
    bands: Mapping[int, str] = field(default_factory=dict)  # each band's name, by its lowest total
    lowest: int = 0
    remission: int | None = None  # the highest total that counts as remission

    def band(self, total: float) -> str:
        """The band that a total lies in, or an empty string.

        >>> SCALES["phq9"].band(14), SCALES["phq9"].band(15)
        ('moderate', 'moderately severe')
        """
        descending = sorted(self.bands.items(), reverse=True)
        return next((name for low, name in descending if total >= low), "")


PHQ_BANDS = {0: "minimal", 5: "mild", 10: "moderate", 15: "moderately severe", 20: "severe"}
GAD_BANDS = {0: "minimal", 5: "mild", 10: "moderate", 15: "severe"}
BDI_BANDS = {0: "minimal", 14: "mild", 20: "moderate", 29: "severe"}
SCALES = {
    "phq9": Scale("PHQ-9", 27, PHQ_BANDS, remission=4),
    "phq8": Scale("PHQ-8", 24, PHQ_BANDS, remission=4),
    "gad7": Scale("GAD-7", 21, GAD_BANDS, remission=4),
    "bdi2": Scale("BDI-II", 63, BDI_BANDS, remission=13),
    "hamd": Scale("HAM-D", 76, remission=7),  # its versions and their bands differ between studies
}
STAFF_RATED = ("bdi2", "hamd")
PRESETS = {
    "madrs": Scale(
        "MADRS", 60, {0: "normal", 7: "mild", 20: "moderate", 35: "severe"}, remission=10
    ),
    "qids": Scale(
        "QIDS",
        27,
        {0: "none", 6: "mild", 11: "moderate", 16: "severe", 21: "very severe"},
        remission=5,
    ),
}


def scales_of(study: Study) -> dict[str, Scale]:
    """Every scale that the study knows, by its key in a visit's scores."""
    return SCALES | {row.name: row.scale for row in study.scales.all()}


def staff_rated_scales(study: Study) -> dict[str, Scale]:
    """The scales whose totals staff enter."""
    own = {row.name: row.scale for row in study.scales.filter(questionnaire="")}
    return own | {name: SCALES[name] for name in STAFF_RATED}
