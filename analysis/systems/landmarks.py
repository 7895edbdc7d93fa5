"""The landmark systems of Huang, Epps and Joachim (2019)."""

from functools import cache
from typing import Annotated, Any, Literal, get_args

from sklearn import clone

from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.rating import Rater
from analysis.evaluation.system import Criterion, System
from analysis.evaluation.tuned_linear import FITTED, Normalise, TunedLinear
from analysis.evaluation.wording import listed
from analysis.features.functionals import FUNCTIONALS
from analysis.features.inputs import Input, Marks
from analysis.features.patterns import KINDS, Interval, Measure, Sequences
from analysis.models.patterns import BigramTopics, Durations, Keep, Ngrams
from analysis.models.selection import best_if_better, greedy
from analysis.models.state import storable
from analysis.systems import Builder, names_in, register, with_own_options
from analysis.systems.acoustic import acoustic
from analysis.systems.fusion import Fusion, fused
from analysis.systems.grouped import Tasks, by_task

MOST_FUNCTIONALS = 5
BEST = {f"best{count}": count for count in range(1, MOST_FUNCTIONALS + 1)}
TOPICS, MOST_TOPICS = (2, 4, 6, 10, 16, 24, 40), 100
INTERVALS = {"bigram": "consecutive bigrams", "pair": "onset-offset pairs"}
SETTINGS = {"n": "n", "measure": "the measure", "keep": "the n-grams to keep"}

Size = Literal["search", 1, 2, 3, 4]
Measures = Literal["search", Measure]
Keeps = Literal["search", Keep]
Intervals = Literal["search", Interval]
Types = Annotated[str, "letters of landmark types, such as svp", "all"]
Topics = Annotated[str, f"a number from 2 to {MOST_TOPICS}"]
Functionals = Annotated[
    str, "statistics such as mean,std,q70", "all", "best1", "best2", "best3", "best4", "best5"
]
Weights = Annotated[str, "those of the n-grams and the durations, as 0.2,0.8", "tuned", "vote"]
Settings = dict[str, Any]


class OnLandmarks(TunedLinear):
    marks: Input

    @property
    def needs(self) -> tuple[Input, ...]:
        return (self.marks,)

    def source(self, data: Dataset) -> Sequences:
        return Sequences.of(data.inputs[self.marks])


@storable("pattern-system", "marks", "normalise", *FITTED)
class StagewiseSearch(OnLandmarks):
    """Improves a transformer's settings in stages, each of which tries changes to the best so far.

    The stage "types" instead adds landmark types by forward selection.
    """

    def __init__(
        self,
        marks: Input,
        start: Any,
        stages: list[list[Settings] | str],
        normalise: Normalise = "sex+task",
        criterion: Criterion = "auc",
    ) -> None:
        self.marks = marks
        self.start = start
        self.stages = stages
        self.normalise = normalise
        self.criterion = criterion

    def choose(self, source: Sequences, rate: Rater) -> Any:
        @cache
        def rated(**settings: Any) -> float:
            return rate(type(self.start)(**settings).fit(source).transform(source))

        def with_types(types: tuple[str, ...]) -> Settings:
            return best | {"types": "".join(sorted(types, key=KINDS.index))}

        best = self.start.get_params()
        for stage in self.stages:
            if isinstance(stage, str):
                types, _ = greedy(KINDS, lambda t: rated(**with_types(t)), most=len(KINDS))
                candidates = [with_types(types)]
            else:
                candidates = [best | change for change in stage]
            best = best_if_better(best, candidates, lambda settings: rated(**settings))
        self.choices_ |= {name: value for name, value in best.items() if name != "seed"}
        return clone(self.start).set_params(**best).fit(source)

    def features_text(self) -> str:
        start = self.start.get_params()
        changes = [each for stage in self.stages if not isinstance(stage, str) for each in stage]
        searched = {name for each in changes for name in each if each[name] != start[name]}
        searched |= {"types"} if "types" in self.stages else set()
        names = SETTINGS | {"types": "the landmark types", "topics": "the number of topics"}
        shown = start | {"types": ", ".join(start["types"])}
        settings = [name for name in names if name in start]
        fixed = [f"{names[n]} fixed at “{shown[n]}”" for n in settings if n not in searched]
        chosen = listed(names[name] for name in settings if name in searched)
        clauses = [*fixed, *([f"{chosen} chosen in the inner folds"] if chosen else [])]
        what = "landmark n-grams"
        if "topics" in start:
            what = "the shares of topics found in landmark bigrams by latent Dirichlet allocation"
        return f"{what}, with {listed(clauses)}"


