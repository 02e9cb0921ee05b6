"""fitgraph formula"""

import sys
from typing import Annotated

import typer

from fitgraph.cli.messages import say
from fitgraph.cli.options import ModelPath
from fitgraph.engine.lists import call
from fitgraph.engine.registry import Registry
from fitgraph.export.model_formulas import spreadsheet_formula, spreadsheet_legend, sql_expression
from fitgraph.sdk import Model


def command(
    model: ModelPath,
    sql: Annotated[bool, typer.Option("--sql", help="Print an SQL expression instead.")] = False,
) -> None:
    """Print a saved linear model as a spreadsheet formula."""
    (loaded,) = call(Registry.installed()["file.load_model"], {"path": model})
    assert isinstance(loaded, Model)
    text = sql_expression(loaded) if sql else spreadsheet_formula(loaded)
    # A file or a pipe gets the names exactly, whatever characters they hold.
    (say if sys.stdout.isatty() else print)(text)
    if not sql:
        say(f"It reads row 2 of the columns {spreadsheet_legend(loaded)}.", sys.stderr)
