"""What a fit method finds, and what can be asked of it.

Every result is a `Fitted`, which predicts. One that is also `Parametric` has coefficients and, with
a `Covariance`, standard errors, limits and leverage. Nodes ask for these, and never for a method.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from fitgraph.expressions.functions import FUNCTIONS
from fitgraph.expressions.syntax import Expression
from fitgraph.modelling.block import Block, Cases
from fitgraph.modelling.design import Design
from fitgraph.modelling.finding import Finding
from fitgraph.modelling.training import Extent
from fitgraph.numerics.arrays import Floats
from fitgraph.tables.columns import Mask
from fitgraph.tables.table import Table


class Squares(NamedTuple):
    """Weighted sums of squares, on the scale that was fitted. R² is 1 - residual / total."""

    residual: float
    total: float


class Limits(NamedTuple):
    """Confidence limits hold the mean of all such rows, and prediction limits one new row."""

    predicted: Floats
    confidence_low: Floats
    confidence_high: Floats
    prediction_low: Floats
    prediction_high: Floats


class Fitted(ABC):
    """Override `predict`, set `n_parameters`, and override the rest where they apply.

    A result must be small, and picklable, since predictions may run on a cluster.
    """

    n_parameters: float
    """The effective number, by which the simpler of two models is known."""
    squares: Squares | None = None
    """If the method knows them, `fit` need not pass over the rows again."""
    needs: Collection[str] = ()
    """The roles, such as an exposure, that `predict` finds in `block.roles`."""
    unused_factors: Collection[int] = ()
    """Places in `design.factors`. New rows need no columns for them, and they arrive as NaN."""
    code_factors: Mapping[int, Collection[float]] = MappingProxyType({})
    """Factors of numbers that it takes as categories, each with the values that it knows."""

    @abstractmethod
    def predict(self, block: Block) -> Floats:
        """A new array of the target for each row, on the scale of `Cases.target`."""

    def undetermined(self, block: Block) -> Mask | None:
        """The rows whose prediction the training rows did not settle, if there can be any."""
        return None

    @property
    def has_limits(self) -> bool:
        return False

    def limits_need_weights(self) -> bool:
        """Whether, after a weighted fit, a new row's spread depends on its weight."""
        return True

    def limits(self, block: Block, level: float) -> Limits:
        """Called only if `has_limits`. A weight of NaN gives prediction limits of NaN."""
        raise NotImplementedError

    def standardized(self, cases: Cases) -> Floats | None:
        """Each residual in standard deviations, if the scatter is uneven in the target."""
        return None

    def term_table(self) -> Table | None:
        """What Model Summary should show, for a result without coefficients."""
        return None

    def statistics(self, design: Design, extent: Extent, squares: Squares) -> Mapping[str, object]:
        """What Model Summary should add to the rows and R²."""
        return {}

    def headline(self) -> str:
        """How well it fits, in a few words, if R² is not the measure."""
        return ""

    def findings(self) -> Sequence[Finding]:
        """Faults that only this kind of result can have, for Check Model."""
        return ()

    def equation(self, design: Design, extent: Extent, target: str) -> str | None:
        """The model as a line of text for people."""
        return None

    def formula(self, design: Design, extent: Extent) -> Expression | None:
        """The prediction in the formula language, over the design's columns: for export."""
        return None

    def state(self) -> object | None:
        """Dicts, lists, structs and arrays for `FitMethod.restore`. None cannot be saved."""
        return None


class Link(NamedTuple):
    """Ties the mean to the linear predictor η. `inverse` names the formula function of η."""

    name: str
    inverse: str | None
    slope: Callable[[Floats], Floats]
    """d mean / d η, from the mean."""

    def mean(self, predictor: Floats) -> Floats:
        if self.inverse is None:
            return predictor
        with np.errstate(over="ignore"):
            return np.asarray(FUNCTIONS[self.inverse].compute(predictor))

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return link_named, (self.name,)