@storable("duration-system", "marks", "normalise", *FITTED)
class DurationSearch(OnLandmarks):
    """Picks the kind of interval, and its statistics by forward selection.

    `functionals` are the statistics to use, or how many to select, or None for up to five.
    """

    def __init__(
        self,
        marks: Input,
        intervals: tuple[Interval, ...],
        functionals: tuple[str, ...] | int | None = None,
        normalise: Normalise = "sex+task",
        criterion: Criterion = "auc",
    ) -> None:
        self.marks = marks
        self.intervals = intervals
        self.functionals = functionals
        self.normalise = normalise
        self.criterion = criterion

    def choose(self, source: Sequences, rate: Rater) -> Durations:
        searched = {kind: self._best(source, kind, rate) for kind in self.intervals}
        interval = max(searched, key=lambda kind: searched[kind][1])
        self.choices_ |= {"intervals": interval, "functionals": list(searched[interval][0])}
        return Durations(interval, searched[interval][0]).fit(source)

    def _best(
        self, source: Sequences, interval: Interval, rate: Rater
    ) -> tuple[tuple[str, ...], float]:
        if isinstance(self.functionals, tuple):
            fixed = Durations(interval, self.functionals)
            merit = rate(fixed.fit_transform(source)) if len(self.intervals) > 1 else 0.0
            return self.functionals, merit
        seen = source.seen(interval)
        of_places = rate.subsets(source.durations(interval, seen, [f])[..., 0] for f in FUNCTIONALS)

        def rated(names: tuple[str, ...]) -> float:
            return of_places(map(FUNCTIONALS.index, names))

        count = self.functionals
        return greedy(FUNCTIONALS, rated, least=count or 1, most=count or MOST_FUNCTIONALS)

    def features_text(self) -> str:
        if self.functionals == FUNCTIONALS:
            which = f"all {len(FUNCTIONALS)} statistics"
        elif isinstance(self.functionals, tuple):
            which = f"the statistics {listed(self.functionals)}"
        else:
            count = self.functionals or f"up to {MOST_FUNCTIONALS}"
            which = f"{count} of {len(FUNCTIONALS)} statistics, chosen by forward selection,"
        kinds = " or ".join(INTERVALS[kind] for kind in self.intervals)
        better = ", whichever did better in the inner folds" * (len(self.intervals) > 1)
        return f"{which} of the durations of landmarks' {kinds}{better}"


def _offered(option: Any, choices: tuple[Any, ...]) -> tuple[Any, ...]:
    return choices if option == "search" else (option,)


def _types(option: str) -> tuple[str, list[Any]]:
    """The types to start from, and the stage that searches them, if there is one."""
    if option in ("search", "all"):
        return KINDS, ["types"] * (option == "search")
    letters = names_in(" ".join(option), "types", KINDS)
    return "".join(sorted(letters, key=KINDS.index)), []


@register("landmark-ngrams")
def ngrams(
    *,
    n: Size = "search",
    measure: Measures = "search",
    types: Types = "search",
    keep: Keeps = "search",
    normalise: Normalise = "sex+task",
    tasks: Tasks = "pooled",
    select: Criterion = "auc",
) -> System:
    """Sequences of speech landmarks were counted, after Huang et al. (2019)."""
    sizes = _offered(n, (2, 1, 3, 4))
    measures, keeps = _offered(measure, get_args(Measure)), _offered(keep, get_args(Keep))
    # A probability over more landmarks than the n-gram has would repeat the one before it.
    forms = [{"n": size, "measure": each} for size in sizes for each in measures[: size + 2]]
    letters, type_stages = _types(types)
    start = Ngrams(sizes[0], "rate" if measure == "search" else measure, letters, keeps[0])
    stages = [forms, *type_stages, [{"keep": each} for each in keeps[1:]]]
    return by_task(StagewiseSearch(Marks(), start, stages, normalise, select), tasks)


@register("landmark-durations")
def durations(
    *,
    intervals: Intervals = "search",
    functionals: Functionals = "search",
    normalise: Normalise = "sex+task",
    tasks: Tasks = "pooled",
    select: Criterion = "auc",
) -> System:
    """The times between speech landmarks were measured, after Huang et al. (2019)."""
    known: dict[str, Any] = {"search": None, "all": FUNCTIONALS, **BEST}
    if functionals not in known:
        known[functionals] = names_in(functionals, "functionals", FUNCTIONALS)
    kinds = _offered(intervals, get_args(Interval))
    return by_task(DurationSearch(Marks(), kinds, known[functionals], normalise, select), tasks)


@register("landmark-topics")
def topics(
    *,
    types: Types = "search",
    topics: Topics = "search",
    normalise: Normalise = "sex+task",
    tasks: Tasks = "pooled",
    select: Criterion = "auc",
) -> System:
    """Bigrams of speech landmarks were reduced to topics, after Huang et al. (2019)."""
    letters, stages = _types(types)
    if topics == "search":
        start, stages = 4, [*stages, [{"topics": count} for count in TOPICS]]
    elif topics in map(str, range(2, MOST_TOPICS + 1)):
        start = int(topics)
    else:
        raise Refused(f"topics cannot be “{topics}”. Give search, or 2 to {MOST_TOPICS}.")
    system = StagewiseSearch(Marks(), BigramTopics(start, letters), stages, normalise, select)
    return by_task(system, tasks)


def _parts(options: Settings) -> dict[str, System]:
    builders: dict[str, Builder] = {"landmark-ngrams": ngrams, "landmark-durations": durations}
    return {name: with_own_options(build, options) for name, build in builders.items()}


@register("landmark-fusion", parts=(ngrams, durations))
def fusion(*, weights: Weights = "equal", tasks: Tasks = "pooled", **options: Any) -> System:
    """Counts and durations of speech landmarks were fused, after Huang et al. (2019)."""
    return by_task(fused(_parts(options), weights, "weights"), tasks)


@register("landmark-acoustic", parts=(ngrams, durations, acoustic))
def landmark_acoustic(*, tasks: Tasks = "pooled", **options: Any) -> System:
    """Counts and durations of speech landmarks voted with acoustic descriptors, after Huang et al.
    (2019)."""
    parts = _parts(options) | {"acoustic": with_own_options(acoustic, options)}
    return by_task(Fusion(parts, "vote"), tasks)
