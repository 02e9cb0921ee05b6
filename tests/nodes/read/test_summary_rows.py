"""Totals, subtotals and statistics are no observations. All data here is made up."""

import random
import statistics

import numpy as np
import pytest

from fitgraph.reading.statistics import Statistics
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError
from tests.nodes.read.reading import cells

NAMES = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Juniper", "Larch", "Oak"]
STATISTICS = {
    "Total": ("Yhteensä", sum),
    "Mean": ("Keskiarvo", statistics.mean),
    "SD": ("Hajonta", statistics.stdev),
    "Min": ("Pienin", min),
    "Max": ("Suurin", max),
    "Median": ("Mediaani", statistics.median),
    "Range": ("Vaihteluväli", lambda values: max(values) - min(values)),
    "Q1": ("Alakvartiili", lambda values: statistics.quantiles(values, method="inclusive")[0]),
    "Q3": ("Yläkvartiili", lambda values: statistics.quantiles(values, method="exclusive")[2]),
    "Geomean": ("Geometrinen", statistics.geometric_mean),
    "N": ("Lukumäärä", len),
    "Skew": ("Vinous", lambda values: statistics.mean(values) / statistics.median(values) - 1),
}
SCHEDULE = (
    "Room Schedule,,\nLevel,Area,Cost\n,,\nL1,10,150\nL1,20,250\nL1,15,200\nL1: 3,45,600\n"
    "L2,12,170\nL2,30,350\nL2,18,230\nL2: 3,60,750\nGrand total: 6,105,1350\n"
)


def observations(rng, count):
    return [
        [f"{rng.choice(NAMES)} {i}", rng.randint(5, 900), round(rng.uniform(5, 90), 2)]
        for i in range(count)
    ]


def summary(label, function, rows):
    return [label, *(round(function([row[i] for row in rows]), 3) for i in (1, 2))]


def text_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [["name", "x", "y"], *rows])


@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("in_english", [True, False])
@pytest.mark.parametrize(
    "which",
    [
        *("Total", "Mean", "SD", "Median", "Mean SD", "Min Max", "Max Min Range", "Median Q1 Q3"),
        *("Min Max Mean", "Total Mean", "N Mean Median SD Min Max", "Mean SD Skew", "Geomean"),
    ],
)
def test_statistics_of_a_table_are_left_out_in_any_language(read, which, in_english, on_top):
    rows = observations(random.Random(which), 12)
    more = [
        summary(name if in_english else STATISTICS[name][0], STATISTICS[name][1], rows)
        for name in which.split()
    ]
    with step() as said:
        table = cells(read(text_of(more + rows if on_top else rows + more)))
    assert table["x"] == [row[1] for row in rows]
    assert (" 2" if on_top else " 14") in said.warnings[0]


def test_the_statistics_of_growing_groups_are_those_of_each_alone():
    rows = np.random.default_rng(0).random((20, 3))
    rows[[3, 17], 1] = np.nan
    for size, found in enumerate(Statistics.of(rows, groups=6).values, 15):
        group = rows[:size]
        expected = [
            *(np.nansum(group, 0), np.nanmean(group, 0), np.nanstd(group, 0, ddof=1)),
            *np.nanquantile(group, [0, 1, 0.5, 0.25, 0.75], 0),
            *np.nanquantile(group, [0.25, 0.75], 0, method="weibull"),
        ]
        np.testing.assert_allclose(found[:10], expected)


