"""`pathstack blend`."""

from typing import Annotated

from pathstack.cli.cluster import connect_client, resolve_data_path
from pathstack.cli.model_options import LossOptions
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
from pathstack.cli.results import print_summary, save_model, write_report
lazy from pathstack.cli.job import infer_task, peek_first
lazy from pathstack.cli.loading import load_table
lazy from pathstack.cli.streaming import peek_is_large, summarize_batches
lazy from pathstack.cli.training import TrainingReader
lazy from pathstack.estimators.blending import Blender
lazy from pathstack.estimators.streaming import Chunk


def run_blend(
    data: DataPath,
    roles: RoleOptions,
    *,
    constraint: Annotated[
        str, make_option("NAME", "On the weights: nonnegative (the default), simplex or ridge.")
    ] = "nonnegative",
    bound: Annotated[
        float | None, make_option("NUMBER", "For ridge: the maximum sum of squared weights.")
    ] = None,
    output: ModelOutput = None,
    report: ReportOutput = None,
    as_json: JsonFlag = False,
    scheduler: SchedulerAddress = None,
    loss_options: LossOptions,
    read_options: ReadFlags,
) -> None:
    """Find weights for out-of-fold predictions that you already have.

    Each column but the target is one model's predictions. With --loss log_loss they are
    probabilities of classes. Under squared error the data may be larger than memory.
    """
    outputs = {"model": output, "report": report}
    check_outputs(outputs, [data])
    blender = Blender(constraint=constraint, bound=bound, **loss_options.get_parameters())
    has_classes = blender.loss == "log_loss"
    path = resolve_data_path(data, scheduler)
    reader = TrainingReader(path, roles, read_options, infer_target=True)
    reader.has_class_target = has_classes
    first, batches = peek_first(reader.iter_batches())
    if first and not has_classes and infer_task(first, reader.target) == "classification":
        raise ValueError(f"The target {reader.target!r} holds classes. Pass --loss log_loss.")
    can_stream = blender.loss == "squared_error" and not reader.exposure
    with connect_client(scheduler) as client:
        is_large, batches = peek_is_large(batches)
        if can_stream and (is_large or client):
            statistics, notes = summarize_batches(
                reader, batches, client, cv=blender.cv, seed=0, n_jobs=blender.n_jobs
            )
            model = blender.fit_statistics(statistics)
        else:
            table, notes = load_table(reader, batches)
            model = blender.fit(Chunk(table.X, table.y, **table.get_fit_arguments()))
    summary = model.summary()
    save_model(model, reader.inference, output)
    write_report(summary, report, notes)
    print_summary(summary, as_json, outputs.values())
