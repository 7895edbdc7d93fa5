"""Gathers a corpus's rows into people and visits, and finds where they contradict each other."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from studies.exchange.corpus import Corpus, Entry

Facts = dict[str, Any]


@dataclass
class Sitting:
    facts: Facts
    scores: Facts
    covariates: Facts
    entries: list[Entry]


@dataclass
class Person:
    facts: Facts
    visits: dict[str, Sitting] = field(default_factory=dict)


def gather(corpus: Corpus) -> dict[str, Person]:
    """People by code, with their visits in order. Problems are added to the corpus."""
    rows: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in corpus.entries:
        rows[entry.participant][entry.visit].append(entry)
    of_takes = {
        name
        for visits in rows.values()
        for entries in visits.values()
        for name, values in _values(entries, lambda e: e.covariates).items()
        if len(values) > 1
    }
    people = {}
    for code, visits in rows.items():
        ordered = {name: visits[name] for name in _in_order(list(visits))}
        person = _person(code, ordered, of_takes, corpus)
        if person.visits:
            people[code] = person
    return people


def _person(
    code: str, visits: dict[str, list[Entry]], of_takes: set[str], corpus: Corpus
) -> Person:
    everything = [entry for entries in visits.values() for entry in entries]
    ages = [entry.person["age"] for entry in everything if "age" in entry.person]
    # People grow older between visits, so their ages need not agree.
    person = Person(_agreed(everything, lambda e: e.person | {"age": None}, code, corpus))
    person.facts |= {"age": min(ages)} if ages else {}
    for name, entries in visits.items():
        whose = f"{code}, visit {name},"
        facts = _agreed(entries, lambda e: e.sitting, whose, corpus)
        scores = _agreed(entries, lambda e: e.scores, whose, corpus)
        covariates = {k: v for e in entries for k, v in e.covariates.items() if k not in of_takes}
        if present := [entry for entry in entries if _readable(entry, corpus)]:
            person.visits[name] = Sitting(facts, scores, covariates, present)
    return person


def _readable(entry: Entry, corpus: Corpus) -> bool:
    if not entry.file.is_file():
        corpus.notes.append(f"{entry.where}: {entry.name}: there is no such file")
    elif not entry.file.stat().st_size:
        corpus.notes.append(f"{entry.where}: {entry.name}: the file is empty")
    else:
        return True
    return False


def _values(entries: Sequence[Entry], facts: Callable[[Entry], Facts]) -> dict[str, dict[Any, str]]:
    """For each fact, the values that it takes and where each first stands."""
    values: dict[str, dict[Any, str]] = defaultdict(dict)
    for entry in entries:
        for name, value in facts(entry).items():
            if value is not None:
                values[name].setdefault(value, entry.where)
    return values


def _agreed(
    entries: Sequence[Entry], facts: Callable[[Entry], Facts], whose: str, corpus: Corpus
) -> Facts:
    values = _values(entries, facts)
    for name, seen in values.items():
        if len(seen) > 1:
            places = " but ".join(f"{value} in {where}" for value, where in seen.items())
            corpus.errors.append(f"{whose} has {name} {places}")
    return {name: next(iter(seen)) for name, seen in values.items()}


def _in_order(names: list[str]) -> list[str]:
    """By their numbers if all have some, and otherwise as listed.

    >>> _in_order(["week 10", "week 2"]), _in_order(["pre", "post"])
    (['week 2', 'week 10'], ['pre', 'post'])
    """
    numbers = {name: [int(digits) for digits in re.findall(r"\d+", name)] for name in names}
    return sorted(names, key=numbers.__getitem__) if all(numbers.values()) else names
