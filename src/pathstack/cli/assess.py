"""`pathstack assess`."""

from typing import Annotated, Any

from pathstack.cli.console import format_document
from pathstack.cli.model_options import LossOptions, ModelOptions
from pathstack.cli.options import DataPath, JsonFlag, ReadFlags, RoleOptions, make_option
lazy from pathstack.cli.job import TIME_FOLD_COUNT, prepare_job
lazy from pathstack.data.splitters import TimeOrderedSplitter
lazy from pathstack.estimators.assessment import assess


def run_assess(
    data: DataPath,
    roles: RoleOptions,
    *,
    outer: Annotated[
        int | None, make_option("N", "Shuffled outer folds. Default: chosen as by --cv auto.")
    ] = None,
    as_json: JsonFlag = False,
    model_options: ModelOptions,
    loss_options: LossOptions,
    read_options: ReadFlags,
) -> None:
    """Measure whether stacking helps, by nested cross-validation."""
    job = prepare_job(data, roles, model_options, loss_options, read_options)
    table, _ = job.load_rows()
    cv: Any = "auto" if outer is None else outer
    if job.reader.time:
        cv = TimeOrderedSplitter(table.times, TIME_FOLD_COUNT if outer is None else outer)
    assessment = assess(job.estimator, table.X, table.y, cv=cv, **table.get_fit_arguments())
    print(format_document(assessment, as_json))
