from studies.participants.admin import cases, people, visits
from studies.participants.admin.pages import pairs

__all__ = ["cases", "pairs", "people", "visits"]
