import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fitgraph.numerics.cross_products import cross_products, in_strips


@pytest.mark.parametrize("multiply", [cross_products, in_strips])
@pytest.mark.parametrize("columns", [3, 9, 16, 17, 46, 70])
@pytest.mark.parametrize("rows", [5, 1024, 30_001])
def test_products_of_whole_numbers_are_exact(multiply, columns, rows):
    whole = np.random.default_rng(0).integers(-999, 1000, (columns + 1, rows + 3))
    part = slice(columns), slice(rows)

    assert_array_equal(multiply(whole.astype(float)[part]), whole[part] @ whole[part].T)


def test_an_overflow_stays_in_its_own_column():
    block = np.ones((12, 3000))
    block[4, 2000] = np.inf

    with np.errstate(invalid="ignore"):
        products = in_strips(block)

    assert_array_equal(np.delete(np.delete(products, 4, 0), 4, 1), 3000)
    assert not np.isfinite(products[4]).any()
