"""The arguments and option groups that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from pathstack.io.options import ReadOptions


def make_option(metavar: str | None, help_text: str, *flags: str) -> Any:
    return Option(*flags, help=help_text, metavar=metavar, show_default=False)


DataPath = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, gzip, xlsx or Parquet file, a directory, or - for standard input.",
    ),
]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A model file, from fit or save.")]
ModelOutput = Annotated[str | None, make_option("FILE", "Save the model.", "--output", "-o")]
ReportOutput = Annotated[str | None, make_option("FILE", "Write an HTML report.")]
JsonFlag = Annotated[bool, make_option(None, "Print JSON instead of text.", "--json")]
KeptColumns = Annotated[
    list[str] | None, make_option("COLUMNS", "Copy these to the output, such as an id.")
]
ExposureColumn = Annotated[
    str | None, make_option("COLUMN", "Multiply the predicted rates by this column.")
]
SchedulerAddress = Annotated[
    str | None, make_option("ADDRESS", "Run on this Dask cluster, which must see the files.")
]


@dataclass(frozen=True)
class RoleOptions:
    """The columns that are not features."""

    target: Annotated[str, make_option("COLUMN", "The column to predict.")]
    groups: Annotated[
        str | None, make_option("COLUMN", "Rows with the same value stay in one fold.")
    ] = None
    weights: Annotated[str | None, make_option("COLUMN", "Sample weights.")] = None
    exposure: Annotated[
        str | None, make_option("COLUMN", "With a log link: the mean is this times a rate.")
    ] = None
    drop: Annotated[
        list[str] | None, make_option("COLUMNS", "Exclude these. Repeat it, or use commas.")
    ] = None


@dataclass(frozen=True)
class PredictOptions:
    """What `predict` writes, and the input columns that are not features."""

    interval: Annotated[
        float | None, make_option("LEVEL", "Add lower and upper columns at this level, say 0.9.")
    ] = None
    explain: Annotated[
        bool, make_option(None, "Add each column's contribution, and the bias.", "--explain")
    ] = False
    keep: KeptColumns = None
    exposure: ExposureColumn = None
    weights: Annotated[
        str | None, make_option("COLUMN", "Sample weights, on which interval widths depend.")
    ] = None

    def __post_init__(self) -> None:
        if self.interval is not None and not 0 < self.interval < 1:
            raise ValueError(
                f"--interval must be between 0 and 1, such as 0.9; got {self.interval:g}."
            )
        if self.weights is not None and self.interval is None:
            raise ValueError("--weights affects only intervals. Add --interval, or remove it.")


@dataclass(frozen=True)
class ReadFlags(ReadOptions):
    """`ReadOptions`, with the help text of each flag."""

    delimiter: Annotated[
        str | None, make_option("CHAR", "The field delimiter, such as ';', tab or space.")
    ] = None
    decimal: Annotated[str | None, make_option("CHAR", "The decimal mark: '.' or ','.")] = None
    thousands: Annotated[str | None, make_option("CHAR", "The thousands separator.")] = None
    encoding: Annotated[str, make_option("NAME", "Such as cp1252 or utf-16. Default: utf-8.")] = (
        "utf-8"
    )
    date_format: Annotated[str | None, make_option("FORMAT", "Such as %d/%m/%Y.")] = None
    sheet: Annotated[str | None, make_option("NAME", "The sheet of a workbook.")] = None
    missing: Annotated[
        list[str] | None, make_option("VALUE", "Another marker of a missing value. Repeatable.")
    ] = None
    categorical: Annotated[
        list[str] | None, make_option("COLUMNS", "Read these as categories, not as numbers.")
    ] = None
    no_header: Annotated[
        bool, make_option(None, "The first row is data; name the columns x0, x1...", "--no-header")
    ] = False
    invalid_as_missing: Annotated[
        bool,
        make_option(None, "Read invalid numbers and dates as missing.", "--invalid-as-missing"),
    ] = False


def flatten_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that typer sees the fields of each dataclass parameter as options."""
    parameters, groups = list[inspect.Parameter](), dict[str, Any]()
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def call_command(**arguments: Any) -> None:
        for name, group in groups.items():
            fields = dataclasses.fields(group)
            arguments[name] = group(**{field.name: arguments.pop(field.name) for field in fields})
        command(**arguments)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(call_command)["__signature__"] = inspect.Signature(parameters)
    call_command.__annotations__ = {
        parameter.name: parameter.annotation for parameter in parameters
    }
    return call_command
