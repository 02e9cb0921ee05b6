"""Every installed node as a function, such as `fitgraph.nodes.read_csv("sales.csv")`.

Arguments are converted and lists are mapped as on a wire. `lacing=` says how lists pair.
"""

from fitgraph.api import calls as _calls


def __getattr__(name: str) -> _calls.NodeFunction:
    return _calls.node_function(name)


def __dir__() -> list[str]:
    return list(_calls.shared_registry().function_names)
