"""`pathstack predict`. It does not import scikit-learn."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Annotated, Any

from pathstack.cli.cluster import connect_client, resolve_data_path
from pathstack.cli.console import print_message, print_notes
from pathstack.cli.options import (
    DataPath,
    ModelPath,
    PredictOptions,
    ReadFlags,
    SchedulerAddress,
    make_option,
)
from pathstack.cli.output_checks import check_outputs
from pathstack.cli.outputs import STANDARD_STREAM, open_output
lazy from pathstack.cli.predictor import ChunkPredictor, ChunkResult, predict_on_cluster
lazy from pathstack.data.schema import describe_unseen_counts
lazy from pathstack.io.chunks import RawChunk
lazy from pathstack.io.writers import select_writer, write_xlsx
lazy from pathstack.persistence.archive import read_archive
lazy from pathstack.utils.messages import format_count
lazy from pathstack.utils.progress import Progress


def run_predict(
    model: ModelPath,
    data: DataPath,
    *,
    output: Annotated[
        str,
        make_option("FILE", "Write a .csv, .tsv, .gz, .parquet or .xlsx file.", "--output", "-o"),
    ] = STANDARD_STREAM,
    request: PredictOptions,
    scheduler: SchedulerAddress = None,
    read_options: ReadFlags,
) -> None:
    """Write a prediction for each row, by default as CSV to standard output.

    Columns are matched by name, and rows keep their order. The data may be larger than memory.
    """
    check_outputs({"table": output}, [model, data])
    write_tables = select_writer(output)
    path = resolve_data_path(data, scheduler)
    predictor = ChunkPredictor(
        read_archive(model).stack,
        path,
        read_options,
        request,
        for_workbook=write_tables is write_xlsx,
    )
    chunks = predictor.source.iter_chunks()
    first = predictor.predict_chunk(next(chunks))  # fails early, and settles formats for workers
    counts, unseen_counts = Counter[str](), Counter[tuple[str, str]]()

    def iter_tables(results: Iterable[ChunkResult], progress: Progress) -> Iterator[Any]:
        for result in results:
            counts.update(rows=result.table.num_rows, missing=result.missing_count)
            unseen_counts.update(result.unseen_counts)
            progress.update(f"Predicted {counts['rows']:,} rows", 0, None)
            yield result.table

    with connect_client(scheduler) as client, open_output(output) as stream, Progress() as progress:
        if client:
            results = predict_on_cluster(predictor, client)
        else:
            results = chain([first], _predict_while_reading(predictor, chunks))
        write_tables(iter_tables(results, progress), stream)
    missing = format_count(counts["missing"], "missing value")
    headline = f"Predicted {format_count(counts['rows'], 'row')}, with {missing}."
    print_notes([headline, *predictor.get_notes()])
    if message := describe_unseen_counts(unseen_counts):
        print_message(f"Warning: {message}")


def _predict_while_reading(
    predictor: ChunkPredictor, chunks: Iterable[RawChunk]
) -> Iterator[ChunkResult]:
    """Predict on one thread, so that formats are settled in order, while this one reads ahead."""
    with ThreadPoolExecutor(1) as executor:
        yield from executor.map(predictor.predict_chunk, chunks, buffersize=1)
