"""A graph with every node in it, over `made_up.awkward` rows.

Each entry gives a node's function and inputs. "@name" is a wire from that entry's first output,
and "@name.port" from another.
"""

ROWS, MODEL, MATRIX, SQUARE = "@read_csv", "@solve", "@matrix_by_columns", "@multiply"
FIT = {"features": "@build_features", "target": "@build_features.target"}
SCORED = {"predicted": "@predict", "actual": "@build_features.target"}
SOME = "@sample_rows"

TABLES = {
    "read_csv": {"path": "rows.csv"},
    "read_parquet": {"path": "rows.parquet"},
    "read_dataset": {"path": "rows.csv"},
    "read_excel": {"path": "rows.xlsx"},
    "enter_table": {"text": "a,b\n1,2\n3,4"},
    "column": {"table": ROWS, "name": "a"},
    "select_columns": {"table": ROWS, "columns": "a, y"},
    "rename_columns": {"table": ROWS, "to": "b", "columns": "a"},
    "add_column": {"table": ROWS, "formula": "y > 53", "name": "high"},
    "attach_column": {"table": ROWS, "vector": "@column", "name": "b"},
    "stack_tables": {"table1": ROWS, "table2": ROWS},
    "group_rows": {"table": ROWS, "by": "store", "columns": "y"},
    "join_tables": {"left": ROWS, "right": "@group_rows", "on": "store"},
    "unpivot": {"table": ROWS, "columns": "a, twin, skewed"},
    "exclude_rows": {"table": ROWS, "condition": "skewed > 50", "reason": "too large"},
    "shuffle_rows": {"table": ROWS},
    "split_rows": {"table": "@shuffle_rows"},
    "sort_rows": {"table": ROWS, "by": "store, a"},
    "sample_rows": {"table": ROWS, "rows": 20_000},
    "filter_rows": {"table": ROWS, "condition": 'a > 50 and store != "store 1"'},
    "drop_missing": {"table": ROWS},
    "fill_missing": {"table": ROWS, "method": "median"},
    "drop_duplicates": {"table": ROWS},
    "split_by_group": {"table": ROWS, "column": "store"},
    "describe": {"table": ROWS},
    "write_csv": {"table": ROWS, "path": "out.csv"},
    "write_parquet": {"table": ROWS, "path": "out.parquet"},
    "write_excel": {"table": SOME, "path": "out.xlsx"},
}
MODELS = {
    "build_features": {"table": ROWS, "target": "y", "terms": "a, twin, skewed"},
    "build_features of one": {"table": ROWS, "target": "y", "terms": "a"},
    "build_features of levels": {"table": ROWS, "target": "y", "terms": "a, category(year(day))"},
    "build_features of yes": {"table": "@add_column", "target": "high", "terms": "a, skewed"},
    "build_features of sizes": {"table": ROWS, "target": "skewed", "terms": "a, twin"},
    "scale_features": {"features": "@build_features"},
    "solve": FIT,
    **{
        f"solve of {kind}": {
            port: wire.replace("_features", f"_features of {kind}") for port, wire in FIT.items()
        }
        for kind in ("one", "levels")
    },
    "ridge": FIT,
    "lasso": FIT,
    "huber": FIT,
    "boosted_trees": FIT,
    "find_model": FIT,
    "gradient_descent": {**FIT, "features": "@scale_features"},
    "logistic": {"features": "@build_features of yes", "target": "@build_features of yes.target"},
    "generalized_linear_model": {
        "features": "@build_features of sizes",
        "target": "@build_features of sizes.target",
        "family": "gamma",
    },
    "fit_curve": {"table": ROWS, "target": "y", "formula": "b + c * skewed^k"},
    "predict": {"model": MODEL, "rows": ROWS},
    "predict_intervals": {"model": MODEL, "rows": ROWS},
    "inverse_predict": {"model": "@solve of one", "values": [50, 55]},
    "find_best_inputs": {"model": MODEL},
    "check_model": {"model": MODEL},
    "anova": {"model": "@solve of levels"},
    "compare_levels": {"model": "@solve of levels"},
    "robust_errors": {"model": MODEL},
    "summarize_model": {"model": MODEL},
    "diagnose_rows": {"model": MODEL},
    "what_if": {"model": MODEL},
    "save_model": {"model": MODEL, "path": "out.model.json"},
    "load_model": {"path": "saved.model.json"},
    "abs_error_sum": SCORED,
    "score": SCORED,
    "cost": SCORED,
    "cross_validate": {"model": MODEL},
    "compare_models": {"model1": MODEL, "model2": "@solve of one"},
}
PLOTS = {
    "correlation_plot": {"table": ROWS},
    "predicted_actual_plot": SCORED,
    "residual_plot": {"model": MODEL},
    "coefficient_plot": {"model": MODEL},
    "effects_plot": {"model": MODEL},
    "scatter_plot": {"table": ROWS, "x": "a", "y": "y"},
    "line_plot": {"table": ROWS, "x": "day", "y": "y"},
    "fit_plot": {"model": MODEL},
    "surface_plot": {"model": MODEL},
    "cost_plot": {"costs": "@gradient_descent.costs"},
    "error_curve": {"validation": [3, 2, 2.5]},
    "roc_plot": {"predicted": "@logistic"},
    "histogram": {"table": ROWS, "values": "skewed"},
    "bar_chart": {"table": ROWS, "x": "store", "y": "y"},
    "save_plot": {"plot": "@scatter_plot", "path": "out.png"},
}
MATRICES = {
    "matrix_by_columns": {"column1": "@column", "column2": "@predict"},
    "matrix_by_rows": {"row1": "@column", "row2": "@predict"},
    "transpose": {"matrix": MATRIX},
    "multiply": {"a": "@transpose", "b": MATRIX},
    "dot_product": {"a": "@column", "b": "@predict"},
    "outer_product": {"a": "@column", "b": [1, 2, 3]},
    "inverse": {"matrix": SQUARE},
    "pseudo_inverse": {"matrix": MATRIX},
    "determinant": {"matrix": SQUARE},
    "diagonal": {"values": SQUARE},
    "matrix_append": {"matrix": MATRIX, "other": MATRIX},
    "matrix_arithmetic": {"a": MATRIX, "b": MATRIX},
    "matrix_function": {"x": MATRIX},
    "matrix_statistic": {"values": MATRIX},
    "reshape": {"matrix": MATRIX, "rows": 2, "columns": "@count_items"},
    **{
        name: {"matrix": MATRIX}
        for name in ("matrix_size", "matrix_row", "matrix_column", "matrix_element", "submatrix")
    },
    **{name: {"rows": "@count_items", "columns": 3} for name in ("ones", "zeros", "random_matrix")},
    "identity_matrix": {"size": 300},
}
OTHERS = {
    **{name: {} for name in ("number", "slider", "text", "boolean", "linspace")},
    "number_range": {"start": 1, "stop": 1000},
    "watch": {"value": ROWS},
    "code_block": {"code": "sqrt(mean((x - mean(x))^2))", "x": "@column"},
    "create_list": {"item1": ROWS, "item2": SOME},
    "join_lists": {"items1": "@number_range", "items2": "@number_range"},
    "list_from_vector": {"vector": "@linspace"},
    "list_item": {"items": "@split_by_group"},
    "count_items": {"items": "@column"},
    "get_field": {"record": "@solve.coefficients", "name": "a"},
    "best_by": {"items": "@number_range", "scores": "@number_range"},
    "collect_into_table": {"items1": "@number_range"},
}
TOUR = TABLES | MODELS | PLOTS | MATRICES | OTHERS
