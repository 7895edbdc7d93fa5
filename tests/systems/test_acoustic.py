from analysis.evaluation.engine import evaluate
from analysis.evaluation.folds import run_fold
from analysis.evaluation.splits import cross_validation
from analysis.systems import SYSTEMS
from analysis.systems.acoustic import OnFeatures


def test_several_sets_stand_side_by_side(spoken):
    system = OnFeatures(("acoustic", "mfcc"))
    data = spoken(system.needs)
    drivers = run_fold(system, data, cross_validation(data, folds=3)[0]).drivers
    assert {name[:4] for name in drivers} == {"acou", "mfcc"}


def test_the_vote_reports_each_of_its_three_parts(spoken):
    system = SYSTEMS["landmark-acoustic"].system({})
    data = spoken(system.needs)
    result = evaluate(system, data, cross_validation(data, folds=3, repeats=1)).result
    assert list(result["parts"]) == ["landmark-ngrams", "landmark-durations", "acoustic"]
    assert result["metrics"]["auc"]["value"] > 0.9