@pytest.mark.parametrize(
    ("text", "widths"),
    [
        (
            "Type,Width,Area\nExt,42,12.60 m²\nExt,61,18.30 m²\nExt: 2,,30.90 m²\nInt,33,8.91 m²\n"
            "Int,50,13.50 m²\nInt: 2,,22.41 m²\nGrand total: 4,,53.31 m²\n",
            [42, 61, 33, 50],
        ),
        ("Level,Width\nL1,90\nL1,81\nL1: 2,\nL2,76\nL2: 1,\nGrand total: 3,\n", [90, 81, 76]),
        (
            "Item,Width,Cost\nNorth,,\na,12,7.5\nb,31,2.25\nSum,43,9.75\nSouth,,\nc,17,4.5\n"
            "d,55,8.75\nSum,72,13.25\n",
            [12, 31, 17, 55],
        ),
        (
            "Site,Width,Mean\na,10,12.4\nb,30,15.1\nc,20,9.8\nRidge Total,60,12.88\nd,15,18.2\n"
            "e,25,21.7\nValley Total,40,20.39\nGrand Total,100,15.89\n",
            [10, 30, 20, 15, 25],
        ),
        (
            "Item,Width,Cost\na,12,540\nb,35,980\nSous-total A,,1520\nc,22,418\nd,95,4560\n"
            "Sous-total B,,4978\nTotal HT,,6498\nTVA 20 %,,1299.6\nTotal TTC,,7797.6\n",
            [12, 35, 22, 95],
        ),
        ("Spot,Width,y\na,12,7\nb,31,2\nc,17,4\nMean ± SD,20 ± 9.8,4.3 ± 2.5\n", [12, 31, 17]),
    ],
)
def test_totals_with_units_counts_and_headings_are_no_rows(read, text, widths):
    with step() as said:
        assert cells(read(text))["Width"] == widths
    assert "footer_lines" in said.warnings[0]


def test_a_last_row_that_repeats_the_highest_in_some_columns_stays(read):
    rows = [[f"s{i}", 1.37 * i, 2.913 * i * i, 7 * i % 11] for i in (*range(1, 9), 8)]
    rows[-1][0], rows[-1][3] = "s9", 4
    assert read("name,x,y,z\n" + text_of(rows).partition("\n")[2]).n_rows == 9


def test_a_schedule_keeps_only_its_items_and_names_the_rest(read):
    with step() as said:
        table = cells(read(SCHEDULE))
    assert table["Cost"] == [50 + 10 * area for area in (10, 20, 15, 12, 30, 18)]
    assert "lines 7, 11, 12 are totals" in said.warnings[0]
    assert read(SCHEDULE, footer_lines=0).n_rows == 9


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("groups", [3, 700])
def test_subtotals_need_no_telling_label(read, small_blocks, groups, above):
    rng, rows, kept = random.Random(groups), [], []
    for group in range(groups):
        members = observations(rng, rng.randint(2, 5))
        total = [summary(f"{rng.choice(NAMES)} {group}", sum, members)]
        rows += total + members if above else members + total
        kept += members
    with step():
        assert cells(read(text_of(rows)))["x"] == [row[1] for row in kept]


def test_the_total_of_a_long_file_is_left_out_and_lines_keep_their_numbers(read, small_blocks):
    rows = observations(random.Random(1), 3000)
    text = text_of([*rows, summary("Total", sum, rows)]).replace("name,x,y", "name,x,y,z")
    text = (
        text.replace("\n", ",1\n").replace("z,1", "z").replace(f"{rows[-1][2]},1\nT", "1,oops\nT")
    )
    with step() as said:
        table = read(text)
    assert table.n_rows == 3000 and "line 3002 is a totals row" in said.warnings[0]
    with pytest.raises(InputError, match='line 3001, column "z"'):
        table.usable("z")


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y\na,1,2\nb,2,4\nc,3,6\nd,4,8\n",
        "t,x,y\n" + "low,10,20\nmid,20,40\nhigh,30,60\n" * 8,
        "t,x,y\n" + "".join(f"s{i},{7 * i},{i * i}\n" * 2 for i in range(1, 9)),
        "t,x,y\na,10,3\nb,30,7\nc,10,3\nd,30,7\ncentre,20,5\n",
        "grade,x\nAverage,3\nPoor,1\nGood,5\nAverage,3\nGood,4\nPoor,2\nAverage,3\n",
    ],
)
def test_designs_and_replicates_that_happen_to_add_up_stay_whole(read, text):
    with step() as said:
        assert read(text).n_rows == text.count("\n") - 1
    assert said.warnings == []


