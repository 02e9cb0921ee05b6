"""Well-conditioned stand-ins for the powers of one variable."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from fitgraph.numerics.arrays import Floats

# Up to this degree, powers of the centred variable are well conditioned and quickest.
_PLAIN_DEGREE = 3
# A variable this near to 1 in size needs no scaling at such degrees.
_HARMLESS_EXPONENT = 20
_EXHAUSTED = 1e-6

Step = tuple[float, float, float]


@dataclass(frozen=True)
class Family:
    """Polynomials P0 = 1, P1 = u, P2, ... in u = (x - shift) * scale.

    Without `steps`, Pk is u^k. With them, P(k+1) = (u - a) * s * Pk - b * P(k-1) for the step
    (a, s, b), and the family is close to orthogonal over the data, however skewed that is.
    """

    shift: float = 0.0
    scale: float = 1.0
    steps: tuple[Step, ...] = ()

    @classmethod
    def scaled(cls, sample: Floats, degree: int) -> "Family":
        """Powers of x itself, for a term set that shifting would change."""
        return cls(0.0, _scale_for(float(np.abs(sample).max(initial=0.0)), degree))

    @classmethod
    def fitted(cls, sample: Floats, degree: int) -> "Family":
        if not len(sample):
            return cls()
        low, high = float(sample.min()), float(sample.max())
        if low == high:
            return cls(low, _scale_for(abs(low), degree))
        spread = high / 2 - low / 2
        # Few binary digits keep the subtraction exact on most data.
        unit = math.ldexp(1.0, max(math.frexp(spread)[1] - 12, -1000))
        shift = round(float((sample / unit).mean())) * unit
        scale = _scale_for(spread, degree)
        if degree <= _PLAIN_DEGREE:
            return cls(shift, scale)
        return cls(shift, scale, _orthogonal_steps((sample - shift) * scale, degree))

    def in_powers(self, degree: int) -> list[list[Decimal]]:
        """Row k holds the coefficients of Pk on 1, x, x^2, ..., to the context's precision."""
        shift, scale = Decimal(self.shift), Decimal(self.scale)
        nil = Decimal(0)
        rows = [[Decimal(1)], [-shift * scale, scale]]
        for k in range(1, degree):
            a, s, b = self._step(k)
            slope, constant = scale * s, -(shift * scale + a) * s
            columns = zip([*rows[k], nil], [nil, *rows[k]], [*rows[k - 1], nil, nil], strict=True)
            rows.append([constant * same + slope * lower - b * old for same, lower, old in columns])
        return rows

    def of_powers(self, degree: int) -> list[list[Decimal]]:
        """Row k holds the coefficients of x^k on P0, P1, P2, ..., to the context's precision."""
        shift, scale = Decimal(self.shift), Decimal(self.scale)
        rows = [[Decimal(1)]]
        for k in range(degree):
            row = [Decimal(0)] * (k + 2)
            for j, share in enumerate(rows[k]):
                a, s, b = self._step(j)
                row[j] += share * (shift + a / scale)
                row[j + 1] += share / (s * scale)
                row[j - 1] += share * b / (s * scale)
            rows.append(row)
        return rows

    def _step(self, k: int) -> tuple[Decimal, ...]:
        return tuple(map(Decimal, self.steps[k - 1] if k and self.steps else (0, 1, 0)))


def _scale_for(size: float, degree: int) -> float:
    """A power of two, so that scaling is exact."""
    exponent = math.frexp(size)[1]
    harmless = degree <= _PLAIN_DEGREE and abs(exponent) <= _HARMLESS_EXPONENT
    return 1.0 if harmless else math.ldexp(1.0, -max(exponent, -1000))


def _orthogonal_steps(u: Floats, degree: int) -> tuple[Step, ...]:
    """The Stieltjes procedure. Any steps span the same model, so a sample is enough."""
    steps = []
    previous, latest = np.ones_like(u), u
    for _ in range(1, degree):
        raised = u * latest
        a = float(raised @ latest / (latest @ latest or 1.0))
        b = float(raised @ previous / (previous @ previous or 1.0))
        following = raised - a * latest - b * previous
        size = math.sqrt(following @ following / len(u))
        # With few distinct values the family runs out, and rounding noise must not be enlarged.
        fresh = size > _EXHAUSTED * math.sqrt(raised @ raised / len(u)) and size > _EXHAUSTED**2
        s = math.ldexp(1.0, -math.frexp(size)[1]) if fresh else 1.0
        steps.append((a, s, b * s))
        previous, latest = latest, following * s
    return tuple(steps)
