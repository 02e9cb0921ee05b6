"""Files into tables.

Three rules decide how a text file or a sheet (`sources`) is read:

1. The table is the largest regular block of `rows`. `layout` finds its `header` and `footer`.
2. Among readings that all fit, the coherent one wins, or else the user is asked. `survey` reads the
   `blocks`, gathers what their cells show, and settles a rule for each column (`types`).
3. A row that is a sum or statistic of others is no observation. `totals` leaves out the `summaries`
   that are found by holding `outlines` of the rows against the `statistics` of others.

`datasets` streams the same blocks, or the pieces of a Parquet file. `conventions` lets a model have
new rows read as its training rows were.
"""

PARQUET_FILES = (".parquet", ".pq", ".parq")
# The nodes that share the settings in `options`.
READERS = ("table.read_csv", "table.read_excel", "table.read_dataset", "table.enter")
