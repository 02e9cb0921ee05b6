"""Models as versioned JSON. A file holds numbers and formulas, and never code."""

import json
import math
from collections.abc import Mapping
from typing import Annotated, Any, Final, Literal

import msgspec
import numpy as np

from fitgraph.expressions.functions import CONSTANTS
from fitgraph.expressions.parser import parse_formula
from fitgraph.expressions.syntax import Expression, free_names, unparse
from fitgraph.modelling.block import Block
from fitgraph.modelling.design import Design, Recipe, ScalingMethod
from fitgraph.modelling.inputs import InputRange
from fitgraph.modelling.linear_fit import LeastSquaresFit, LinearFit
from fitgraph.modelling.linear_state import Count, Entry, Power, Powers, Size, require_sound
from fitgraph.modelling.method import FitMethod, saved_method, settings_of
from fitgraph.modelling.model import Model, Remembered
from fitgraph.modelling.old_models import from_format_1
from fitgraph.modelling.replay import Made, RawColumn, Replay
from fitgraph.modelling.results import Fitted, Squares
from fitgraph.modelling.roles import Role
from fitgraph.modelling.terms import Factor, FactorKind, read_formula
from fitgraph.modelling.training import Extent
from fitgraph.numerics.splines import Spline
from fitgraph.reading.conventions import Convention
from fitgraph.runtime import limits
from fitgraph.runtime.errors import FitgraphError, InputError
from fitgraph.runtime.json_files import parse_versioned
from fitgraph.tables.columns import Kind
from fitgraph.tables.names import fold_name
from fitgraph.tables.steps import Step, StepKind
from fitgraph.tables.twins import Twins
from fitgraph.tables.units import Scale
from fitgraph.tables.vector import Labels

FORMAT: Final = 2
_MARKER = "fitgraph_model"
_STOCK: dict[type[Fitted], str] = {LinearFit: "linear", LeastSquaresFit: "least squares"}


class _Method(Entry, kw_only=True):
    id: str
    name: str
    version: Count
    settings: dict[str, Any] = msgspec.field(default_factory=dict)


class _Step(Entry, kw_only=True):
    name: str
    kind: StepKind
    formula: str
    learnt: str | None
    inputs: dict[str, Count | None]
    made_from: list[str]
    idle: bool = False


class _Raw(Entry, kw_only=True):
    kind: Kind
    read_as: Convention | None = None


class _Replay(Entry, kw_only=True):
    raw: dict[str, _Raw] = msgspec.field(default_factory=dict)
    steps: list[_Step] = msgspec.field(default_factory=list)
    outputs: dict[str, Count] = msgspec.field(default_factory=dict)
    twins: list[str] = msgspec.field(default_factory=list)


class _Role(Entry, kw_only=True):
    name: str
    formula: str | None
    fitted_as: str | None = None
    labels: Labels | None = None
    replay: _Replay = msgspec.field(default_factory=_Replay)


class _Recipe(Entry, kw_only=True):
    terms: Annotated[list[str], msgspec.Meta(min_length=1, max_length=limits.TERMS)]
    degree: Power
    intercept: bool
    scaling: ScalingMethod | None
    keeps_gaps: bool = False


class _Factor(Entry, kw_only=True):
    formula: str
    kind: FactorKind
    low: float | None
    high: float | None
    levels: dict[str, Count] = msgspec.field(default_factory=dict)
    """Each level, with its number of training rows."""
    unused: bool = False
    knots: tuple[float, ...] = ()


class _Term(Entry, kw_only=True):
    name: str
    powers: Powers


class _Result(Entry, kw_only=True):
    """A stock result predicts without its method. Any other is the method's "own"."""

    kind: Literal["linear", "least squares", "own"]
    state: Any


class _File(Entry, kw_only=True):
    fitgraph_model: Literal[2]
    method: _Method
    target: _Role
    roles: dict[str, _Role]
    recipe: _Recipe
    replay: _Replay
    columns: dict[str, Kind]
    factors: Annotated[list[_Factor], msgspec.Meta(min_length=1)]
    terms: Annotated[list[_Term], msgspec.Meta(min_length=1, max_length=limits.TERMS)]
    rows: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    target_range: tuple[float, float]
    residual_squares: Size
    total_squares: Size
    inputs: dict[str, InputRange]
    highest_leverage: Size | None
    result: _Result


