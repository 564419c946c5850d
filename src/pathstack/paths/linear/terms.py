"""`Terms`: which basis columns enter a path together, in what order, and which are forced."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pathstack.paths.linear.design import Design
from pathstack.utils.arrays import IntArray
from pathstack.utils.messages import suggest_names


@dataclass(frozen=True)
class Terms:
    """Term t consists of the basis columns `free[starts[t]:starts[t + 1]]`."""

    names: tuple[str, ...]
    starts: IntArray
    free: IntArray
    forced: IntArray
    forced_names: tuple[str, ...] = ()

    @staticmethod
    def from_width(width: int) -> Terms:
        """Return one unnamed term per basis column."""
        return Terms(("",) * width, np.arange(width + 1), np.arange(width), np.arange(0))

    @staticmethod
    def from_options(design: Design, terms: Any = None, force: Any = None) -> Terms:
        """Return one term per feature, except for the groups of features in `terms`.

        A group takes the position of its first feature. Among themselves, groups keep the order
        in which they were given.
        """
        feature_names, sources = design.schema.names, design.schema.source_indices
        indices = {name: index for index, name in enumerate(design.schema.input_names)}
        entries = (
            terms.items() if isinstance(terms, Mapping) else [(None, t) for t in _to_list(terms)]
        )
        groups = [
            (name, [_resolve_feature(key, indices, "terms") for key in _to_list(keys)])
            for name, keys in entries
        ]
        grouped = [feature for _, group in groups for feature in group]
        if len(set(grouped)) < len(grouped) or not all(group for _, group in groups):
            raise ValueError("Each of terms needs a column, and no column may be in two of them.")

        feature_terms, names = np.arange(len(feature_names)), list(feature_names)
        for term, (name, group) in zip(sorted(min(group) for _, group in groups), groups):
            feature_terms[group] = term
            default_name = " & ".join(feature_names[feature] for feature in group)
            names[term] = default_name if name is None else str(name)
        indices |= {str(name): group[0] for name, group in groups if name is not None}
        forced_features = [_resolve_feature(key, indices, "force") for key in _to_list(force)]
        # A date that is grouped or forced takes its calendar features along.
        follows_source = np.isin(sources, [*grouped, *forced_features])
        feature_terms[follows_source] = feature_terms[sources[follows_source]]
        forced_terms = np.unique(feature_terms[forced_features]).tolist()

        column_terms = feature_terms[design.feature_indices]
        is_forced = np.isin(column_terms, forced_terms)
        free = np.flatnonzero(~is_forced)
        free = free[np.argsort(column_terms[free], kind="stable")]
        free_terms, starts = np.unique(column_terms[free], return_index=True)
        return Terms(
            names=tuple(names[term] for term in free_terms.tolist()),
            starts=np.append(starts, len(free)),
            free=free,
            forced=np.flatnonzero(is_forced),
            forced_names=tuple(names[term] for term in forced_terms),
        )


def reorder_terms(starts: IntArray, order: IntArray) -> tuple[IntArray, IntArray]:
    """Return the column indices of the terms in `order`, and the start of each among them."""
    widths = np.diff(starts)[order]
    new_starts = np.append(0, np.cumsum(widths))
    shifts = np.repeat(starts[order] - new_starts[:-1], widths)
    return np.arange(new_starts[-1]) + shifts, new_starts


def _to_list(items: Any) -> list[Any]:
    if items is None:
        return []
    return [items] if isinstance(items, str | numbers.Number) else list(items)


def _resolve_feature(key: Any, indices: dict[str, int], parameter: str) -> int:
    if isinstance(key, str) and key in indices:
        return indices[key]
    if isinstance(key, numbers.Integral) and 0 <= int(key) <= max(indices.values()):
        return int(key)
    raise ValueError(
        f"{parameter} names {key!r}, which is not a column. {suggest_names(str(key), indices)}"
    )
