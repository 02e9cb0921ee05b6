import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitgraph.expressions import grammar
from fitgraph.expressions.parser import parse_formula, parse_program, parse_terms
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Name,
    Number,
    Text,
    Unary,
    free_names,
    quote_name,
    unparse,
)
from fitgraph.runtime.errors import InputError

OPERATORS = ["+", "-", "*", "/", "%", "^", "@", "<", "==", "and", "or"]
TREES = st.recursive(
    st.builds(Number, st.floats(0, 1e300))
    | st.builds(Name, st.text(max_size=4))
    | st.builds(Text, st.text(max_size=4)),
    lambda inner: (
        st.builds(Binary, st.sampled_from(OPERATORS), inner, inner)
        | st.builds(Unary, st.sampled_from(["-", "not"]), inner)
        | st.builds(Call, st.just("f"), st.tuples(inner, inner))
    ),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("-x^2", "-(x^2)"),
        ("2^3^2", "2^(3^2)"),
        ("2**-x*3", "(2^(-x))*3"),
        ("a-b-c", "(a-b)-c"),
        ("not a < b and c or d", "((not (a<b)) and c) or d"),
        ("1..n-1", "1..(n-1)"),
        ("1. + .5", "1.0 + 0.5"),
        ("a not in [1]", "not (a in [1])"),
    ],
)
def test_operators_bind_as_in_mathematics(text, bracketed):
    assert parse_formula(text) == parse_formula(bracketed)


def test_trees_are_equal_wherever_they_stand_but_not_whatever_they_are():
    near, far = parse_formula("f(x)+1"), parse_formula("  f( x )  +  1")
    assert near.at != far.at
    assert near == far and not near != far and len({near, far}) == 1  # noqa: SIM202
    assert Name("x") != Text("x")


@given(TREES)
def test_canonical_text_parses_to_the_same_tree(tree):
    assert parse_formula(unparse(tree)) == tree


@given(st.text())
def test_any_column_name_can_be_quoted(name):
    assert parse_formula(quote_name(name)) == Name(name)


def test_terms_are_named_compactly():
    terms = parse_terms("area * rooms, `Temperature(°C)` ^ 2.0,\n max(größe, कीमत),")

    assert [unparse(term, quote=False) for term in terms] == [
        "area*rooms",
        "Temperature(°C)^2",
        "max(größe, कीमत)",
    ]
    assert free_names(terms[2]) == ["größe", "कीमत"]


def test_a_line_break_ends_a_statement_except_inside_brackets():
    program = parse_program("# a remark\na = [1,\n 2]; b = a\n\na")

    assert [statement.name for statement in program] == ["a", "b", None]


def test_a_sum_of_thousands_of_terms_stays_shallow():
    tree = parse_formula(" - ".join(f"x{i}" for i in range(5000)))

    assert pickle.loads(pickle.dumps(tree)) == tree == parse_formula(unparse(tree))
    assert len(free_names(tree)) == 5000


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = 1", "Write == to compare"),
        ("floor area", "backticks"),
        ("1 < x < 5", "1 < x and x < 5"),
        ("7 // 2", r"floor\(a / b\)"),
        ("sqrt(x", "ends too soon"),
        ("x + * 2", "column 5: x . ▸. 2"),
        ('"open', "quote that closes"),
        ("1e999", "too large"),
        ("-" * 20_000 + "x", "nested more than 100"),
        ("x" + "^x" * 20_000, "nested more than 100"),
        ("x+" * 60_000 + "x", "limit is 100,000"),
    ],
    ids=lambda value: value[:12],
)
def test_a_mistake_is_explained(text, said):
    with pytest.raises(InputError, match=said):
        parse_formula(text)


def test_bare_columns_are_read_without_loading_the_grammar():
    script = (
        "import sys; from fitgraph.expressions.parser import parse_terms;"
        "assert len(parse_terms('area, rooms')) == 2 and 'lark' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_formulas_parse_alike_whatever_has_become_of_the_cached_grammar(tmp_path, monkeypatch):
    def parsed(file):
        monkeypatch.setattr(grammar, "cache_file", lambda name: file)
        grammar._parser.cache_clear()
        return [(line.name, unparse(line.expression)) for line in grammar.parse(text, "program")]

    text, expected = "a = (1 +\n 2)\nb", [("a", "1+2"), (None, "b")]
    file = tmp_path / "tables"
    assert parsed(file) == expected
    assert parsed(file) == expected
    file.write_bytes(file.read_bytes()[:500])
    assert parsed(file) == expected
    assert parsed(file / "inside a file") == expected
    assert parsed(None) == expected
