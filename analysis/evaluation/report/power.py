"""The report of a plan for a study's size."""

from pathlib import Path

from analysis.evaluation.power_question import Plan
from analysis.evaluation.report import files, page, plots
from analysis.evaluation.report.page import Figure, Sections, Verdict


def sections(plan: Plan) -> Sections:
    answers = [{"code": answer.asked, "message": answer.text} for answer in plan.answers]
    traces = [
        {"x": [n for n, _ in points], "y": [p for _, p in points], "name": name, "mode": "lines"}
        for name, points in plan.curves.items()
    ]
    wanted = {"y0": plan.question.power, "y1": plan.question.power, "x0": 0, "x1": 1}
    line = {"type": "line", "xref": "paper", "line": plots.GUIDE, **wanted}
    x, y = plots.axis("People"), plots.axis("Power", **plots.UNIT)
    figure = Figure("Power by size", plots.plot(traces, x, y, shapes=[line], showlegend=True))
    return {"The plan": [Verdict(plan.assumptions, answers), *[figure] * bool(traces)]}


def write(folder: Path, plan: Plan) -> None:
    report = page.document("Planning a study", sections(plan))
    texts = {"report.html": report, "result.json": plan.model_dump_json(indent=1)}
    files.write(folder, {name: text.encode() for name, text in texts.items()})
