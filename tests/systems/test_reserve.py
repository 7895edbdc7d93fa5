"""A model that is trained to keep, and its card."""

from analysis.evaluation.baselines import FromCues
from analysis.evaluation.report import card, page
from analysis.evaluation.results import RunInfo
from analysis.systems import reserve
from tests.cohorts import cohort


def test_a_card_has_the_section_that_its_finding_points_to_and_names_nobody():
    data = cohort()
    left_out = {"participant": "p999", "visit": "", "recording": "a.wav", "reason": "a cough"}
    info = RunInfo(exclusions=[left_out])
    model = reserve.train(FromCues(("age",)), data, reserve.divide(data, {}), info)
    sections = card.sections(model.card)
    text = page.fragment(sections)
    assert "See “Who was left out”" in text and "p999" not in text
    assert sections["Who was left out"][0].rows == [("a cough", 1)]
