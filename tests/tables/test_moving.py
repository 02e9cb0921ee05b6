import numpy as np
import pyarrow as pa
import pytest

from fitgraph.tables import moving
from fitgraph.tables.columns import to_floats

TYPES = [pa.float64(), pa.float32(), pa.uint8(), pa.int64(), pa.date32(), pa.timestamp("us", "UTC")]


def sliced_chunks(type_):
    """Chunks that start within a byte of flags, of which some have gaps."""
    chance = np.random.default_rng(0)
    whole = pa.array(chance.integers(250, size=300), mask=chance.random(300) < 0.3)
    cells = (whole.cast(pa.int32()) if type_ == pa.date32() else whole).cast(type_)
    return pa.chunked_array([cells[3:40], cells[:0], cells.drop_null()[:9], cells[101:]])


@pytest.mark.parametrize("type_", [*TYPES, pa.string(), pa.bool_()], ids=str)
@pytest.mark.parametrize("count", [0, 500])
def test_rows_are_taken_as_arrow_takes_them(type_, count):
    cells = sliced_chunks(type_)
    places = np.random.default_rng(1).integers(len(cells), size=count)
    data = pa.table({"plain": cells, "coded": cells.dictionary_encode()})
    assert moving.taken(data, places).to_pydict() == data.take(places).to_pydict()


def test_a_code_above_127_in_one_byte_finds_its_own_value():
    coded = pa.DictionaryArray.from_arrays(pa.array([200, 1], pa.uint8()), np.arange(201.0))
    assert moving.for_each_value(lambda values: values, coded).to_pylist() == [200, 1]


def test_gaps_become_nan_whatever_the_chunks():
    cells = sliced_chunks(pa.float64())
    np.testing.assert_array_equal(to_floats(cells), cells.to_numpy())
