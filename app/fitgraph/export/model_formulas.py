"""A model as a spreadsheet formula or an SQL expression.

Like Predict, both give no value for a row with a missing cell or a level the model never saw.
"""

from collections.abc import Sequence
from itertools import islice

from fitgraph.export.dialects import Dialect
from fitgraph.export.spreadsheet import Spreadsheet, finished
from fitgraph.export.sql import DATABASES, Sql
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Expression,
    Name,
    Number,
    children,
    free_names,
    map_children,
    walk,
)
from fitgraph.modelling.equations import ANY_OF, is_level, relations_hold, role_name
from fitgraph.modelling.roles import EXPOSURE
from fitgraph.modelling.terms import read_formula
from fitgraph.runtime.errors import InputError, listing
from fitgraph.sdk import LinearFit, Model
from fitgraph.tables.names import Names

_MOST_PARTS = 1_000_000
_TOO_LONG = "The steps are too long to write out. Use Save Model and fitgraph predict."


def sql_expression(model: Model, database: str = "postgresql") -> str:
    """SQL over the raw columns, for one of `sql.DATABASES`."""
    dialect = Sql(_kinds(model), database)
    if DATABASES[database].ignores_case:
        _refuse_twins(model, dialect.title)
    return _formula(model, dialect)


def _refuse_twins(model: Model, database: str) -> None:
    # A column that a step makes is not in the database.
    made = {each.name for each in model.design.replay.made} - {*model.columns}
    for name in model.columns:
        if len(alike := [twin for twin in model.twins.like(name) if twin not in made]) > 1:
            raise InputError(
                f"{database} cannot tell {listing(alike)} apart. Give each a new name before "
                "it is used, with Rename Columns, and likewise in the database."
            )


def spreadsheet_formula(
    model: Model, header: Sequence[str] | None = None, row: int = 2, decimal: str = "."
) -> str:
    """A formula for one row of a sheet, laid out as `spreadsheet_legend` says."""
    cells = {name: f"{letters}{row}" for name, letters in _letters(model, header).items()}
    return finished(_formula(model, Spreadsheet(_kinds(model), cells)), decimal)


def spreadsheet_legend(model: Model, header: Sequence[str] | None = None) -> str:
    """Which column holds what: as in `header`, or else the training table, or else in order."""
    return ", ".join(f"{letters}: {name}" for name, letters in _letters(model, header).items())


def _letters(model: Model, header: Sequence[str] | None) -> dict[str, str]:
    from xlsxwriter.utility import xl_col_to_name

    used = model.columns
    trained = model.training.features.table.names if model.training else []
    # A step's input may have been dropped before the fit.
    key = model.twins.key
    known = {*map(key, trained)}
    names = Names(header or [*trained, *(name for name in used if key(name) not in known)])
    model.twins.refuse_stand_ins(names, used)
    return {name: xl_col_to_name(names.index(names.find(name))) for name in used}


def _formula(model: Model, dialect: Dialect) -> str:
    design, scale = model.design, model.target.scale
    formula = model.fitted.formula(design, model.extent)
    if formula is None:
        raise InputError(
            f"{model.method.name} has no formula. Use Predict, and write its result to a file."
        )
    known: list[Expression] = []
    for place, factor in enumerate(design.factors):
        codes = model.fitted.code_factors.get(place, ())
        tests: list[Expression] = [Binary("==", factor.formula, Number(code)) for code in codes]
        if factor.kind == "category" and place not in design.unused:
            counts = zip(factor.levels, model.extent.level_counts[place], strict=True)
            tests = [is_level(factor, level) for level, count in counts if count]
        if tests:
            gap = [Call("is_missing", (factor.formula,))] if design.recipe.keeps_gaps else []
            known.append(Call(ANY_OF, (*tests, *gap)))
    if isinstance(model.fitted, LinearFit) and model.fitted.relations:
        known += relations_hold(model.fitted.relations, design)
    if EXPOSURE in model.fitted.needs:
        known.append(Binary(">=", role_name(EXPOSURE), Number(0.0)))
    try:
        formula = _over_raw_columns(model, scale.undone(formula) if scale else formula)
        conditions = [dialect.condition(_over_raw_columns(model, test)) for test in known]
        return dialect.guarded(dialect.whole(formula), conditions, _needed_cells(model, formula))
    except RecursionError:
        raise InputError(_TOO_LONG) from None


def _over_raw_columns(model: Model, formula: Expression) -> Expression:
    """With each step written out in place of the column that it makes."""
    for name in model.fitted.needs:
        role = model.roles[name]
        if role.formula is None:
            raise InputError(f"The {name} was made outside the table. Make it with Add Column.")
        own = role.replay.inlined(
            read_formula(role.formula, [*role.replay.outputs, *role.replay.raw])
        )
        formula = _replaced(formula, role_name(name), own)
    formula = model.design.replay.inlined(formula)
    # A step that uses the one before it twice doubles the length.
    if sum(1 for _ in islice(walk(formula), _MOST_PARTS)) == _MOST_PARTS:
        raise InputError(_TOO_LONG)
    return formula


def _replaced(formula: Expression, old: Expression, new: Expression) -> Expression:
    return new if formula == old else map_children(formula, lambda part: _replaced(part, old, new))


def _needed_cells(model: Model, formula: Expression) -> list[str]:
    """The columns without which there is no prediction, as nothing fills them."""

    def unguarded(part: Expression) -> set[str]:
        match part:
            case Name(name):
                return {name}
            case Call("is_missing", _):
                return set()
            case Call("fill_missing", (_, filler)):
                return unguarded(filler)
            case Call("if", (Call("is_missing", _), _, _)):
                return set()
        return set().union(*map(unguarded, children(part)))

    optional = {*free_names(formula)} - unguarded(formula)
    gaps = model.design.recipe.keeps_gaps
    return [] if gaps else [name for name in model.columns if name not in optional]


def _kinds(model: Model) -> dict[str, str]:
    replays = [model.design.replay, *(role.replay for role in model.roles.values())]
    return {name: column.kind for replay in replays for name, column in replay.raw.items()}
