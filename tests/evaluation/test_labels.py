import numpy as np
import pandas as pd
import pytest

from analysis.errors import Refused
from analysis.evaluation.cohorts import select
from analysis.evaluation.labels import labelled

NONE = np.nan
TABLE = pd.DataFrame({
    "participant": list("abcdef"),
    "score:phq9": [0, 9, 10, 16, 27, NONE],
    "score:diagnosis": [0, 0, 0, 1, NONE, 1],
    "age": [20, 30, 40, 50, NONE, 60],
    "site": ["x, y", "x", "y", "y", "z", "z"],
})  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("PHQ9 >= 10", [0, 0, 1, 1, 1, NONE]),
        ("phq9 ≥ 10", [0, 0, 1, 1, 1, NONE]),
        ("phq9<=5,phq9>=16", [0, NONE, NONE, 1, 1, NONE]),
        ("phq9<=5,phq9>=16,diagnosis", [0, NONE, NONE, 1, NONE, NONE]),
        ("phq9:5,10,15,20", [0, 1, 2, 3, 4, NONE]),
        ("phq9", [0, 9, 10, 16, 27, NONE]),
    ],
)
def test_label_rules(rule, expected):
    np.testing.assert_array_equal(labelled(TABLE, rule).values, expected)


@pytest.mark.parametrize(
    ("where", "people"),
    [
        (["age>=30", "age<=40"], "bc"),
        (["age>30", "age≤50"], "cd"),
        (["age<30"], "a"),
        (["site=y, z"], "cde"),
        (["site!=y"], "abe"),
        (["site=x\\, y"], "a"),
    ],
)
def test_cohorts(where, people):
    assert "".join(select(TABLE, where=where).data.table["participant"]) == people


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"label": "hamd>=18"}, "has a HAM-D score .* present: phq9, diagnosis"),
        ({"label": "phq9<=12,phq9>=8"}, "overlap"),
        ({"label": "phq9>10"}, "not a label rule"),
        ({"where": ["colour=red"]}, "cannot be chosen by “colour”"),
        ({"where": ["site!=Z"]}, "No recording has the site “Z”. There are: x, x, y, y, z"),
        ({"where": ["site=y,w"]}, "No recording has the site “w”"),
        ({"where": ["age>=99"]}, "None of the 6 recordings can be used, and 0 are in the cohort"),
    ],
)
def test_what_cannot_be_done_is_refused(asked, message):
    with pytest.raises(Refused, match=message):
        select(TABLE, **asked)


def test_a_settled_condition_may_name_a_value_that_has_gone_but_a_new_one_may_not():
    assert "".join(select(TABLE, settled=["site=y,w"]).data.table["participant"]) == "cd"
    with pytest.raises(Refused, match="No recording has the site “Z”"):
        select(TABLE, settled=["site=y,w"], where=["site!=Z"])
