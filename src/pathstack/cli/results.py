"""Writing the results of a fit: the model file, tables, the report and the summary."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from pathstack.cli.console import format_document, print_message
from pathstack.cli.outputs import STANDARD_STREAM, open_output, provide_output_path
lazy from pathstack.io.type_inference import TypeInference
lazy from pathstack.io.writers import select_writer
lazy from pathstack.persistence.estimators import save


def save_model(model: Any, inference: TypeInference, output: str | None) -> None:
    """Save `model` with the number and date formats that `inference` settled."""
    if output:
        model.stack_ = replace(model.stack_, schema=inference.attach_formats(model.stack_.schema))
        with provide_output_path(output) as path:
            save(model, path)
        _confirm_output("Saved", output)


def write_report(summary: Any, output: str | None, notes: Sequence[str] = ()) -> None:
    if output:
        with provide_output_path(output) as path:
            summary.write_report(path, notes=notes)
        _confirm_output("Wrote", output)


def write_table(table: Any, output: str) -> None:
    """Write an Arrow table in the format that the extension of `output` selects."""
    with open_output(output) as stream:
        select_writer(output)([table], stream)
    _confirm_output("Wrote", output)


def _confirm_output(verb: str, output: str) -> None:
    if output != STANDARD_STREAM:
        print_message(f"{verb} {output}.")


def print_summary(summary: Any, as_json: bool, outputs: Collection[str | None]) -> None:
    """Print to standard output or, if one of `outputs` uses that, to standard error."""
    stream = sys.stderr if STANDARD_STREAM in outputs else sys.stdout
    print(format_document(summary, as_json), file=stream)
