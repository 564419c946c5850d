"""`pathstack show`."""

from typing import Annotated, Any

lazy import pyarrow as pa

from pathstack.cli.options import JsonFlag, ModelPath, ReportOutput, make_option
from pathstack.cli.output_checks import check_outputs
from pathstack.cli.outputs import STANDARD_STREAM
from pathstack.cli.results import print_summary, write_report, write_table
lazy from pathstack.fitted_stack import FittedStack
lazy from pathstack.inspection.coefficients import get_coefficients
lazy from pathstack.inspection.leaves import get_leaves
lazy from pathstack.inspection.nodes import is_single_tree
lazy from pathstack.inspection.rules import format_rules
lazy from pathstack.models.linear import LinearModel
lazy from pathstack.persistence.archive import read_archive
lazy from pathstack.report.summary import Summary


def run_show(
    model: ModelPath,
    depth: Annotated[int, make_option("N", "Print a tree's rules to this depth. Default: 4.")] = 4,
    table: Annotated[
        bool, make_option(None, "Write a tree's leaves or the coefficients as CSV.", "--table")
    ] = False,
    reference: Annotated[
        list[str] | None,
        make_option("COLUMN=CATEGORY", "For --table: a reference category. Repeatable."),
    ] = None,
    output: Annotated[
        str | None,
        make_option("FILE", "For --table: a .csv, .parquet or .xlsx file.", "--output", "-o"),
    ] = None,
    report: ReportOutput = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a saved model's summary and a tree's rules, or a table for publication."""
    if table and as_json:
        raise ValueError("--table and --json cannot be combined.")
    if not table and (reference or output):
        raise ValueError("--reference and --output require --table.")
    table_output = (output or STANDARD_STREAM) if table else None
    check_outputs({"table": table_output, "report": report}, [model])
    stack = read_archive(model).stack
    summary = Summary(stack)
    if table_output:
        write_table(_build_model_table(stack, reference or []), table_output)
    else:
        rules = format_rules(stack, depth) if is_single_tree(stack.model) else None
        print_summary(summary, as_json, [report])
        if rules and not as_json and report != STANDARD_STREAM:
            print(f"\nRules\n{rules}")
    write_report(summary, report)


def _build_model_table(stack: FittedStack, references: list[str]) -> Any:
    if invalid := [argument for argument in references if "=" not in argument]:
        raise ValueError(f"--reference takes COLUMN=CATEGORY; got {invalid[0]!r}.")
    if is_single_tree(stack.model) and not references:
        frame = get_leaves(stack)
    elif references or isinstance(stack.model, LinearModel):
        categories = dict(argument.split("=", 1) for argument in references)
        frame = get_coefficients(stack, reference=categories).reset_index()
    else:
        raise ValueError(
            f"--table needs a tree or a linear model, and this is {stack.model.describe_size()}. "
            "Fit with --model linear, or with --model tree --teacher auto."
        )
    return pa.Table.from_pandas(frame, preserve_index=False)
