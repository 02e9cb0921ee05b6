from typing import Annotated, Literal, NamedTuple

import numpy as np
import pytest

from fitgraph.engine.lists import call
from fitgraph.sdk import InputError, Items, Matrix, Range, Record, Table, Vector, node
from fitgraph.sdk.decorator import declaration_of


class Parts(NamedTuple):
    head: Table
    size: int


@node("table.take_some", keywords=("head",))
def take_some(
    table: Table, share: Annotated[float, Range(0, 1)] = 0.5, end: Literal["top", "foot"] = "top"
) -> Parts:
    """Take some rows.

    Parameters
    ----------
    table
        The rows,
        all of them.

    Returns
    -------
    size
        How many.
    """
    return Parts(table, 1)


def spec_of(function):
    return declaration_of(function).spec


def test_the_signature_and_docstring_describe_the_node():
    spec = spec_of(take_some)
    assert (spec.title, spec.category, spec.function) == ("Take Some", "Table", take_some)
    assert [(p.name, str(p.type), p.required, p.default) for p in spec.inputs] == [
        ("table", "table", True, None),
        ("share", "number", False, 0.5),
        ("end", "text", False, "top"),
    ]
    assert [(p.name, str(p.type)) for p in spec.outputs] == [("head", "table"), ("size", "integer")]
    assert spec.help.inputs["table"] == "The rows, all of them."
    assert spec.help.outputs["size"] == "How many."


@pytest.mark.parametrize(
    ("port", "value", "words"),
    [
        ("share", 1.5, "at most 1, not 1.5"),
        ("share", float("nan"), "must be"),
        ("share", 10**400, "too large"),
        ("share", True, "needs a number, not true or false"),
        ("end", "tpo", 'Did you mean "top"'),
        ("table", "a.csv", 'needs a table, not the text "a.csv"'),
    ],
)
def test_an_unfit_value_is_refused_at_its_port(port, value, words):
    with pytest.raises(InputError, match=words) as refusal:
        spec_of(take_some).input_named[port].accept(value)
    assert refusal.value.port == port


def test_a_repeated_input_keeps_a_spare_port_and_passes_items_in_numeric_order():
    @node("toy.join")
    def join(*word: str, between: str = "-") -> str:
        return between.join(word)

    values = {"word10": "c", "word2": "b", "word1": "a"}
    spec = spec_of(join).instance(values, ())
    assert list(spec.input_named) == ["word1", "word2", "word10", "word11", "between"]
    assert call(spec, values) == ("a-b-c",)


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        (np.int64(2), int),
        (np.ones(3), Vector),
        (np.ones((2, 2)), Matrix),
        ([1, 2], Items),
        ({"a": 1}, Record),
    ],
)
def test_a_node_may_return_ordinary_objects(result, kind):
    assert type(call(spec_of(node("toy.give")(lambda: result)), {})[0]) is kind


def test_an_annotation_that_no_wire_carries_is_explained():
    @node("toy.bad")
    def bad(value: bytes) -> int:
        return 0

    with pytest.raises(TypeError, match=r"bytes.*Table"):
        spec_of(bad)
