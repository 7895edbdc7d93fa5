"""What a browser says about a recording. A setting that it does not report is unknown."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Switch = Literal["on", "off", "unknown"]
Colour = Literal["red", "green", "blue", "yellow"]
Hertz = Annotated[float, Field(gt=0, le=1_000_000)]
Dbfs = Annotated[float, Field(ge=-300, le=100)]


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Report(Checked):
    format: Literal[1] = 1
    microphone: str = Field("", max_length=200, pattern=r"^[^\x00]*$")
    sample_rate_hz: Hertz
    device_rate_hz: Hertz | None = None
    device_channels: int | None = Field(None, ge=0, le=1000)
    echo_cancellation: Switch = "unknown"
    noise_suppression: Switch = "unknown"
    auto_gain_control: Switch = "unknown"


class RoomReport(Report):
    level_dbfs: Dbfs
    peak_dbfs: Dbfs


class Stimulus(Checked):
    word: Colour
    ink: Colour
    onset_s: float = Field(ge=0, le=400)  # from the take's first sample


class TakeReport(Report):
    prompt: str = Field("", exclude=True)
    elapsed_s: float
    interruption: Literal["", "hidden", "suspended", "muted", "stalled", "device"] = ""
    stimuli: tuple[Stimulus, ...] = Field((), max_length=400)
