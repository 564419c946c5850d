"""`pathstack fit`."""

from typing import Annotated, Any

from pathstack.cli.cluster import connect_client, resolve_data_path
from pathstack.cli.memory import should_shard
from pathstack.cli.model_options import LossOptions, ModelOptions
from pathstack.cli.options import (
    DataPath,
    JsonFlag,
    ModelOutput,
    ReadFlags,
    ReportOutput,
    RoleOptions,
    SchedulerAddress,
    make_option,
)
from pathstack.cli.output_checks import check_outputs
from pathstack.cli.results import print_summary, save_model, write_report, write_table
lazy from pathstack.cli.job import TrainingJob, prepare_job
lazy from pathstack.cli.prediction_tables import build_out_of_fold_table
lazy from pathstack.cli.streaming import fit_partitions, peek_is_large, summarize_batches
lazy from pathstack.io.writers import select_writer


def run_fit(
    data: DataPath,
    roles: RoleOptions,
    *,
    output: ModelOutput = None,
    report: ReportOutput = None,
    oof: Annotated[
        str | None, make_option("FILE", "Write each row's out-of-fold prediction.")
    ] = None,
    as_json: JsonFlag = False,
    scheduler: SchedulerAddress = None,
    model_options: ModelOptions,
    loss_options: LossOptions,
    read_options: ReadFlags,
) -> None:
    """Fit a stack, and print its accuracy.

    Every column without another role is a feature, unless it is dropped. For the default stack and
    for --model linear, the data may be larger than memory.
    """
    outputs = {"model": output, "report": report, "table": oof}
    check_outputs(outputs, [data])
    if oof:
        select_writer(oof)  # refuses an unsupported format before the fit
    path = resolve_data_path(data, scheduler)
    job = prepare_job(path, roles, model_options, loss_options, read_options)
    estimator = job.estimator.set_params(keep_held_out=oof is not None)
    with connect_client(scheduler) as client:
        notes = _fit_streamed(job, client) or _fit_sharded(job, client)
        if notes is None:
            table, notes = job.load_rows()
            estimator.fit(table.X, table.y, **table.get_fit_arguments())
    summary = estimator.summary()
    save_model(estimator, job.reader.inference, output)
    if oof:
        row_count = job.reader.row_counts["all"]
        write_table(build_out_of_fold_table(estimator, table.row_indices, row_count), oof)
    write_report(summary, report, notes)
    print_summary(summary, as_json, outputs.values())


def _fit_streamed(job: TrainingJob, client: Any) -> list[str] | None:
    """Fit in one pass and return the notes, if that is possible and worthwhile; else None."""
    estimator, reader = job.estimator, job.reader
    if not hasattr(estimator, "partial_fit") or reader.time or reader.exposure:
        return None
    is_large, job.batches = peek_is_large(job.batches)
    if not (is_large or client):
        return None
    estimator.check_options()
    statistics, notes = summarize_batches(
        reader,
        job.batches,
        client,
        cv=estimator.cv,
        seed=estimator.random_state,
        n_jobs=estimator.n_jobs,
    )
    estimator.fit_statistics(statistics)
    return notes


def _fit_sharded(job: TrainingJob, client: Any) -> list[str] | None:
    """Fit in shards and return the notes, if the table is large and that is possible; else None."""
    estimator, reader = job.estimator, job.reader
    if not hasattr(estimator, "fit_partitions") or estimator.keep_held_out or reader.time:
        return None
    if not should_shard(reader.expected_rows, len(reader.features)):
        return None
    if (first := next(job.batches, None)) is None:
        raise reader.make_no_rows_error()
    return fit_partitions(estimator, reader, first, client)
