import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

from analysis.errors import Refused
from analysis.evaluation.power import plan
from analysis.evaluation.power_question import Question


def answers(**asked):
    return {(each.asked, each.measure): each for each in plan(Question.of(**asked)).answers}


@pytest.mark.parametrize(("effect", "features"), [(0.2, 1), (0.8, 1), (0.5, 40)])
def test_t_tests_agree_with_statsmodels(effect, features):
    found = answers(effect=effect, change=effect, prevalence=0.25, power=0.9, features=features)
    options = {"alpha": 0.05 / features, "power": 0.9}
    upper = TTestIndPower().solve_power(effect, ratio=3, **options)
    assert found["people", "difference"].people == math.ceil(upper) + math.ceil(3 * upper)
    assert found["people", "change"].people == math.ceil(
        TTestPower().solve_power(effect, **options)
    )


def test_a_correlation_needs_what_cohens_table_says():
    assert answers(correlation=0.3)["people", "correlation"].people == 85


def test_the_size_for_an_auc_gives_that_power_and_width_in_simulation():
    found, rng = answers(auc=0.7, width=0.2, prevalence=0.3), np.random.default_rng(0)

    def tested(people):
        upper, shift = round(0.3 * people), 2**0.5 * stats.norm.ppf(0.7)
        groups = rng.normal(shift, 1, (upper, 4000)), rng.normal(size=(people - upper, 4000))
        u, p = stats.mannwhitneyu(*groups)
        return u / upper / (people - upper), p

    assert np.mean(tested(found["people", "held_out_auc"].people)[1] < 0.05) == pytest.approx(
        0.8, abs=0.04
    )
    low, high = np.quantile(tested(found["width", "held_out_auc"].people)[0], [0.025, 0.975])
    assert high - low == pytest.approx(0.2, abs=0.02)
    assert (
        found["people", "cross_validated_auc"].people > 2 * found["people", "held_out_auc"].people
    )


def test_the_smallest_effect_of_a_size_needs_that_size():
    smallest = answers(people=100)
    fields = {"difference": "effect", "held_out_auc": "auc", "change": "change"}
    for measure, field in (fields | {"correlation": "correlation"}).items():
        effect = smallest["smallest", measure].effect + 1e-6
        assert answers(**{field: effect})["people", measure].people == 100


def test_extremes_get_an_answer():
    assert answers(effect=1e-9)["people", "difference"].people is None
    assert answers(effect=10, change=10, alpha=1e-6, features=1e5)["people", "change"].people < 30
    assert "too few to" in answers(people=6, prevalence=0.001)["smallest", "held_out_auc"].text


@pytest.mark.parametrize(
    "asked", [{"auc": 0.5}, {"effect": math.nan}, {"people": 20.5}, {"power": 80}]
)
def test_values_out_of_range_are_refused_by_name(asked):
    with pytest.raises(Refused, match=next(iter(asked))):
        Question.of(**asked)
