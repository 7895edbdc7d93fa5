"""Recognises a corpus from its own folders."""

from dataclasses import dataclass, field
from pathlib import Path

from studies.exchange.manifest import read_manifest
from studies.exchange.rows import Row


@dataclass(frozen=True)
class Found:
    layout: str
    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_corpus(path: Path) -> Found:
    return Found("manifest", *read_manifest(path))
