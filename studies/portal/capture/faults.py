"""Find the faults of a take. static/portal/capture/faults.js runs like checks on the phone."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis.audio import Audio
    from studies.portal.capture.reports import TakeReport

LIMITS = {
    "silent_dbfs": -80,  # a muted microphone, far below the quietest voice
    "over_room_db": 6,  # the phone's stand-in for detecting speech
    "noisy_dbfs": -45,
    "clipped_fraction": 0.001,
    "dropout_s": 0.1,
    "drift_s": 0.5,
    "drift_fraction": 0.03,  # 44.1 kHz taken for 48 kHz is 0.08
}


def find_faults(
    audio: Audio, report: TakeReport, *, shortest_s: float
) -> tuple[list[str], float | None]:
    """The names of a take's faults, and its bandwidth in Hz. Being quiet is not a fault."""
    from analysis.audio.activity import detect_speech  # numba is slow to import
    from analysis.audio.quality import measure

    found = measure(audio)
    drift_s = abs(audio.duration_s - report.elapsed_s)
    faults = {
        "silent": not found["peak_dbfs"] >= LIMITS["silent_dbfs"],
        "no_voice": not detect_speech(audio).found,
        "clipped": found["clipped_fraction"] > LIMITS["clipped_fraction"],
        "gaps": found["dropout_s"] > LIMITS["dropout_s"],
        "interrupted": bool(report.interruption)
        or drift_s > LIMITS["drift_s"] + LIMITS["drift_fraction"] * report.elapsed_s,
        "short": audio.duration_s < shortest_s,
    }
    bandwidth_hz = None if math.isnan(found["bandwidth_hz"]) else found["bandwidth_hz"]
    return [name for name, present in faults.items() if present], bandwidth_hz
