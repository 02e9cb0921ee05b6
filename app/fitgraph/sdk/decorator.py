"""Make a node from an annotated function."""

import inspect
import types
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

import numpy as np
from msgspec import Struct

from fitgraph.runtime.copying import replace
from fitgraph.sdk.hints import ByName, Whole
from fitgraph.sdk.port_types import ANY, KINDS, WHOLE, PortType, kind_of_class
from fitgraph.sdk.spec import Input, NodeSpec, Output, Specialise
from fitgraph.tables.items import Items
from fitgraph.tables.matrix import Matrix
from fitgraph.tables.record import Record
from fitgraph.tables.vector import Vector

Function = TypeVar("Function", bound=Callable[..., Any])

_ATTRIBUTE = "fitgraph_node"


class Declaration(Struct, frozen=True, dict=True):
    """What `@node` attaches. The signature is read on first use, to keep start-up short."""

    function: Callable[..., Any]
    type: str
    title: str
    category: str
    output: str | None
    keywords: tuple[str, ...]
    version: int
    specialise: Specialise | None
    subtitle: str

    @cached_property
    def spec(self) -> NodeSpec:
        function = self.function
        annotations = typing.get_type_hints(function, include_extras=True)
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        inputs = tuple(_input(p, annotations.get(p.name, object)) for p in parameters)
        returned = annotations.get("return", object)
        several = hasattr(returned, "_fields")
        if several:
            fields = typing.get_type_hints(returned, include_extras=True).items()
            outputs = tuple(
                Output(name, port_type(annotation), by_name=ByName() in get_args(annotation))
                for name, annotation in fields
            )
        else:
            type_ = port_type(returned)
            name = self.output or (type_.kind if type_.kind != "any" else "value")
            outputs = (Output(name, type_),)
        repeated = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), None)
        fixed = {port.name for port in inputs} - {repeated}

        def run(arguments: Mapping[str, Any]) -> tuple[object, ...]:
            if repeated is None:
                result = function(**arguments)
            else:
                rest = [v for name, v in arguments.items() if name not in fixed and v is not None]
                result = function(*rest, **{name: arguments[name] for name in fixed})
            return tuple(map(_as_value, result)) if several else (_as_value(result),)

        if repeated is not None:
            inputs = (replace(inputs[0], name=f"{repeated}1"), *inputs[1:])
        return NodeSpec(
            self.type,
            self.title,
            self.category,
            inputs,
            outputs,
            run,
            inspect.getdoc(function) or "",
            self.keywords,
            self.version,
            function,
            self.specialise if repeated is None else _with_spare_port,
            ports_follow_values=self.specialise is not None,
            subtitle=self.subtitle,
        )


def node(
    type: str,
    *,
    title: str | None = None,
    subtitle: str = "",
    category: str | None = None,
    output: str | None = None,
    keywords: Sequence[str] = (),
    version: int = 1,
    specialise: Specialise | None = None,
) -> Callable[[Function], Function]:
    """Describe a function as a node, and return it unchanged.

    Parameters become inputs. A first parameter `*item` becomes `item1`, `item2` and so on, with
    one port to spare. The fields of a returned NamedTuple become outputs; any other result is
    one output, named by `output` or else after its type. The category is the first word of
    `type` unless given. A `subtitle` says in a few plain words what a technical title means, and
    search treats it as a second title. For `specialise` and `version`, see NodeSpec.
    """

    def attach(function: Function) -> Function:
        declaration = Declaration(
            function,
            type,
            title or function.__name__.replace("_", " ").title(),
            category or type.partition(".")[0].title(),
            output,
            tuple(keywords),
            version,
            specialise,
            subtitle,
        )
        setattr(function, _ATTRIBUTE, declaration)
        return function

    return attach


def declaration_of(function: object) -> Declaration | None:
    """What `@node` attached to a function, if anything."""
    declaration = getattr(function, _ATTRIBUTE, None) if inspect.isfunction(function) else None
    return declaration if isinstance(declaration, Declaration) else None


def port_type(annotation: Any) -> PortType:
    """The port type that an annotation stands for."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return WHOLE if Whole() in arguments else port_type(arguments[0])
    if origin is Literal:
        return PortType(("text",))
    if origin in (typing.Union, types.UnionType):
        options = [port_type(option) for option in arguments if option is not types.NoneType]
        kinds = tuple(kind for option in options for kind in option.kinds)
        return options[0] if len(options) == 1 else PortType(kinds)
    if (origin or annotation) in (Items, Sequence):
        return PortType(("list",), port_type(arguments[0]) if arguments else ANY)
    if annotation is Any:
        return ANY
    if isinstance(annotation, type):
        kind = kind_of_class(annotation)
        if kind != "any" or annotation is object:
            return PortType((kind,))
    known = ", ".join(cls.__name__ for cls in KINDS)
    raise TypeError(f"A port cannot have the type {annotation}. Use a Value, or one of {known}.")


def _as_value(result: object) -> object:
    """Let a node return NumPy's numbers and arrays, lists and dicts."""
    if isinstance(result, np.generic):
        return result.item()
    if isinstance(result, np.ndarray):
        return Matrix(result) if result.ndim == 2 else Vector.of(result.ravel())
    if type(result) in (list, tuple):
        return Items(map(_as_value, cast(Sequence[object], result)))
    if type(result) is dict:
        return Record({str(name): _as_value(item) for name, item in result.items()})
    return result


def _input(parameter: inspect.Parameter, annotation: Any) -> Input:
    annotated = get_origin(annotation) is Annotated
    bare, *hints = get_args(annotation) if annotated else (annotation,)
    required = parameter.default is parameter.empty
    return Input(
        parameter.name,
        port_type(annotation),
        required,
        None if required else parameter.default,
        get_args(bare) if get_origin(bare) is Literal else (),
        tuple(hints),
    )


def _with_spare_port(
    spec: NodeSpec, values: Mapping[str, object], wired: Collection[str]
) -> NodeSpec:
    stem = spec.inputs[0].name.removesuffix("1")
    suffixes = [name.removeprefix(stem) for name in (*values, *wired) if name.startswith(stem)]
    used = {int(suffix) for suffix in suffixes if suffix.isdecimal() and len(suffix) < 6}
    return _with_ports(spec, stem, frozenset(used))


@lru_cache(maxsize=256)
def _with_ports(spec: NodeSpec, stem: str, used: frozenset[int]) -> NodeSpec:
    first, *others = spec.inputs
    numbers = sorted({1, *used, max(used, default=0) + 1})
    ports = [replace(first, name=f"{stem}{n}", required=not used) for n in numbers]
    return replace(spec, inputs=(*ports, *others))
