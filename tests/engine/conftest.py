import pytest

from tests.toy_nodes import Bench


@pytest.fixture
def bench(tmp_path):
    folder = tmp_path / "graph"
    folder.mkdir()
    return Bench(folder)