def test_random_tables_lose_no_row(read):
    for seed in range(100):
        rng = random.Random(seed)
        rows = observations(rng, rng.choice([4, 10, 40]))
        assert read(text_of(rows)).n_rows == len(rows), f"seed {seed}"


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_small_values_after_a_run_of_zeros_are_no_sums(read, scale):
    curves = [[max(0, i - start) ** 2 / 7919 * scale for start in (12, 13, 14)] for i in range(60)]
    assert read(text_of(curves)).n_rows == 60


def test_a_country_and_its_regions_above_their_states_are_left_out(read):
    states = observations(random.Random(2), 12)
    regions = [summary(name, sum, states[i : i + 4]) for name, i in (("N", 0), ("E", 4), ("S", 8))]
    with step() as said:
        table = cells(read(text_of([summary("Land", sum, states), *regions, *states])))
    assert table["x"] == [row[1] for row in states]
    assert "lines 2, 3, 4, 5 are totals" in said.warnings[0]


def test_the_means_of_figures_that_were_rounded_afterwards_are_found(read):
    rng, rows, kept = random.Random(3), [], []
    for _ in range(4):
        members = [[name, rng.uniform(5, 90), rng.uniform(5, 90)] for name in NAMES[:5]]
        rounded = [[name, round(x, 1), round(y, 1)] for name, x, y in members]
        rows += [*rounded, summary("Mean", statistics.mean, members)]
        kept += rounded
    with step():
        assert cells(read(text_of(rows)))["x"] == [row[1] for row in kept]


@pytest.mark.parametrize("last", ["% RSD,71.5,12.25\n", "Mean,480,51.5\nSD,12,1.25\n"])
def test_statistics_that_the_rows_do_not_bear_out_are_asked_about(read, last):
    rows = [[i + 1, *row[1:]] for i, row in enumerate(observations(random.Random(4), 9))]
    with pytest.raises(InputError, match="line 11 is labelled like") as asked:
        read(text_of(rows) + last)
    assert (
        read(text_of(rows) + last, footer_lines=asked.value.remedies[0].changes[0].value).n_rows
        == 9
    )


def test_near_copies_with_a_common_label_such_as_std_stay(read):
    rng, rows = random.Random(5), []
    for _, x, y in observations(rng, 30):
        rows += [[rng.choice(["std", "std", "turbo", "electric"]), x, y] for _ in range(3)]
    assert read(text_of(rows)).n_rows == 90


def test_a_first_row_that_comes_again_beside_zeros_is_no_sum(read):
    rows = observations(random.Random(6), 9)
    rows[4:4] = [["idle", 0, 0], rows[0]]
    assert read(text_of(rows)).n_rows == 11


def test_keeping_the_totals_still_leaves_the_notes_out(read):
    text = SCHEDULE + "\nNotes:\nAreas are net\n"
    with step() as said:
        read(text)
    assert "Set footer_lines to 2 to keep them" in said.warnings[0]
    assert read(text, footer_lines=2).n_rows == 9


@pytest.mark.parametrize("rate", [0.5, 0.7, 1.1])
def test_curves_that_level_off_keep_their_plateau(read, rate):
    rows = [
        [f"10:{i:02}", *(round(top * (1 - np.exp(-rate * i)), 1) for top in (41.3, 77.9))]
        for i in range(1, 19)
    ]
    assert read(text_of(rows)).n_rows == 18


def test_a_title_that_ends_in_a_number_counts_nothing(read):
    assert read("film,x\nAlien,8.5\nBlade Runner: 2049,\nHeat,8.3\nUp,7.9\n").n_rows == 4
