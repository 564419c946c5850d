"""Randomized forward selection: each step takes the best of a few random candidate terms.

A member is the mean of the coefficients of many runs after the same number of steps, so it is
still one linear model.
"""

import numpy as np

from pathstack.paths.base import pad_members
from pathstack.paths.linear.gram_schmidt import Candidates
from pathstack.paths.linear.problem import LeastSquaresProblem, SearchResult
from pathstack.paths.linear.subsets import TermSelector, compute_step_coefficients
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import format_count

_N_RUNS = 40
_CANDIDATE_FRACTIONS = (0.05, 0.2, 1.0)
_MAX_STEPS = 100
_MIN_ROWS_PER_STEP = 3  # longer runs approach interpolation, and their weights are mostly noise


def fit_random_forward_path(
    problem: LeastSquaresProblem, n_rows: int | None = None, seed: int = 0
) -> SearchResult:
    """`n_rows` is that of the whole table, so that a member means the same in every fold."""
    selector, n_terms = TermSelector.from_problem(problem), len(problem.terms.names)
    n_steps = max(min(n_terms, _MAX_STEPS, (n_rows or problem.row_count) // _MIN_ROWS_PER_STEP), 1)
    halved = n_steps / 2 ** np.arange(n_steps.bit_length())
    step_counts = np.unique(np.ceil(halved).astype(np.int64))
    rng, blocks, labels = np.random.default_rng(seed), [], []
    for count in sorted({max(round(fraction * n_terms), 1) for fraction in _CANDIDATE_FRACTIONS}):
        n_runs = _N_RUNS if count < n_terms else 1
        runs = [_run_selection(selector, count, step_counts, rng) for _ in range(n_runs)]
        blocks.append(np.mean(runs, axis=0))
        labels += [
            f"{format_count(step_count, 'step')}, {format_count(count, 'candidate')}"
            for step_count in step_counts.tolist()
        ]
    means = np.hstack(blocks)
    return SearchResult(means[:-1], labels, dof=means[-1])


def _run_selection(
    selector: TermSelector, n_candidates: int, step_counts: IntArray, rng: np.random.Generator
) -> FloatArray:
    """Return the coefficients after each of `step_counts`, with the ranks as a last row."""
    terms = np.tile(np.arange(len(selector.starts) - 1), (step_counts[-1], 1))
    candidates = Candidates(rng.permuted(terms, axis=1), n_candidates)
    decomposition = selector.select_forward(candidates)
    steps = np.zeros((len(selector.columns) + 1, len(decomposition.ranks) + 1))
    steps[:-1, 1:] = compute_step_coefficients(decomposition, len(selector.columns))
    steps[-1, 1:] = decomposition.ranks
    return pad_members(steps, step_counts[-1] + 1)[:, step_counts]
