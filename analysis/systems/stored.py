"""A trained system as a file: a zip of its card in JSON and its fitted state, with no pickle."""

import copy
import io
import json
import pkgutil
import zlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from analysis.errors import Refused
from analysis.features.inputs import MARKS, stamp

if TYPE_CHECKING:
    from analysis.evaluation.dataset import Dataset
    from analysis.evaluation.system import System

FORMAT = 1
CARD, STATE = "pataka-model.json", "system.skops"
MOST_BYTES = {CARD: 16 * 2**20, STATE: 2**30}  # once unpacked
OWN_PACKAGES = ("analysis.evaluation.", "analysis.models.", "analysis.systems.")
# Beyond our own estimators, and the arrays and scikit-learn estimators that skops itself trusts.
TRUSTED = {
    "numpy.dtype",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
}
DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(AttributeError, ImportError, LookupError, TypeError, ValueError),
)


@dataclass(frozen=True)
class Model:
    """A fitted system and its card, which has at least `classes`, `tasks` and `stamps`."""

    system: "System"
    card: dict[str, Any]

    def to_bytes(self) -> bytes:
        import skops.io

        system, file = copy.deepcopy(self.system), io.BytesIO()
        _forget_people(system)
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            archive.writestr(CARD, json.dumps({"format": FORMAT, "card": self.card}, indent=1))
            archive.writestr(STATE, skops.io.dumps(system))
        return file.getvalue()

    @classmethod
    def load(cls, file: BinaryIO) -> Self:
        """Refuses a file that this installation could not score with exactly as it was trained."""
        try:
            with ZipFile(file) as archive:
                card = _card(archive)
                check_stamps(card["stamps"])
                return cls(_system(archive.read(STATE)), card)
        except Refused:
            raise
        except DAMAGE as error:
            raise Refused(f"The model file is damaged, or is no Pataka model: {error}.") from error

    def predictions(self, data: "Dataset") -> list[tuple[float, float, float | None]]:
        """Each visit's score, predicted class or severity, and the chance of class 1.

        With bands, the score is the expected band and the chance is that of the predicted one.
        """
        from analysis.models.decision import decide, expected_class

        scores, classes = self.system.decision_function(data), len(self.card["classes"])
        score, predicted = scores[:, 0], decide(scores, classes)
        chances = self.system.decision_.probabilities(scores)
        chance = chances[:, 0].tolist() if classes else [None] * len(scores)
        if classes > 2:
            shares = chances / chances.sum(axis=1, keepdims=True)
            score, chance = expected_class(chances), shares[range(len(shares)), predicted].tolist()
        return list(zip(score.tolist(), predicted.tolist(), chance, strict=True))


def check_stamps(stamps: dict[str, str]) -> None:
    for need, trained in stamps.items():
        if trained != stamp(need):
            what = "landmarks" if need == MARKS else f"{need} features"
            raise Refused(
                f"The model learned from {what} of version “{trained}”, but this Pataka makes "
                f"“{stamp(need)}”. Retrain it, or use the Pataka that trained it."
            )


def _card(archive: ZipFile) -> dict[str, Any]:
    if CARD not in archive.namelist():
        raise Refused("The file is an archive, but no Pataka model.")
    _check_size(archive.getinfo(CARD).file_size, CARD)
    stored = json.loads(archive.read(CARD))
    if stored["format"] != FORMAT:
        raise Refused(
            f"The model file has format {stored['format']}, and this Pataka reads format {FORMAT}. "
            "Upgrade Pataka."
        )
    _check_size(archive.getinfo(STATE).file_size, STATE)
    if missing := {"classes", "tasks", "stamps"} - set(stored["card"]):
        raise ValueError(f"its card lacks {', '.join(sorted(missing))}")
    return stored["card"]


def _check_size(size: int, name: str) -> None:
    if size > MOST_BYTES[name]:
        raise Refused(
            f"The model file is too large: {name} unpacks to {size:,} bytes, and the limit is "
            f"{MOST_BYTES[name]:,}."
        )


def _system(state: bytes) -> "System":
    import skops.io

    from analysis.evaluation.system import System

    with ZipFile(io.BytesIO(state)) as inside:
        _check_size(sum(member.file_size for member in inside.infolist()), STATE)
    types = skops.io.get_untrusted_types(data=state)
    if foreign := [name for name in types if name not in TRUSTED and not _own_estimator(name)]:
        raise Refused(f"The model file holds what Pataka will not load: {', '.join(foreign[:5])}.")
    system = skops.io.loads(state, trusted=types)
    if not isinstance(system, System) or not hasattr(system, "decision_"):
        raise TypeError("it holds no trained system")
    return system


def _own_estimator(name: str) -> bool:
    from sklearn.base import BaseEstimator

    if not name.startswith(OWN_PACKAGES):
        return False
    kind = pkgutil.resolve_name(name)
    ours = isinstance(kind, type) and kind.__module__.startswith(OWN_PACKAGES)
    return ours and issubclass(kind, BaseEstimator)


def _forget_people(part: Any) -> None:
    """Drop the training visits' out-of-fold scores, from a system and the systems inside it."""
    from sklearn.base import BaseEstimator

    if isinstance(part, BaseEstimator):
        part = vars(part)
        part.pop("inner_", None)
    if isinstance(part, dict):
        part = list(part.values())
    if isinstance(part, list | tuple):
        for each in part:
            _forget_people(each)
