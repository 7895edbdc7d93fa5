from studies.participants.models.assessments import Assessment
from studies.participants.models.cases import Case, CaseEntry
from studies.participants.models.mail import Alert, Mail, Reminder
from studies.participants.models.people import SEXES, Consent, Participant, Response, Visit

__all__ = [
    "SEXES",
    "Alert",
    "Assessment",
    "Case",
    "CaseEntry",
    "Consent",
    "Mail",
    "Participant",
    "Reminder",
    "Response",
    "Visit",
]