def encode(model: Model) -> bytes:
    design, extent, method, recipe = model.design, model.extent, model.method, model.design.recipe
    if (state := model.fitted.state()) is None:
        raise InputError(
            f"A model of {method.name.lower()} cannot be saved without pickle, which can "
            "run code when opened. Share the graph and its data, with Pack, instead.",
            "model",
        )
    kind: Any = _STOCK.get(type(model.fitted), "own")
    file = _File(
        fitgraph_model=FORMAT,
        method=_Method(
            id=method.id,
            name=method.name,
            version=method.version,
            settings=dict(settings_of(method)),
        ),
        target=_saved_role(model.target),
        roles={name: _saved_role(role) for name, role in model.roles.items()},
        recipe=_Recipe(
            terms=list(map(unparse, recipe.terms)),
            degree=recipe.degree,
            intercept=recipe.intercept,
            scaling=recipe.scaling,
            keeps_gaps=recipe.keeps_gaps,
        ),
        replay=_saved_replay(design.replay),
        columns=dict(design.kinds),
        factors=[_saved_factor(design, extent, place) for place in range(len(design.factors))],
        terms=[
            _Term(name=n, powers=m) for n, m in zip(design.names, design.monomials, strict=True)
        ],
        rows=extent.rows,
        target_range=(float(extent.low[-1]), float(extent.high[-1])),
        residual_squares=model.squares.residual,
        total_squares=model.squares.total,
        inputs=dict(model.inputs),
        highest_leverage=max(model.highest_leverages()),
        result=_Result(kind=kind, state=state),
    )
    # msgspec writes null for a number that is not finite.
    sections = json.loads(msgspec.json.encode(file, enc_hook=_plain)).items()
    lines = [f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in sections]
    content = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
    remedy = "Use fewer terms, or share the graph and its data with Pack."
    limits.require_within(len(content), limits.GRAPH_BYTES, "bytes of model", remedy)
    return content


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise InputError(f"A model that holds a {type(value).__name__} cannot be saved.", "model")


def _saved_factor(design: Design, extent: Extent, place: int) -> _Factor:
    factor, counts = design.factors[place], map(int, extent.level_counts.get(place, ()))
    return _Factor(
        formula=unparse(factor.formula),
        kind=factor.kind,
        low=float(extent.low[place]),
        high=float(extent.high[place]),
        levels=dict(zip(factor.levels, counts, strict=True)),
        unused=place in design.unused,
        knots=factor.spline.knots if factor.spline else (),
    )


def _saved_role(role: Role) -> _Role:
    return _Role(
        name=role.name,
        formula=role.formula,
        fitted_as=unparse(role.scale.formula) if role.scale else None,
        labels=role.labels,
        replay=_saved_replay(role.replay),
    )


def _saved_replay(replay: Replay) -> _Replay:
    steps = [
        _Step(
            name=made.name,
            kind=made.step.kind,
            formula=unparse(made.step.formula),
            learnt=unparse(made.step.learnt) if made.step.learnt else None,
            inputs=dict(made.inputs),
            made_from=sorted(made.step.made_from),
            idle=made.step.idle,
        )
        for made in replay.made
    ]
    raw = {name: _Raw(kind=kind, read_as=read_as) for name, (kind, read_as) in replay.raw.items()}
    return _Replay(raw=raw, steps=steps, outputs=dict(replay.outputs), twins=list(replay.twins))


def is_model(content: bytes) -> bool:
    """Whether a file begins as a saved model does, even if it is damaged further on."""
    return f'"{_MARKER}"'.encode() in content[:100]


def decode(content: bytes, name: str) -> Model:
    try:
        document = parse_versioned(content, _MARKER, FORMAT, "model")
        document = from_format_1(document) if document[_MARKER] == 1 else document
        return _model(msgspec.convert(document, _File))
    except FitgraphError as error:
        raise InputError(f"{name} cannot be loaded. {error}", "path") from None
    # A method's own code may meet a damaged state in any of these ways.
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{name} is damaged: {error}. Save the model again.", "path") from None


def _model(file: _File) -> Model:
    design, factors = _design(file), file.factors
    saved = file.method
    method = saved_method(saved.id, saved.name, saved.version, saved.settings)
    extent = Extent(
        file.rows,
        np.array([*(math.inf if f.low is None else f.low for f in factors), file.target_range[0]]),
        np.array(
            [*(-math.inf if f.high is None else f.high for f in factors), file.target_range[1]]
        ),
        {
            place: np.array(list(factor.levels.values()), np.float64)
            for place, factor in enumerate(factors)
            if factor.kind == "category"
        },
    )
    fitted = _fitted(file.result, method, design)
    roles = {name: _role(role) for name, role in file.roles.items()}
    require_sound(all(name in roles and _is_whole(roles[name]) for name in fitted.needs), "roles")
    require_sound(all(map(_is_sound, file.inputs.values())), "inputs")
    _try_on_one_row(fitted, design)
    leverage = math.inf if file.highest_leverage is None else file.highest_leverage
    return Model(
        design=design,
        method=method,
        fitted=fitted,
        target=_role(file.target),
        roles=roles,
        extent=extent,
        squares=Squares(file.residual_squares, file.total_squares),
        remembered=Remembered(file.inputs, leverage),
    )


