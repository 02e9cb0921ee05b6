"""A model's answer for chosen inputs, and how it would move with each."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fitgraph.charts.chart import Axis, Band, Curve, Estimates, Layer, Panel, Ring
from fitgraph.charts.plot import plot_of
from fitgraph.sdk import Model, Plot, Record, node, warn
from fitgraph_nodes.plot.fitted import Level

if TYPE_CHECKING:
    from fitgraph.modelling.profile import Profile
    from fitgraph.modelling.settings import Dial

_MOST_PANELS = 24


class WhatIf(NamedTuple):
    answer: Record
    plot: Plot


@node(
    "model.what_if",
    title="What If",
    category="Model",
    subtitle="Try other inputs",
    keywords=("profiler", "scenario", "sliders", "calculator", "simulate", "sensitivity"),
)
def what_if(model: Model, values: str = "", level: Level = 0.95) -> WhatIf:
    """Predict for one case, and show how the answer would move with each input.

    In the editor and the Player it has a slider or a list for each input.

    Parameters
    ----------
    model
        A fitted or loaded model.
    values
        The case, such as `area=1650, kind="oak"`. Other inputs are at their median or commonest.
    level
        How often the limits should hold the truth.

    Returns
    -------
    answer
        The prediction, any limits that the model gives, and the value of each input.
    plot
        A panel for each input. A dashed stretch is extrapolation.
    """
    from fitgraph.modelling.profile import Profiler
    from fitgraph.modelling.settings import read_setting

    profiler = Profiler(model, level)
    names, dials = profiler.by_influence[:_MOST_PANELS], profiler.dials
    profile = profiler.at({**profiler.typical, **read_setting(dials, values, model.twins)}, names)
    if profile.caution:
        warn(profile.caution)
    fields: dict[str, object] = dict(profile.answer._asdict())
    for name, value in profile.setting.items():
        cell = dials[name].text(value) if dials[name].seen.kind == "date" else value
        fields[f"{name} (input)" if name in fields else name] = cell
    remarks = []
    if len(names) < len(dials):
        remarks.append(f"The {len(names)} inputs that matter most, of {len(dials):,}")
    panels = [_panel(dials[name], profile, profiler.axis_name, level) for name in names]
    return WhatIf(Record(fields), plot_of(f"What if: {model.target.name}", panels, remarks))


def _panel(dial: "Dial", profile: "Profile", target: str, level: float) -> Panel:
    values, limits, beyond = profile.traces[dial.name]
    held, low, high = profile.setting[dial.name], limits.confidence_low, limits.confidence_high
    layers: list[Layer] = []
    if dial.levels:
        x = np.arange(len(values), dtype=np.float64)
        axis = Axis(dial.name, categories=list(map(str, values)))
        layers.append(Estimates(x, limits.predicted, low, high))
    else:
        x = np.array(values, np.float64)
        axis = Axis(dial.name, "date" if dial.seen.kind == "date" else "number")
        axis = axis._replace(kind="log") if dial.is_log and x[0] > 0 else axis
        if np.isfinite(low).any():
            layers.append(Band(x, low, high, 0, f"{level * 100:g}% confidence interval"))
        if beyond.any():
            layers.append(Curve(x, limits.predicted, 0, "extrapolation", "dashed"))
        layers.append(Curve(x, np.where(beyond, np.nan, limits.predicted)))
    layers.append(Ring(x[values.index(held)], profile.answer.predicted, "this case"))
    return Panel(axis, Axis(target), layers)
