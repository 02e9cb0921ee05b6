"""fitgraph formula"""

import sys
from pathlib import Path

import click

from fitgraph.cli import options
from fitgraph.cli.messages import say
from fitgraph.engine.lists import call
from fitgraph.engine.registry import Registry
from fitgraph.export.model_formulas import spreadsheet_formula, spreadsheet_legend, sql_expression
from fitgraph.sdk import Model


@click.command()
@options.model_argument
@click.option("--sql", is_flag=True, help="Print an SQL expression instead.")
def command(model: Path, sql: bool) -> None:
    """Print a saved linear model as a spreadsheet formula."""
    (loaded,) = call(Registry.installed()["file.load_model"], {"path": model})
    assert isinstance(loaded, Model)
    text = sql_expression(loaded) if sql else spreadsheet_formula(loaded)
    # A file or a pipe gets the names exactly, whatever characters they hold.
    (say if sys.stdout.isatty() else print)(text)
    if not sql:
        say(f"It reads row 2 of the columns {spreadsheet_legend(loaded)}.", sys.stderr)
