import pytest

from tests.support import entry


@pytest.mark.parametrize(
    ("lacing", "sums"),
    [
        ("shortest", [11, 22]),
        ("longest", [11, 22, 23]),
        ("cross", [11, 21, 12, 22, 13, 23]),
    ],
)
def test_lacing_pairs_unequal_lists(bench, lacing, sums):
    result = bench.run({"x": entry("toy.add", a=[1, 2, 3], b=[10, 20], lacing=lacing)})["x"]
    assert result.outputs["sum"] == sums


def test_unequal_lists_are_an_error_by_default(bench):
    result = bench.run({"x": entry("toy.add", a=[1, 2, 3], b=[10, 20])})["x"]
    assert '"a" has 3, "b" has 2' in result.message


def test_labels_travel_and_are_not_repeated_where_wires_rejoin(bench):
    results = bench.run(
        {
            "x": entry("toy.add", a=[1, 2]),
            "y": entry("toy.add", a="@x.sum", b=[5, 6]),
            "z": entry("toy.add", a="@x.sum", b="@y.sum"),
        }
    )
    assert results["z"].outputs["sum"] == [7, 10]
    assert results["z"].outputs["sum"].labels == ("a=1, b=5", "a=2, b=6")


def test_each_output_becomes_a_list(bench):
    outputs = bench.run({"x": entry("toy.divide", a=[7, 9], b=4)})["x"].outputs
    assert outputs == {"quotient": [1, 2], "remainder": [3, 1]}


def test_messages_name_their_item(bench):
    results = bench.run(
        {"x": entry("toy.divide", a=1, b=[1, 0]), "y": entry("toy.add", a=[1, 2e6])}
    )
    assert results["x"].message == "b=0: Cannot divide by zero."
    assert results["y"].warnings == ("a=2,000,000: That is large.",)


def test_an_empty_list_gives_empty_lists(bench):
    outputs = bench.run({"x": entry("toy.divide", a=[], b=1)})["x"].outputs
    assert outputs == {"quotient": [], "remainder": []}


def test_mapping_goes_one_level_deep(bench):
    assert "not a list" in bench.run({"x": entry("toy.add", a=[[1, 2], [3]])})["x"].message


def test_a_cross_of_too_many_runs_is_refused(bench):
    many = list(range(1000))
    assert (
        "limit" in bench.run({"x": entry("toy.add", a=many, b=many, lacing="cross")})["x"].message
    )


def test_a_list_of_files_is_labelled_by_their_names(bench):
    for name in "ab":
        (bench.folder / f"{name}.txt").write_text(name)
    texts = bench.run({"x": entry("toy.read", path=["a.txt", ".\\b.txt"])})["x"].outputs["text"]
    assert (texts, texts.labels) == (["a", "b"], ("a.txt", "b.txt"))
