import numpy as np
import pyarrow as pa
import pytest

from pathstack.io.chunks import RawChunk
from pathstack.io.totals import find_labelled_rows, find_total_rows


def build_report(layout):
    """Return values and the mask of totals. "0" is a group of rows, "s0" its sum, "T" the total."""
    groups = np.random.default_rng(0).uniform(1, 50, size=(3, 12, 2))
    blocks = {"T": groups.sum(axis=(0, 1))[None]}
    for index, group in enumerate(groups):
        blocks |= {f"{index}": group, f"s{index}": group.sum(axis=0)[None]}
    values = np.vstack([blocks[key] for key in layout.split()])
    return values, np.concatenate(
        [[not key.isdigit()] * len(blocks[key]) for key in layout.split()]
    )


LAYOUTS = ["0 1 2", "0 1 2 T", "T 0 1 2", "0 s0 1 s1 2 s2 T", "s0 0 s1 1 s2 2", "0 s0 1 2"]


@pytest.mark.parametrize("layout", [*LAYOUTS, "0 1 2 s0 s1 s2 T"])
def test_finds_labelled_totals_despite_rounding(layout):
    values, expected = build_report(layout)
    np.testing.assert_array_equal(find_total_rows(values.round(2), expected, np.zeros(2)), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_finds_unlabelled_totals(layout):
    values, expected = build_report(layout)
    result = find_total_rows(values, np.zeros_like(expected), np.zeros(2))
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("has_label", [False, True])
def test_total_includes_earlier_chunks(has_label):
    values, expected = build_report("0 1 2 T")
    result = find_total_rows(values[20:], expected[20:] & has_label, values[:20].sum(axis=0))
    np.testing.assert_array_equal(result, expected[20:])


def test_labelled_total_may_average_the_target():
    values, expected = build_report("0 1 2 T")
    values[-1, 0] /= 36
    np.testing.assert_array_equal(find_total_rows(values, expected, np.zeros(2)), expected)


@pytest.mark.parametrize("labelled_share", [0.0, 0.05, 0.3, 0.5])
def test_small_counts_and_a_category_named_total_are_kept(labelled_share):
    rng = np.random.default_rng(0)
    for _ in range(300):
        values = rng.poisson([2, 0.5, 3, 10], size=(60, 4)).astype(float)
        assert not find_total_rows(values, rng.random(60) < labelled_share, np.zeros(4)).any()


def test_labels_are_whole_words():
    text = ["Grand Total", "north subtotal:", "Summe", "\u5408\u8ba1", "Summer", "totally", None]
    chunk = RawChunk("f", ("x", "label"), [pa.array(range(7)), pa.array(text)], np.arange(7))
    assert find_labelled_rows(chunk).tolist() == [True] * 4 + [False] * 3
