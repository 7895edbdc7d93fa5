"""What a study holds, as far as an import must know it. Each part is read when first needed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import batched

from django.db.models import Count, Prefetch, QuerySet

from analysis.errors import Refused
from analysis.tables.paths import caseless
from analysis.tables.spelling import category_key, unpadded
from pataka import ledger
from studies.access.models import Study
from studies.participants.models import Participant, Visit
from studies.recordings.models import Recording

CODES_PER_QUERY = 500
Status = Participant.Status
NOT_ENROLLED: dict[str, str] = {
    Status.INVITED: "has not consented",
    Status.STARTED: "has not consented",
    Status.INELIGIBLE: "was screened out",
    Status.WITHDRAWN: "has withdrawn",
}
DEPARTED = {"erased": "was erased", "withdrawn": "has withdrawn"}


class Holdings:
    """The study may be unsaved, and then holds nothing."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.people = Participant.objects.filter(study=study.pk)
        self._spellings: dict[str, dict[str, list[str]]] = {}

    def load(self, codes: Sequence[str]) -> dict[str, Participant]:
        """Those of these people who exist, with their visits in order and all that those hold."""
        recordings = Recording.objects.order_by("pk").defer("capture", "prompt")
        people = self.people.only("code", "status", "sex", "age", "site", "split", "covariates")
        people = people.prefetch_related(
            Prefetch("visits", Visit.objects.order_by("order", "pk")),
            Prefetch("visits__recordings", recordings),
            "visits__responses",
            "visits__assessments",
        )
        return {
            person.code: person
            for batch in batched(codes, CODES_PER_QUERY, strict=False)
            for person in people.filter(code__in=batch)
        }

    def code_for(self, code: str, listed: Collection[str]) -> str:
        """The stored id that a table means, or its own. `listed` are all the table's ids."""
        alike = self._codes.get(unpadded(code), [])
        if code in alike or not (others := [each for each in alike if each not in listed]):
            return code
        if len(same := [each for each in others if caseless(each) == caseless(code)]) == 1:
            return same[0]
        raise Refused(
            f"The id {code!r} may mean the study's {' or '.join(map(repr, others))}, as it differs "
            "only in capitals or in the leading zeros that a spreadsheet drops. Write it as the "
            "study has it or, for another person, give it a prefix (--prefix)."
        )

    def spelling(self, category: str, name: str, listed: Collection[str]) -> str:
        """How the study writes a visit, task, device or site, of which the table has `listed`."""
        if not name:
            return name
        if category not in self._spellings:
            self._spellings[category] = _by(category_key, self._commonest_first(category))
        alike = self._spellings[category].get(category_key(name), [])
        return name if name in alike else next((n for n in alike if n not in listed), name)

    def barred(self, code: str, stored: Participant | None) -> str:
        """Why nothing may be added for someone, if that is so."""
        if stored:
            return NOT_ENROLLED.get(stored.status, "")
        return DEPARTED.get(self._departure(code) or "", "")

    def why_no_visits(self, code: str) -> str:
        person = self.people.filter(code=code).first()
        if reason := self.barred(code, person):
            return f"{code} {reason}"
        return f"the study has no enrolled participant “{code}”"

    @cached_property
    def visit_names(self) -> dict[str, list[str]]:
        """Each person's visits, in order."""
        visits = Visit.objects.filter(participant__study=self.study.pk).order_by("order", "pk")
        names = defaultdict(list)
        for code, name in visits.values_list("participant__code", "name"):
            names[code].append(name)
        return dict(names)

    @cached_property
    def recordings(self) -> QuerySet[Recording]:
        return Recording.objects.filter(visit__participant__study=self.study.pk)

    @cached_property
    def _codes(self) -> dict[str, list[str]]:
        return _by(unpadded, self.people.values_list("code", flat=True))

    @cached_property
    def _departure(self) -> Callable[[str], str | None]:
        return ledger.departures(self.study)

    def _commonest_first(self, category: str) -> Iterable[str]:
        visits = Visit.objects.filter(participant__study=self.study.pk)
        rows: QuerySet = {"visit": visits, "site": self.people}.get(category, self.recordings)
        field = "name" if category == "visit" else category
        counted = rows.values_list(field).annotate(count=Count("pk")).order_by("-count", field)
        return (name for name, _ in counted)


def lock(people: QuerySet[Participant]) -> None:
    """Lock some participants and their visits, in the order in which the portal does."""
    list(Visit.objects.filter(participant__in=people).select_for_update().values("pk"))
    list(people.select_for_update().values("pk"))


def _by(key: Callable[[str], str], names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
