import pytest

from fitgraph.reading.sources import cutting
from tests.nodes.read.reading import read_both_ways


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as data.csv and read it, in memory and streamed."""

    def save_and_read(content, **settings):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_both_ways(path, **settings)

    return save_and_read


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few kilobytes take the route of a large one."""
    monkeypatch.setattr(cutting, "BLOCK_BYTES", 700)
    monkeypatch.setattr(cutting, "_BLOCK_BYTES_PER_COLUMN", 1)
    monkeypatch.setattr(cutting, "EDGE_BYTES", 150)
