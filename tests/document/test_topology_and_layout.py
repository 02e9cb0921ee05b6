from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fitgraph.document.graph import Graph, Node, Port
from fitgraph.document.layout import with_positions
from fitgraph.document.topology import downstream, in_file_order, in_order, upstream
from fitgraph.runtime.copying import replace

SIZE = 9


@st.composite
def graphs(draw):
    pairs = draw(st.sets(st.sampled_from(list(combinations(range(SIZE), 2))), max_size=14))
    wires = {j: {f"in{i}": Port(str(i), "out") for i, k in pairs if k == j} for j in range(SIZE)}
    return Graph({str(j): Node("t", wires=wires[j]) for j in draw(st.permutations(range(SIZE)))})


@given(graphs())
def test_each_node_comes_after_all_that_feed_it(graph):
    for order in (in_order(graph), in_file_order(graph)):
        assert sorted(order) == sorted(graph.nodes)
        assert all(order.index(s.node) < order.index(t.node) for s, t in graph.wires())


@given(graphs())
def test_file_order_is_kept_where_the_wires_allow(graph):
    ordered = Graph(dict(sorted(graph.nodes.items())))
    assert in_file_order(ordered) == list(ordered.nodes)


@given(graphs(), st.integers(0, SIZE - 1))
def test_reach_agrees_with_powers_of_the_adjacency_matrix(graph, start):
    step = np.eye(SIZE)
    for source, target in graph.wires():
        step[int(source.node), int(target.node)] = 1
    paths = np.linalg.matrix_power(step, SIZE)
    assert downstream(graph, [str(start)]) == set(map(str, np.flatnonzero(paths[start])))
    assert upstream(graph, [str(start)]) == set(map(str, np.flatnonzero(paths[:, start])))


@given(graphs())
def test_wires_run_left_to_right_and_no_nodes_overlap(graph):
    def size_of(node_id):
        return 200 + 10 * int(node_id), 100 + 30 * int(node_id)

    layout = with_positions(graph, size_of).layout
    assert all(layout[s.node][0] + size_of(s.node)[0] < layout[t.node][0] for s, t in graph.wires())
    for a, b in combinations(layout, 2):
        assert any(
            layout[p][axis] + size_of(p)[axis] <= layout[q][axis]
            for p, q in ((a, b), (b, a))
            for axis in (0, 1)
        )


@given(graphs())
def test_placed_nodes_stay_and_the_others_go_below(graph):
    layout = with_positions(replace(graph, layout={"3": (50, 70)})).layout
    assert layout.pop("3") == (50, 70)
    assert all(y > 70 for _, y in layout.values())
