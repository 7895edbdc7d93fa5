"""Background work that a command does itself."""

import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from analysis.errors import Refused
from studies.experiments.models import Run
from studies.jobs.queue import run_group
from studies.work.models import BackgroundWork


@contextmanager
def owning(work: BackgroundWork) -> Iterator[None]:
    """Cancel the work if this process is stopped first. Afterwards, raise unless it is done."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    stops = [signal.SIGTERM, signal.SIGHUP] * in_main_thread
    ours = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]  # not under nohup
    for stop in ours:
        signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    except Refused as reason:
        work.end(work.Status.FAILED, error=str(reason))
    finally:
        work.end(work.Status.CANCELLED)
        for stop in ours:
            signal.signal(stop, signal.SIG_DFL)
    work.refresh_from_db()
    if work.status != work.Status.DONE:
        raise Refused(work.error or f"{work} was cancelled.")


def run_to_end(work: BackgroundWork, **options: Any) -> None:
    """Run its jobs here, on all cores. The options are those of `run_group`."""
    with owning(work):
        run_group(work.group, label=str(work), **options)


def write_report(run: Run, out: Path) -> str:
    """Write a finished run's folder. Gives what to tell the user."""
    from analysis.evaluation.report import folder
    from studies.experiments.steps import predictions

    folder.write(out, run.result, predictions(run))
    return conclusions(run.result, out, f"Report of run {run.pk}")


def conclusions(result: Mapping[str, Any], out: Path, title: str = "Report") -> str:
    """A result's headline and findings, and where its report is."""
    findings = (finding["message"] for finding in result["findings"])
    return "\n".join([result["headline"], *findings, f"{title}: {out / 'report.html'}"])
