"""A list of terms, edited a column at a time. What it does not touch stays as it was typed."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fitgraph.expressions.lists import split_outside_brackets
from fitgraph.expressions.syntax import Call, Expression, Name, free_names, quote_name
from fitgraph.modelling.terms import read_formula
from fitgraph.runtime.errors import InputError
from fitgraph.tables.names import fold_name
from fitgraph.workspace.column_facts import ColumnFacts

Form = Literal["category", "log", "curve"]

_FORMS: dict[str, Form] = {"category": "category", "log": "log", "log1p": "log", "smooth": "curve"}
_FEWEST_FOR_CURVE = 5


def split_list(text: str) -> list[str]:
    """The items between commas. Those within brackets or quotes do not count."""
    return [item.strip() for item in split_outside_brackets(text) if item.strip()]


def suits(form: Form, column: ColumnFacts) -> bool:
    if form == "category":
        return column.kind == "number" and column.few_levels
    if form == "log":
        return column.least >= 0
    return column.kind in ("number", "date") and column.distinct >= _FEWEST_FOR_CURVE


class Term(NamedTuple):
    """`form` is set for a column by itself ("plain") or inside one of the picker's functions."""

    text: str
    columns: tuple[str, ...]
    form: Form | Literal["plain"] | None


class Terms:
    """With `formulas` off, it is a list of names, in which only a comma needs backticks."""

    def __init__(self, text: str, columns: Sequence[str], *, formulas: bool = True) -> None:
        self._formulas = formulas
        self._names = {fold_name(name): name for name in columns} | {n: n for n in columns}
        self.terms = [self.read(item) for item in split_list(text)]

    @property
    def text(self) -> str:
        return ", ".join(term.text for term in self.terms)

    def read(self, text: str) -> Term:
        if name := self._column(text) or self._column(text.removeprefix("`").removesuffix("`")):
            return Term(text, (name,), "plain")
        try:
            formula = read_formula(text, ())
        except InputError:
            return Term(text, (), None)
        named = map(self._column, free_names(formula))
        return Term(text, tuple(filter(None, named)), _form_of(formula))

    def by_column(self) -> dict[str, list[Term]]:
        """The terms that use each column."""
        found: dict[str, list[Term]] = {}
        for term in self.terms:
            for name in dict.fromkeys(term.columns):
                found.setdefault(name, []).append(term)
        return found

    def add(self, names: Iterable[str]) -> None:
        used = self.by_column()
        self.terms += [self._plain(name) for name in names if name not in used]

    def remove(self, names: Iterable[str]) -> None:
        """Take out every term that uses these columns."""
        gone = set(names)
        self.terms = [term for term in self.terms if gone.isdisjoint(term.columns)]

    def form_of(self, name: str) -> str | None:
        return next((term.form for term in self.terms if _is_main(term, name)), None)

    def set_form(self, column: ColumnFacts, form: Form | None) -> None:
        """Use a column as a category, a log or a curve, or with None as it is."""
        new = self._plain(column.name)
        if form is not None:
            # The log of 0 has no value, and its rows would be lost.
            log = "log" if column.least > 0 else "log1p"
            function = {"category": "category", "log": log, "curve": "smooth"}[form]
            new = Term(f"{function}({new.text})", new.columns, form)
        mains = [place for place, term in enumerate(self.terms) if _is_main(term, column.name)]
        self.terms = [term for place, term in enumerate(self.terms) if place not in mains]
        self.terms.insert(mains[0] if mains else len(self.terms), new)

    def interaction_of(self, names: Sequence[str]) -> Term | None:
        wanted = set(names)
        return next((t for t in self.terms if "*" in t.text and set(t.columns) == wanted), None)

    def toggle_interaction(self, names: Sequence[str]) -> None:
        """Add the product of some columns, along with the columns themselves, or take it out."""
        if present := self.interaction_of(names):
            self.terms.remove(present)
            return
        self.add(names)
        factors = []
        for name in names:
            mains = (t for t in self.terms if _is_main(t, name) and t.form in ("category", "log"))
            factors.append(next(mains, self._plain(name)).text)
        self.terms.append(Term("*".join(factors), tuple(names), None))

    def _plain(self, name: str) -> Term:
        quoted = self._formulas or len(split_list(f"{name}, x")) != 2 or "," in name
        return Term(quote_name(name) if quoted else name, (name,), "plain")

    def _column(self, name: str) -> str | None:
        return self._names.get(name) or self._names.get(fold_name(name))


def _form_of(formula: Expression) -> Form | Literal["plain"] | None:
    match formula:
        case Name():
            return "plain"
        case Call(function, (Name(), *_)):
            return _FORMS.get(function)
    return None


def _is_main(term: Term, name: str) -> bool:
    return term.form is not None and term.columns == (name,)
