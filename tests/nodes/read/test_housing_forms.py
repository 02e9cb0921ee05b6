"""However the housing table is saved, it reads as the same numbers or asks about them."""

import csv
from itertools import product

import pytest
from openpyxl import Workbook

from fitgraph.runtime.context import step
from fitgraph.sdk import InputError
from fitgraph_nodes.read.readers import read_csv, read_excel
from tests.nodes.read.reading import cells
from tests.support import housing

GERMAN = str.maketrans(",.", ".,")
SPELLINGS = {
    "plain": "{:.0f}".format,
    "decimals": "{:.2f}".format,
    "decimal commas": lambda x: f"{x:.2f}".translate(GERMAN),
    "grouped decimals": "{:,.2f}".format,
    "grouped decimal commas": lambda x: f"{x:,.1f}".translate(GERMAN),
    "no-break spaces": lambda x: f"{x:,.0f}".replace(",", "\xa0"),
    "dollars": "${:,.0f}".format,
    "euros": lambda x: f"{x:,.2f}€".translate(GERMAN),
    "percent": "{:.0f}%".format,
    "exponents": "{:.6E}".format,
}
AMBIGUOUS = {"commas": "{:,.0f}".format, "points": lambda x: f"{x:,.0f}".translate(GERMAN)}


def saved(folder, spell, separator, titled, totals):
    data = cells(housing())
    rows = [list(data), *([spell(x) for x in row] for row in zip(*data.values(), strict=True))]
    rows = [["Houses in Portland, Oregon"], []] * titled + rows
    rows += [["Total", spell(sum(data["rooms"])), spell(sum(data["price"]))]] * totals
    if separator == "workbook":
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(folder / "houses.xlsx")
        return read_excel(folder / "houses.xlsx")
    with (folder / "houses.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return read_csv(folder / "houses.csv")


@pytest.mark.parametrize("separator", [*",;\t| ", "workbook"])
def test_each_form_gives_the_same_numbers_or_a_question(tmp_path, separator):
    for name, titled, totals in product(SPELLINGS | AMBIGUOUS, (0, 1), (0, 1)):
        form = (tmp_path, (SPELLINGS | AMBIGUOUS)[name], separator, titled, totals)
        with step():
            if name in SPELLINGS:
                assert cells(saved(*form)) == cells(housing()), (name, titled, totals)
                continue
            with pytest.raises(InputError, match="Set decimal"):
                saved(*form).usable("price")
