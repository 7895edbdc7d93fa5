from analysis.evaluation.engine import evaluate
from analysis.evaluation.splits import cross_validation
from analysis.systems import SYSTEMS
from analysis.systems.acoustic import OnFeatures


def test_several_sets_stand_side_by_side(spoken):
    system = OnFeatures(("acoustic", "mfcc"))
    drivers = system.fit(spoken(system.needs)).drivers_
    assert len(drivers) == 304 + 2 * 39
    assert {"acoustic_shimmer_mean", "mfcc1_mean"} <= set(drivers)


def test_the_vote_reports_each_of_its_three_parts(spoken):
    system = SYSTEMS["landmark-acoustic"].system({})
    data = spoken(system.needs)
    result = evaluate(system, data, cross_validation(data, folds=3, repeats=1)).result
    assert list(result["parts"]) == ["landmark-ngrams", "landmark-durations", "acoustic"]
    assert result["metrics"]["auc"]["value"] > 0.9
