"""Well-known curves, with parameters named for what they mean."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fitgraph.expressions.derivatives import differentiate
from fitgraph.expressions.parser import parse_formula
from fitgraph.expressions.syntax import NAME_PATTERN, Expression, free_names, quote_name
from fitgraph.numerics.arrays import Floats
from fitgraph.tables.names import fold_name


@dataclass(frozen=True)
class NamedCurve:
    """`formula` is in terms of a column called x. `example` shows its shape for x up to 10."""

    family: str
    title: str
    formula: str
    meaning: str
    example: tuple[float, ...]

    @property
    def parameters(self) -> list[str]:
        return [name for name in free_names(parse_formula(self.formula)) if name not in ("x", "pi")]

    def sketch(self, count: int) -> Floats:
        """The heights of the example at evenly spaced places, from 0 to 1."""
        values = dict(zip(self.parameters, self.example, strict=True))
        places = {"x": np.linspace(0.01, 10, count), "pi": np.pi}
        heights = differentiate(parse_formula(self.formula), values | places)[0]
        scaled: Floats = (heights - heights.min()) / np.ptp(heights)
        return scaled

    def written_for(self, column: str, columns: Collection[str] = ()) -> str:
        """The formula for a column. A parameter that is named like one of `columns` is renamed."""
        taken = {fold_name(name) for name in (column, *columns)}
        names = {"x": quote_name(column)}
        for parameter in self.parameters:
            names[parameter] = parameter
            while fold_name(names[parameter]) in taken:
                names[parameter] += "_fit"
        return re.sub(NAME_PATTERN, lambda word: names.get(word[0], word[0]), self.formula)


NAMED_CURVES = (
    NamedCurve(
        "Decay",
        "Exponential decay",
        "initial * 2^(-x / half_life)",
        "Falls towards zero.",
        (1, 1.5),
    ),
    NamedCurve(
        "Decay",
        "Decay to a plateau",
        "plateau + (initial - plateau) * 2^(-x / half_life)",
        "Falls or cools towards a level.",
        (0.3, 1, 1.2),
    ),
    NamedCurve(
        "Decay",
        "Two-phase decay",
        "plateau + fast * 2^(-x / half_life_fast) + slow * 2^(-x / half_life_slow)",
        "A quick fall and a slow one together.",
        (0, 1, 0.25, 1, 5),
    ),
    NamedCurve(
        "Decay",
        "Stretched exponential",
        "initial * exp(-(x / lifetime)^stretch)",
        "A decay with a spread of rates; Weibull survival.",
        (1, 2, 0.5),
    ),
    NamedCurve(
        "Growth",
        "Exponential growth",
        "initial * 2^(x / doubling_time)",
        "Doubles at even intervals.",
        (1, 2),
    ),
    NamedCurve(
        "Growth",
        "Logistic growth",
        "capacity / (1 + exp(-growth_rate * (x - midpoint)))",
        "A symmetric S from zero to a limit.",
        (1, 1.2, 5),
    ),
    NamedCurve(
        "Growth",
        "Gompertz growth",
        "capacity * exp(-exp(-growth_rate * (x - inflection)))",
        "An S that nears its limit slowly.",
        (1, 0.7, 3),
    ),
    NamedCurve(
        "Growth",
        "Power law",
        "scale * x^exponent",
        "Straight when both axes are logarithmic.",
        (1, 0.4),
    ),
    NamedCurve(
        "Saturation",
        "Michaelis-Menten",
        "vmax * x / (km + x)",
        "Enzyme kinetics, or binding to one site.",
        (1, 1.2),
    ),
    NamedCurve(
        "Saturation",
        "Hill",
        "vmax * x^hill / (k_half^hill + x^hill)",
        "Cooperative binding.",
        (1, 3, 3),
    ),
    NamedCurve(
        "Saturation",
        "Substrate inhibition",
        "vmax * x / (km + x + x^2 / ki)",
        "Rises, then falls as the substrate inhibits.",
        (1, 2, 1.5),
    ),
    NamedCurve(
        "Saturation",
        "Rise to a plateau",
        "plateau * (1 - 2^(-x / half_time))",
        "Charging or uptake from zero.",
        (1, 1.2),
    ),
    NamedCurve(
        "Dose response",
        "Dose response (4PL)",
        "top + (bottom - top) / (1 + (x / ec50)^hill)",
        "Rises with the dose, and is halfway at ec50.",
        (1, 0, 4, 5),
    ),
    NamedCurve(
        "Dose response",
        "Inhibition (4PL)",
        "bottom + (top - bottom) / (1 + (x / ic50)^hill)",
        "Falls with the dose, and is halfway at ic50.",
        (0, 1, 4, 5),
    ),
    NamedCurve(
        "Dose response",
        "Asymmetric dose response (5PL)",
        "at_infinity + (at_zero - at_infinity) / (1 + (x / location)^hill)^asymmetry",
        "For immunoassays whose two bends differ.",
        (1, 0, 2.5, 8, 0.2),
    ),
    NamedCurve(
        "Dose response",
        "Sigmoid (Boltzmann)",
        "left + (right - left) / (1 + exp((midpoint - x) / width))",
        "A smooth step, for an x that is a log dose, a voltage or a temperature.",
        (0, 1, 5, 0.7),
    ),
    NamedCurve(
        "Peak",
        "Gaussian peak",
        "baseline + height * exp(-(x - centre)^2 / (2 * sigma^2))",
        "A bell, whose full width at half height is 2.355 sigma.",
        (0, 1, 5, 1.2),
    ),
    NamedCurve(
        "Peak",
        "Lorentzian peak",
        "baseline + height / (1 + (2 * (x - centre) / fwhm)^2)",
        "A resonance, with its full width at half height.",
        (0, 1, 5, 1.5),
    ),
    NamedCurve(
        "Peak",
        "Two Gaussian peaks",
        "baseline + height_1 * exp(-(x - centre_1)^2 / (2 * sigma_1^2))"
        " + height_2 * exp(-(x - centre_2)^2 / (2 * sigma_2^2))",
        "Two bells, which may overlap.",
        (0, 1, 3, 0.7, 0.6, 7, 1),
    ),
    NamedCurve(
        "Peak",
        "Absorption and elimination",
        "scale * (2^(-x / half_life_out) - 2^(-x / half_life_in))",
        "A drug's level after one dose by mouth.",
        (1, 2.5, 0.5),
    ),
    NamedCurve(
        "Wave",
        "Sine wave",
        "baseline + amplitude * sin(2 * pi * x / period + phase)",
        "A steady oscillation.",
        (0, 1, 4, 0),
    ),
    NamedCurve(
        "Wave",
        "Damped sine wave",
        "baseline + amplitude * 2^(-x / half_life) * sin(2 * pi * x / period + phase)",
        "An oscillation that dies away.",
        (0, 1, 2.5, 2.5, 0),
    ),
    NamedCurve(
        "Other",
        "Arrhenius",
        "prefactor * exp(-activation_energy / (8.314462618 * x))",
        "A rate against temperature in kelvin. The energy is in J/mol.",
        (1, 200),
    ),
    NamedCurve(
        "Other",
        "Two straight lines",
        "level + slope_before * min(x - knot, 0) + slope_after * max(x - knot, 0)",
        "A line that changes its slope at a knot.",
        (0, 0.2, 6, 1.5),
    ),
)


def title_of(formula: Expression, columns: Sequence[str]) -> str | None:
    """The name of a formula, if it is one of these curves as the picker writes it."""
    for curve in NAMED_CURVES if len(columns) == 1 else ():
        if parse_formula(curve.written_for(columns[0])) == formula:
            return curve.title
    return None