IDENTITY = Link("identity", None, np.ones_like)
LOG = Link("log", "exp", lambda mean: mean)
LOGIT = Link("logit", "sigmoid", lambda mean: mean * (1 - mean))


def link_named(name: str) -> Link:
    return {link.name: link for link in (IDENTITY, LOG, LOGIT)}[name]


class Covariance(Struct, frozen=True, eq=False):
    """The parameters' covariance, as a square root in the solver's basis.

    A dense matrix in the data's units would give away the accuracy of the standard errors.
    """

    root: Floats
    """S, where SS' is the inverse of J'WJ, for gradients J and working weights W."""
    scale: float = 1.0
    """The residual SD, or the root of the dispersion."""
    df: float = math.inf
    """For Student's t. Infinite means the normal distribution."""
    robust: Floats | None = None
    """A square root of the covariance that replaces `scale × root`."""
    kind: str = ""
    """What `robust` allows for, in words."""

    @property
    def factor(self) -> Floats:
        """F, where FF' is the covariance."""
        return self.root * self.scale if self.robust is None else self.robust

    def critical(self, level: float) -> float:
        """How many standard errors each limit lies from the estimate."""
        return float(critical_values(np.array(self.df), level))


def critical_values(df: Floats, level: float) -> Floats:
    """`Covariance.critical` for each of some degrees of freedom."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(df, (1 + level) / 2))


class Parametric(Fitted):
    """A result with coefficients. Make it a dataclass, so that `covariance` can be replaced."""

    coefficients: Mapping[str, float]
    """In the data's units, with NaN for one that was left out."""
    covariance: Covariance | None = None
    link: Link = IDENTITY

    @abstractmethod
    def linear_predictor(self, block: Block) -> Floats:
        """η for each row, as a new array. It need not be linear in the parameters."""

    @abstractmethod
    def gradients(self, block: Block) -> Iterator[tuple[slice, Floats]]:
        """For stretches of rows, dη by each parameter of the covariance: one to an array row."""

    def to_coefficients(self, design: Design) -> Floats:
        """The derivative of each coefficient by those parameters. A row of NaN has none."""
        return np.eye(len(self.coefficients))

    def predict(self, block: Block) -> Floats:
        return self.link.mean(self.linear_predictor(block))

    def variance(self, block: Block, mean: Floats) -> Floats:
        """The variance of each row's target, over `covariance.scale` squared."""
        return np.ones(block.n_rows) if block.weights is None else 1 / block.weights

    def working_weights(self, block: Block, mean: Floats) -> Floats:
        """The W of `Covariance.root`."""
        return self.link.slope(mean) ** 2 / self.variance(block, mean)

    def describe_terms(self, design: Design, columns: dict[str, Floats]) -> dict[str, Floats]:
        """Model Summary's columns of numbers, to which a result may add its own."""
        return columns

    @np.errstate(over="ignore", invalid="ignore")
    def spread(self, block: Block, root: Floats) -> Floats:
        """g'SS'g for each row's gradient g and a root S."""
        result = np.empty(block.n_rows)
        for rows, gradient in self.gradients(block):
            whitened = root.T @ gradient
            result[rows] = np.einsum("ij,ij->j", whitened, whitened)
        return result

    @property
    def has_limits(self) -> bool:
        return self.covariance is not None and self.covariance.df > 0

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def limits(self, block: Block, level: float) -> Limits:
        """Prediction limits assume normal errors, so they need the identity link."""
        assert self.covariance is not None
        critical, centre = self.covariance.critical(level), self.linear_predictor(block)
        own = self.spread(block, self.covariance.factor)
        near, far = critical * np.sqrt(own), np.full(block.n_rows, np.nan)
        if self.link.inverse is None:
            far = critical * np.sqrt(own + self.covariance.scale**2 * self.variance(block, centre))
        ends = centre, centre - near, centre + near, centre - far, centre + far
        return Limits(*map(self.link.mean, ends))
