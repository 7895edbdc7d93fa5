"""What an export says of itself, in `export.json`."""

from typing import Literal

from pydantic import computed_field

from analysis.documents import Document
from analysis.tables.wording import counted


class Summary(Document):
    noun = "export"

    pataka: str
    study: str
    synthetic: bool
    made: str
    for_reuse: bool
    declined_reuse: int | None = None  # people: left out if `for_reuse`. 0.1.0 did not count them
    single_answers: bool = True
    participants: int
    recordings: int
    recordings_with_audio: int
    audio_not_shared: int
    problems: list[str]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def purpose(self) -> Literal["reuse", "own analysis"]:
        return "reuse" if self.for_reuse else "own analysis"

    @property
    def counts(self) -> str:
        counts = (
            f"{counted(self.participants, 'participant')} and "
            f"{counted(self.recordings, 'recording')}, {self.recordings_with_audio} with audio"
        )
        if self.audio_not_shared:
            return f"{counts} ({self.audio_not_shared} without, as consent to share it was refused)"
        return counts

    @property
    def terms(self) -> str:
        """What it may be used for, as a sentence."""
        if self.for_reuse:
            use = "It is for reuse, and leaves out those who declined that"
        else:
            use = "It is for this study's own analysis, and includes those who declined reuse"
        return f"{use}." if self.declined_reuse is None else f"{use} ({self.declined_reuse})."
