"""The studentized range, against SciPy's and against Student's t."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from fitgraph.numerics.ranges import StudentizedRange


@pytest.mark.parametrize("count", [3, 14, 500])
@pytest.mark.parametrize("df", [1, 2.5, 30, 5000, np.inf])
def test_chances_and_quantiles_agree_with_scipy(count, df):
    own, ranges = StudentizedRange(count, df), np.array([0.3, 3.5, 6.5])

    expected = stats.studentized_range.sf(ranges, count, df)
    assert_allclose(own.beyond(ranges), expected, rtol=1e-7, atol=1e-11)
    assert stats.studentized_range.sf(own.quantile(0.95), count, df) == pytest.approx(0.05, 1e-8)


@pytest.mark.parametrize("df", [1, 4, 200, 1e7])
def test_the_range_of_two_is_students_t_far_into_its_tail(df):
    chances = np.geomspace(1e-10, 1, 50)
    ranges = stats.t.isf(chances / 2, df) * np.sqrt(2)

    assert_allclose(StudentizedRange(2, df).beyond(ranges), chances, rtol=1e-9)


@pytest.mark.parametrize("df", [2, 40, np.inf])
def test_many_ranges_at_once_are_as_exact_as_a_few(df):
    own, ranges = StudentizedRange(200, df), np.linspace(0, 11, 5000)

    assert_allclose(own.beyond(ranges)[::50], own.beyond(ranges[::50]), rtol=1e-8)
