"""`pathstack export`."""

from typing import Annotated

from pathstack.cli.options import ExposureColumn, KeptColumns, ModelPath, make_option
from pathstack.cli.output_checks import check_outputs
from pathstack.cli.outputs import STANDARD_STREAM, open_output
lazy from pathstack.export.sql import build_query
lazy from pathstack.persistence.archive import read_archive


def run_export(
    model: ModelPath,
    sql: Annotated[str, make_option("DIALECT", "sqlite, duckdb or postgresql.")],
    table: Annotated[str, make_option("NAME", "The table to predict.")],
    schema: Annotated[str | None, make_option("NAME", "The schema of that table.")] = None,
    keep: KeptColumns = None,
    exposure: ExposureColumn = None,
    output: Annotated[
        str, make_option("FILE", "Write here, not to standard output.", "--output", "-o")
    ] = STANDARD_STREAM,
) -> None:
    """Write a tree, a linear model or a forest as one SQL SELECT."""
    check_outputs({"query": output}, [model])
    kept_names = [name.strip() for names in keep or () for name in names.split(",")]
    kept_names = list(filter(None, kept_names))
    query = build_query(read_archive(model).stack, None, table, sql, schema, kept_names, exposure)
    with open_output(output) as stream:
        stream.write(f"{query};\n".encode())
