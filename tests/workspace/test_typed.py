import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitgraph.document.codec import decode, encode
from fitgraph.document.graph import Graph, Node
from fitgraph.runtime.errors import FitgraphError
from fitgraph.workspace.typed import parse_typed, snapped, typed_text
from tests.support import registry

DEGREE = "features.build", "degree"
TERMS = "features.build", "terms"
FRACTION = "table.split", "fraction"
METHOD = "features.scale", "method"
CODE = "code.block", "code"
ANYTHING = "view.watch", "value"


def parse(text, where):
    return parse_typed(text, registry()[where[0]].input_named[where[1]])


@pytest.mark.parametrize(
    ("text", "where", "value"),
    [
        (" 2 ", DEGREE, 2),
        ("[1, 2]", DEGREE, [1, 2]),
        ("1, 2", DEGREE, [1, 2]),
        ("1,2", DEGREE, [1, 2]),
        ("1..4", DEGREE, [1, 2, 3, 4]),
        ("", DEGREE, None),
        (".5, 1e-1", FRACTION, [0.5, 0.1]),
        ("area, rooms", TERMS, "area, rooms"),
        ("2020", TERMS, "2020"),
        ('["area", "area, rooms"]', TERMS, ["area", "area, rooms"]),
        ("max, mean", METHOD, ["max", "mean"]),
        ('["a", "b"]', CODE, '["a", "b"]'),
        ("some words", ANYTHING, "some words"),
    ],
)
def test_typed_text_means_what_a_person_would(text, where, value):
    assert parse(text, where) == value
    assert parse(typed_text(value), where) == value


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("1,500", DEGREE),
        ("0,8", FRACTION),
        ("two", DEGREE),
        ("NaN", FRACTION),
        ("1e999", FRACTION),
        ("1..999999999", DEGREE),
        ("[" * 5000, DEGREE),
    ],
    ids=lambda text: str(text)[:12],
)
def test_what_is_ambiguous_or_no_number_is_refused(text, where):
    with pytest.raises(FitgraphError):
        parse(text, where)


@given(st.text('0123456789.,e-[]{}": tru', max_size=20), st.sampled_from([DEGREE, TERMS, ANYTHING]))
def test_whatever_is_accepted_can_be_saved_and_opened(text, where):
    try:
        value = parse(text, where)
    except FitgraphError:
        return
    graph = Graph({"a": Node(where[0], {where[1]: value})})
    assert decode(encode(graph)).nodes == graph.nodes


def test_a_slider_gives_round_values_within_its_ends():
    assert [snapped(f, 0, 1, 0.1) for f in (-1, 0.31, 0.69, 2)] == [0, 0.3, 0.7, 1]
    assert snapped(1, 0, 10, 4) == 8
