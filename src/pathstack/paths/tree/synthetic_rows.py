"""Synthetic rows that fill the space between neighbouring training rows."""

import numpy as np
lazy from sklearn import neighbors

from pathstack.data.schema import Schema
from pathstack.utils.arrays import FloatArray, IntArray, compute_column_means, fill_missing

_NEIGHBOR_COUNT = 20
_MAX_SOURCE_ROWS = 20_000  # bounds the quadratic neighbour search
_MAX_INDICATORS = 10  # per categorical feature


def _embed_rows(schema: Schema, X: FloatArray) -> FloatArray:
    """Return standardised numbers, and indicators of the most frequent categories."""
    numeric = np.delete(X, schema.nominal_indices, axis=1)
    means = compute_column_means(numeric, np.ones(len(X)))
    numeric = fill_missing(numeric, means) - means
    deviations = numeric.std(axis=0)
    blocks = [numeric / np.where(deviations > 0, deviations, 1.0)]
    for codes in X[:, schema.nominal_indices].T:
        categories, counts = np.unique(codes, return_counts=True)
        frequent = categories[np.argsort(-counts, kind="stable")[:_MAX_INDICATORS]]
        blocks.append(codes[:, None] == frequent)
    return np.hstack(blocks)


def synthesize_rows(
    schema: Schema, X: FloatArray, n_rows: int, rng: np.random.Generator
) -> tuple[FloatArray, IntArray]:
    """Return `n_rows` new rows, and for each the index of the row of `X` that it starts from.

    A new row takes each input column, with probability one half, from one neighbour of that row.
    """
    sources = rng.permutation(len(X))[:_MAX_SOURCE_ROWS]
    search = neighbors.NearestNeighbors(
        n_neighbors=min(_NEIGHBOR_COUNT + 1, len(sources)), algorithm="brute"
    )
    embedded = _embed_rows(schema, X[sources])
    neighborhoods = search.fit(embedded).kneighbors(embedded, return_distance=False)
    positions = np.arange(n_rows) % len(sources)
    donors = neighborhoods[positions, rng.integers(neighborhoods.shape[1], size=n_rows)]
    is_swapped = rng.integers(2, size=(n_rows, len(schema.input_columns)), dtype=bool)
    rows = sources[positions]
    # A date and its calendar features come from the same row.
    return np.where(is_swapped[:, schema.source_indices], X[sources[donors]], X[rows]), rows
