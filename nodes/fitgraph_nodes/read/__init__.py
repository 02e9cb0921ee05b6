"""Nodes that read tables.

A text file (`_text`, with `_files` and `_dialect`) or a sheet (`_workbook`) is cut into blocks of
rows, between the header and footer that `_layout` finds. `_survey` then reads the blocks
(`_blocks`, `_text_blocks`), gathers what their cells show (`_evidence`, from `_shapes`, `_forms`
and `_dates`) and settles a rule for each column (`_rules`). `_dataset` streams the same blocks, or
the pieces of `_parquet`.
"""