def _is_whole(role: Role) -> bool:
    """Whether it records each raw column that it takes."""
    if role.formula is None:
        return True
    replay = role.replay
    known = [*replay.outputs, *replay.raw]
    named = [n for n in free_names(read_formula(role.formula, known)) if n not in CONSTANTS]
    return {*map(fold_name, replay.raw_names(named))} <= {*map(fold_name, known)}


def _is_sound(known: InputRange) -> bool:
    if not known.levels:
        in_order = [*known.deciles] == sorted(known.deciles)
        return known.kind != "text" and bool(known.deciles) and in_order
    if known.kind == "number":
        # This raises for a level that is no number.
        np.array(list(known.levels), np.float64)
    return min(known.levels.values()) >= 0


def _design(file: _File) -> Design:
    recipe = file.recipe
    design = Design(
        recipe=Recipe(
            terms=tuple(map(parse_formula, recipe.terms)),
            degree=recipe.degree,
            intercept=recipe.intercept,
            scaling=recipe.scaling,
            keeps_gaps=recipe.keeps_gaps,
        ),
        factors=tuple(map(_factor, file.factors)),
        monomials=tuple(term.powers for term in file.terms),
        names=tuple(term.name for term in file.terms),
        kinds=file.columns,
        replay=_replay(file.replay),
        unused=frozenset(place for place, factor in enumerate(file.factors) if factor.unused),
    )
    monomials, variables = design.monomials, len(design.owners)
    require_sound(len(set(design.names)) == len(set(monomials)) == len(file.terms), "terms")
    require_sound(recipe.intercept == (monomials[0] == ()) == (() in monomials), "terms")
    require_sound(all(v < variables for monomial in monomials for v, _ in monomial), "terms")
    require_sound({*design.replay.raw_names(design.columns)} <= {*design.replay.raw}, "replay")
    return design


def _factor(saved: _Factor) -> Factor:
    spline = Spline(saved.knots) if saved.knots else None
    require_sound(spline is None or (spline.is_sound and saved.kind != "category"), "factors")
    return Factor(parse_formula(saved.formula), saved.kind, tuple(saved.levels), spline=spline)


def _fitted(result: _Result, method: FitMethod, design: Design) -> Fitted:
    if result.kind == "own":
        return method.restore(result.state, design)
    if result.kind == "linear":
        return LinearFit.from_state(result.state, design)
    log_weights = msgspec.convert(result.state["log_weights"], float)
    fit = LeastSquaresFit.from_state(result.state["linear"], design, log_weights=log_weights)
    root = fit.covariance.root if fit.covariance else np.zeros((1, 1))
    require_sound(root.shape[0] == root.shape[1] and bool(np.diag(root).all()), "covariance")
    return fit


@np.errstate(all="ignore")
def _try_on_one_row(fitted: Fitted, design: Design) -> None:
    """Arrays that do not fit together should fail here, where the file can be blamed."""
    factors = [np.zeros(1) for _ in design.factors]
    roles = {name: np.ones(1) for name in fitted.needs}
    fitted.predict(Block(design=design, n_rows=1, factors=factors, roles=roles))


def _role(saved: _Role) -> Role:
    scale = None if saved.fitted_as is None else Scale.of(parse_formula(saved.fitted_as))
    require_sound((scale is None) == (saved.fitted_as is None), "target")
    return Role(saved.name, saved.formula, _replay(saved.replay), scale, saved.labels)


def _replay(saved: _Replay) -> Replay:
    made = []
    for place, entry in enumerate(saved.steps):
        require_sound(all(at is None or at < place for at in entry.inputs.values()), "replay")
        require_sound(entry.kind != "previous" or len(entry.inputs) == 1, "replay")
        formula, made_from = parse_formula(entry.formula), frozenset(entry.made_from)
        step = Step(entry.kind, formula, _parsed(entry.learnt), made_from, entry.idle)
        made.append(Made(entry.name, step, entry.inputs))
    require_sound(all(place < len(made) for place in saved.outputs.values()), "replay")
    raw: Mapping[str, RawColumn] = {n: RawColumn(c.kind, c.read_as) for n, c in saved.raw.items()}
    return Replay(raw, tuple(made), saved.outputs, Twins(saved.twins))


def _parsed(text: str | None) -> Expression | None:
    return None if text is None else parse_formula(text)
