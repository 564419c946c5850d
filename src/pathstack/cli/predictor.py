"""Turning raw chunks into tables of predictions, in this process or on a cluster."""

import copy
from collections import Counter
from collections.abc import Container, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import pyarrow as pa

from pathstack.cli.options import PredictOptions
from pathstack.cli.prediction_tables import build_prediction_columns
from pathstack.data.schema import UnseenCounts
from pathstack.fitted_stack import FittedStack
from pathstack.io.chunks import MIXED_TYPE, RawChunk, format_as_text
from pathstack.io.frames import convert_to_frame
from pathstack.io.names import select_columns, split_names
from pathstack.io.options import ReadOptions
from pathstack.io.source import Partition, Source
from pathstack.io.type_inference import TypeInference
from pathstack.io.writers import parse_plain_numbers
lazy from pathstack.inspection.contributions import compute_contributions


class ChunkResult(NamedTuple):
    """An Arrow table of output rows, with the counts of missing and unseen input values."""

    table: Any
    missing_count: int
    unseen_counts: UnseenCounts


class _PartitionResult(NamedTuple):
    results: list[ChunkResult]
    invalid_counts: Counter[str]
    notes: list[str]


class ChunkPredictor:
    """Reads the input at `path` with the model's types and formats, and builds the output rows."""

    def __init__(
        self,
        stack: FittedStack,
        path: str,
        options: ReadOptions,
        request: PredictOptions,
        *,
        for_workbook: bool = False,
    ) -> None:
        if stack.classes is not None and (request.interval or request.exposure):
            flag = "--interval" if request.interval else "--exposure"
            raise ValueError(f"{flag} does not apply to a classifier.")
        self._request, self._for_workbook = request, for_workbook
        self.inference = TypeInference.from_schema(options, stack.schema)
        # The columns reach the stack already converted, so it must not apply their formats again.
        self._stack = replace(stack, schema=stack.schema.remove_text_formats())
        self._features = list(self.inference.kinds)
        self._vector_names = list(filter(None, (request.exposure, request.weights)))
        for name in self._vector_names:
            self.inference.kinds.setdefault(name, "numeric")
            self.inference.fixed_type_names |= {name}
        self.source = Source(path, options, list(self.inference.kinds))

    def predict_chunk(self, chunk: RawChunk) -> ChunkResult:
        input_names = self._stack.schema.input_names
        if self.source.options.no_header and len(chunk.names) == len(input_names):
            chunk = replace(chunk, names=input_names)
        typed = self.inference.convert_columns(
            chunk, select_columns(chunk, list(self.inference.kinds))
        )
        unused = pa.nulls(chunk.row_count, pa.float64())
        table = pa.table({name: typed.get(name, unused) for name in input_names})
        X = convert_to_frame(table, chunk.lines, chunk.unit)
        vectors = pa.table({name: typed[name] for name in self._vector_names})
        exposure, weights = (
            name and convert_to_frame(vectors, chunk.lines, chunk.unit)[name]
            for name in (self._request.exposure, self._request.weights)
        )
        unseen_counts: UnseenCounts = Counter()
        try:
            values = self._stack.predict(
                X,
                level=self._request.interval,
                exposure=exposure,
                weights=weights,
                unseen_counts=unseen_counts,
            )
        except ValueError as error:
            raise ValueError(f"{chunk.file}: {error}") from None
        predictions = build_prediction_columns(self._stack, values)
        columns = self._copy_kept_columns(chunk, predictions) | predictions
        if self._request.explain:
            columns |= self._compute_contributions(X, columns)
        missing_count = sum(typed[name].null_count for name in self._features)
        return ChunkResult(pa.table(columns), missing_count, unseen_counts)

    def _copy_kept_columns(self, chunk: RawChunk, output_names: Container[str]) -> dict[str, Any]:
        columns = select_columns(chunk, split_names(self._request.keep, chunk.names))
        for name, column in columns.items():
            if name in output_names:
                raise ValueError(f"--keep cannot copy {name!r}: the output has such a column.")
            if column.type == MIXED_TYPE:
                columns[name] = format_as_text(column)
            elif self._for_workbook and chunk.unit == "line":
                columns[name] = parse_plain_numbers(column)
            elif pa.types.is_nested(column.type):
                raise ValueError(f"--keep cannot copy {name!r}, whose type is {column.type}.")
        return columns

    def _compute_contributions(self, X: Any, output_names: Container[str]) -> dict[str, Any]:
        """Name each column as its input or, with more than two classes, `<class>_<input>`."""
        columns: dict[str, Any] = {}
        for key, values in compute_contributions(self._stack, X, unseen_counts=Counter()).items():
            name = "_".join(map(str, key)) if isinstance(key, tuple) else key
            while name in output_names or name in columns:
                name = f"contribution_{name}"
            columns[name] = values.to_numpy()
        return columns

    def predict_partition(self, partition: Partition) -> _PartitionResult:
        worker = copy.copy(self)  # threads share `self`
        worker.inference = copy.deepcopy(self.inference)
        worker.inference.invalid_counts.clear()
        results = list(map(worker.predict_chunk, self.source.iter_chunks(partition)))
        return _PartitionResult(results, worker.inference.invalid_counts, self.source.notes)

    def get_notes(self) -> list[str]:
        notes = [*self.inference.get_notes(), *self.source.get_notes()]
        if self._stack.uses_exposure and not self._request.exposure:
            notes.insert(0, "The predictions are rates per unit of exposure. See --exposure.")
        return notes


def predict_on_cluster(predictor: ChunkPredictor, client: Any) -> Iterator[ChunkResult]:
    """Yield the results in input order, with two partitions pending per worker thread."""
    (remote_predictor,) = client.scatter([predictor], broadcast=True, hash=False)
    executor = client.get_executor(pure=False)
    predictor.inference.invalid_counts.clear()
    partition_results = Executor.map(  # Dask's override of `map` has no `buffersize`
        executor,
        ChunkPredictor.predict_partition,
        repeat(remote_predictor),
        predictor.source.list_partitions(),
        buffersize=max(2 * sum(client.nthreads().values()), 1),
    )
    for results, invalid_counts, notes in partition_results:
        predictor.source.notes += notes
        predictor.inference.invalid_counts += invalid_counts
        yield from results
