import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Refused
from analysis.evaluation import splits
from analysis.evaluation.folds import sides
from tests.cohorts import cohort


@given(st.integers(15, 80), st.integers(0, 1000))
def test_everyone_is_held_out_once_a_repeat_in_stratified_folds(people, seed):
    data = cohort(people=people, seed=seed)
    folds = splits.cross_validation(data, repeats=1)
    assert sorted(p for fold in folds for p in fold.test) == sorted(data.visits["participant"])
    label_of = data.visits.set_index("participant")["label"]
    assert np.ptp([label_of[list(fold.test)].sum() for fold in folds]) <= 1


def test_inner_folds_keep_a_participant_together_and_the_test_set_has_no_labels():
    data = cohort()
    train, test = sides(data, splits.cross_validation(data)[0])
    assert (train.table.groupby("participant")["inner"].nunique() == 1).all()
    assert np.isnan(test.labels).all()


def test_someone_on_both_sides_is_refused():
    data = cohort().having(split=["train", "train", "test"] * 60)
    with pytest.raises(Refused, match="both sides of the split: p000"):
        splits.given(data)


def test_too_few_participants_are_refused_with_the_counts():
    with pytest.raises(Refused, match="8 with class 0 and 4 with class 1"):
        splits.cross_validation(cohort(people=12))


def test_a_holdout_takes_its_share_of_each_label():
    data = cohort(people=120)
    rows = splits.balance(data, splits.holdout(data, 0.25))["rows"]
    assert [row[2:] for row in rows if row[1] == "Everyone"] == [[90, 60, 30], [30, 20, 10]]


def test_nobody_who_used_a_device_trains_when_it_is_left_out():
    data = cohort()
    data = data.having(device=["tablet", *data.table["device"][1:]])
    for fold in splits.leave_one_out(data, "device"):
        tested = data.of_people(fold.test).table["device"].mode()[0]
        assert tested not in set(data.of_people(fold.train).table["device"])
