"""The Code Block, whose ports follow its text."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

from fitgraph.runtime.copying import replace
from fitgraph.sdk import Formula, InputError, Multiline, NodeSpec, Output, Record, node
from fitgraph.sdk.port_types import ANY


def _with_ports(spec: NodeSpec, values: Mapping[str, object], wired: Collection[str]) -> NodeSpec:
    code = values.get("code") or ""
    spec = replace(spec, outputs=(Output("result", ANY),))
    if "code" in wired or not isinstance(code, str):
        return spec.failing("The code decides this node's ports, so it must be typed, as text.")
    if not code:
        return spec
    from fitgraph_nodes.code._program import read_program

    try:
        program = read_program(code)
    except InputError as error:
        return replace(spec, outputs=(), problem=str(error))

    def run(arguments: Mapping[str, Any]) -> tuple[object, ...]:
        return tuple(code_block(**arguments).values())

    inputs = (*spec.inputs, *program.inputs({*values, *wired}))
    outputs = tuple(Output(name, ANY) for name in program.outputs)
    return replace(spec, inputs=inputs, outputs=outputs, run=run)


@node(
    "code.block",
    title="Code Block",
    output="result",
    keywords=("formula", "expression", "script", "calculate", "math", "designscript"),
    specialise=_with_ports,
)
def code_block(code: Annotated[str, Multiline(), Formula(None)], **inputs: object) -> Record:
    """Calculate with formulas, one on each line.

    Each free name becomes an input, and each assigned name an output. A bare formula gives
    `result`. Try `cut = floor(rows * 0.8)`, `1..10` or
    `w = inv(transpose(X) @ X) @ transpose(X) @ y`.

    Parameters
    ----------
    code
        The formulas. They are interpreted by fitgraph, never run as Python.
    """
    from fitgraph_nodes.code._interpreter import run_program

    return Record(run_program(code, inputs))
