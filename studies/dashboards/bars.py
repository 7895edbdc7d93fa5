from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    count: int
    of: int
    note: str = ""

    @property
    def percent(self) -> float:
        return 100 * self.count / self.of if self.of else 0.0
