"""Formatting of estimates and lists in sentences."""

from collections.abc import Iterable

from analysis.evaluation.schema import AddedValue, Estimate, Lead

METRIC_NAMES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1_positive": "F1, positive",
    "f1_negative": "F1, negative",
    "f1_mean": "Mean F1",
    "accuracy": "Accuracy",
    "eer": "EER",
    "mae": "MAE",
    "rmse": "RMSE",
    "concordance": "Concordance",
    "r": "r",
    "r2": "R²",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}
GAIN_NAMES = {"auc": "AUC gained", "mae": "MAE saved"}


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Words as a list in a sentence.

    >>> listed(["sex", "age", "site"])
    'sex, age and site'
    """
    *others, last = list(words) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def interval_text(estimate: Estimate) -> str:
    if estimate["value"] is None:
        return "undefined"
    return (
        f"{estimate['value']:z.2f} (95% interval {estimate['low']:z.2f} to {estimate['high']:z.2f})"
    )


def added_text(added: AddedValue, baseline: str, lead: Lead) -> str:
    """A sentence on what speech adds to a baseline."""
    gain, name = added["gain"], baseline.replace("_", " ")
    verdict = "so speech adds to it" if gain["low"] > 0 else "so speech adds nothing clear"
    return (
        f"Speech with {name} reached an {lead.upper()} of {added['with_speech']['value']:.2f}, "
        f"against {added['alone']['value']:.2f} for {name} alone. The {GAIN_NAMES[lead]} is "
        f"{interval_text(gain)}, {verdict}."
    )
